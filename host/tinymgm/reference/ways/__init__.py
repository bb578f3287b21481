"""The ways to decide. Each is a module here, named as its settings are, with a subclass of `Way` called `WAY`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np

from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.model.decider import AS_TRAINED


class Verdicts(NamedTuple):
    """A row for each decision."""

    tick: np.ndarray  # ticks since the reset, the deciding one included
    index: np.ndarray  # type: ignore[assignment]
    event: np.ndarray
    scores: np.ndarray  # one for each slot
    confidence: np.ndarray


class Ratings(NamedTuple):
    """A row for each whole recording. Dividing a value by the model's temperature gives a natural log of odds."""

    scores: np.ndarray  # one for each slot
    lead: np.ndarray  # negative where the recording is unknown


class Way(ABC):
    """Turns one stream's evidence into decisions, from a reset."""

    def __init__(self, scorer: ScorerReference, sensitivity: int) -> None:
        self.model, self.scorer, self.sensitivity = scorer.model, scorer, sensitivity

    @abstractmethod
    def push(self, evidence: np.ndarray) -> Verdicts:
        """The decisions that fall due in these ticks. `evidence` is what the scorer's `score` has just returned."""

    @abstractmethod
    def finish(self) -> Verdicts:
        """One decision, without an event, on all the ticks since the reset. The stream can go on afterwards."""

    @abstractmethod
    def overall_scores(self) -> np.ndarray:
        """Each slot's score over all since the reset, however long ago that was."""

    @abstractmethod
    def rate(self, recordings: Sequence[np.ndarray]) -> Ratings:
        """The scores and the lead that `finish` would judge, for each recording alone. It may reset the scorer."""


def way_for(scorer: ScorerReference, sensitivity: int = AS_TRAINED) -> Way:
    return import_module(f"{__name__}.{scorer.model.decider.spans.name}").WAY(scorer, sensitivity)
