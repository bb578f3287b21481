"""Scoring with a bank that spots gestures and can be taught.

Each row of evidence ends with an extra column for each slot: the confidence of the best match to that slot's lessons.
"""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.bank import UNLIKE_BANKS, BankReference
from tinymgm.reference.embed import Ticks
from tinymgm.reference.lessons import Matcher
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank


class LearningSpotter(BankReference):
    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Bank) and model.scorer.lessons
        self.matcher = Matcher(model.scorer.lessons, model.counts)
        super().__init__(model)

    def reset(self) -> None:
        super().reset()
        self.pupil = self.matcher.new_pupil()

    def evidence_of(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        self.reset()
        return super().evidence_of(recordings)

    def _evidence(self, ticks: Ticks, skip: int, taught: int | None) -> np.ndarray:
        evidence, fresh = super()._evidence(ticks, skip, None), ticks.starts[:0] if skip else ticks.starts
        matches = self.matcher.attend(self.pupil, ticks.means.T[skip:], ticks.motion[skip:], fresh, taught)
        spare = np.zeros_like(matches[:, self.bank.classes :])
        return np.hstack([evidence[:, :-1], spare, evidence[:, -1:], matches])

    def counts(self) -> bytes:
        return self.matcher.bytes.tobytes()

    def restore(self, counts: bytes) -> None:
        self.matcher.restore(counts)

    def forget(self, slot: int) -> None:
        self.matcher.bytes[slot] = 0

    def merge(self, other: Model, slots: Sequence[int]) -> Model:
        theirs = other.scorer
        # Only lessons carry over, so a class that the other model alone was trained on would never be spotted.
        alike = other.signal == self.model.signal and set(other.labels) <= set(self.model.labels)
        if not (alike and isinstance(theirs, Bank) and theirs.lessons and theirs.tick == self.bank.tick):
            raise InputError(UNLIKE_BANKS)
        for lessons, slot in zip(Matcher(theirs.lessons, other.counts).bytes, slots, strict=False):
            self.matcher.merge(slot, lessons)
        return self.model.with_taught(self.model.taught_labels, self.counts())


def lessons_of(model: Model) -> set[tuple[str, bytes]]:
    """The label and the bytes of each lesson that the model keeps. Only a model that spots gestures keeps any."""
    if not (isinstance(model.scorer, Bank) and model.scorer.lessons):
        return set()
    slots = zip(model.all_labels, Matcher(model.scorer.lessons, model.counts).bytes, strict=False)
    return {(label, lesson.tobytes()) for label, lessons in slots for lesson in lessons if lesson.any()}
