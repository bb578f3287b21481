"""The kinds of scorer that a model can hold."""

from tinymgm_codegen.bank import Bank

AnyScorer = Bank
