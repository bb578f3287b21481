"""The kinds of scorer that a model can hold."""

from tinymgm_codegen.bank import Bank
from tinymgm_codegen.nearest import Nearest
from tinymgm_codegen.paper import Paper

AnyScorer = Bank | Paper | Nearest
