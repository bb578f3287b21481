"""What a stream answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tinymgm_codegen.model.decider import UNKNOWN


class Decision(NamedTuple):
    sample: int  # samples since the reset, the deciding one included
    index: int  # type: ignore[assignment]
    label: Any  # None if unknown
    scores: tuple[int, ...]
    event_index: int
    event: Any  # the label of the gesture, or the run of windows, that has just ended; or None
    repetitions: int
    confidence: int  # from 0 to 100; at the default sensitivity, a class needs 50


class NearMiss(NamedTuple):
    sample: int  # samples since the reset, when the event would have come
    index: int  # type: ignore[assignment]
    confidence: int


class Decisions(NamedTuple):
    """Many decisions as arrays, with a row for each decision. `event` holds class indices, not labels."""

    sample: np.ndarray
    index: np.ndarray  # type: ignore[assignment]
    event: np.ndarray
    scores: np.ndarray
    repetitions: np.ndarray
    confidence: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Decisions"], slots: int) -> "Decisions":
        none = np.zeros(0, np.int64)
        empty = cls(none, none, none, none.reshape(0, slots), none, none)
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def listed(self, labels: Sequence[Any]) -> list[Decision]:
        name = {UNKNOWN: None, **dict(enumerate(labels))}.get
        return [
            Decision(sample, index, name(index), tuple(scores), event, name(event), *rest)
            for sample, index, event, scores, *rest in zip(*(field.tolist() for field in self), strict=True)
        ]
