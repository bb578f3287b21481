"""Train Markov geographic models on motion, and run them on microcontrollers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinymgm.estimator.classifier import Classifier, load
    from tinymgm.mining import mine
    from tinymgm.reading import Recording, read
    from tinymgm_codegen.errors import TinymgmError

__all__ = ["Classifier", "Recording", "TinymgmError", "load", "mine", "read"]

# The module of each public name. It is imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "Classifier": "tinymgm.estimator.classifier",
    "load": "tinymgm.estimator.classifier",
    "mine": "tinymgm.mining",
    "read": "tinymgm.reading",
    "Recording": "tinymgm.reading",
    "TinymgmError": "tinymgm_codegen.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tinymgm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
