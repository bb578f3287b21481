"""The reference of each kind of scorer."""

from tinymgm.reference.bank import BankReference
from tinymgm.reference.modes import ModesReference
from tinymgm.reference.paper.nearest import NearestReference
from tinymgm.reference.paper.scorer import PaperReference
from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.modes import Modes
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper

_REFERENCES: dict[type, type[ScorerReference]] = {
    Bank: BankReference,
    Modes: ModesReference,
    Paper: PaperReference,
    Nearest: NearestReference,
}


def reference_for(model: Model) -> ScorerReference:
    return _REFERENCES[type(model.scorer)](model)
