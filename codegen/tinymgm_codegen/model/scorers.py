"""The kinds of scorer that a model can hold."""

from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.modes import Modes
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper

AnyScorer = Bank | Modes | Paper | Nearest
