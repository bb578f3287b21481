"""The reference of each kind of scorer."""

from tinymgm.reference.bank import BankReference
from tinymgm.reference.nearest import NearestReference
from tinymgm.reference.paper import PaperReference
from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.bank import Bank
from tinymgm_codegen.model import Model
from tinymgm_codegen.nearest import Nearest
from tinymgm_codegen.paper import Paper

_REFERENCES: dict[type, type[ScorerReference]] = {Bank: BankReference, Paper: PaperReference, Nearest: NearestReference}


def reference_for(model: Model) -> ScorerReference:
    return _REFERENCES[type(model.scorer)](model)
