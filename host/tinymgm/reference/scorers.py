"""The reference of each kind of scorer."""

from tinymgm.reference.bank import BankReference
from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.bank import Bank
from tinymgm_codegen.model import Model

_REFERENCES: dict[type, type[ScorerReference]] = {Bank: BankReference}


def reference_for(model: Model) -> ScorerReference:
    return _REFERENCES[type(model.scorer)](model)
