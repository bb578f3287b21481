"""Deciding what kind of model some recordings are for, where that is plain."""

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Task

TASKS: dict[Task, str] = {
    "gestures": "brief motions, each of which should give one event, such as a punch",
    "activities": "what someone keeps doing, such as walking or sitting",
    "machine": "the vibration of a machine, in one state or several",
    "clips": "whole recordings, each of which gets one label",
}


class UnclearTaskError(InputError):
    """The recordings do not make the task plain, so the user must choose."""

    def __init__(self, reason: str, seen: dict[str, str] | None = None) -> None:
        self.reason, self.seen = reason, seen or {}  # `seen` says in words what each label's recordings hold.
        classes = "; ".join(f"{label}: {text}" for label, text in self.seen.items())
        super().__init__(f"{reason} ({classes}); give --task (in Python, task=) as one of {', '.join(TASKS)}")
