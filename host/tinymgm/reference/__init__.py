"""The integer reference, which defines the right answer. It is NumPy, and never calls the C scorer."""

from tinymgm.reference.decisions import Decision, Decisions
from tinymgm.reference.stream import Stream

__all__ = ["Decision", "Decisions", "Stream"]
