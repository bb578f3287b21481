"""The ways to decide. Each is a module here, with a subclass of `Way` called `WAY`.

`way_for` finds the module by the `name` of the way's settings in the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np

from tinymgm.reference.decisions import NearMiss
from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.model.decider import AS_TRAINED


class Verdicts(NamedTuple):
    """The decisions that a way made, as arrays with a row for each decision."""

    tick: np.ndarray  # ticks since the reset, the deciding one included
    index: np.ndarray  # type: ignore[assignment]
    event: np.ndarray
    scores: np.ndarray  # one for each slot
    confidence: np.ndarray


class Ratings(NamedTuple):
    """The scores and the lead of whole recordings, with a row for each recording.

    Dividing a value by `Model.temperature`, the lead that means odds of e to 1, gives a natural log of odds.
    """

    scores: np.ndarray  # one for each slot
    lead: np.ndarray  # negative where the recording is unknown


class Way(ABC):
    """Turns one stream's evidence into decisions. It has no reset: make a new one instead."""

    def __init__(self, scorer: ScorerReference, sensitivity: int) -> None:
        self.model, self.scorer, self.sensitivity = scorer.model, scorer, sensitivity
        self.near_misses: list[NearMiss] = []  # A way that finds any adds them here.
        self.confidences = np.zeros(self.model.slots, np.int64)  # each slot's, as last judged; only for display

    @abstractmethod
    def push(self, evidence: np.ndarray) -> Verdicts:
        """The decisions that fall due in these ticks. `evidence` is what the scorer's `score` has just returned."""

    @abstractmethod
    def finish(self) -> Verdicts:
        """One decision, without an event, on all the ticks since the reset. The stream can go on afterwards."""

    @abstractmethod
    def overall_scores(self) -> np.ndarray:
        """Each slot's score over all the ticks since the reset, however many there were."""

    @abstractmethod
    def rate(self, recordings: Sequence[np.ndarray]) -> Ratings:
        """Score each recording as a stream of its own, as `finish` would at its end. This may reset the scorer."""


def way_for(scorer: ScorerReference, sensitivity: int = AS_TRAINED) -> Way:
    return import_module(f"{__name__}.{scorer.model.decider.way.name}").WAY(scorer, sensitivity)
