"""Training examples: pieces of motion as the ticks that a bank would score."""

from dataclasses import dataclass

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.training.job import Job
from tinymgm.training.pieces import Pieces
from tinymgm.training.spans import Timing
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import Bursts


@dataclass(frozen=True)
class Examples:
    ticks: Ticks
    # The numbers of the ticks that are scored as part of an example. The others only fill the history before it.
    counted: np.ndarray
    bounds: np.ndarray  # Example i has counted[bounds[i] : bounds[i + 1]].
    classes: np.ndarray
    folds: np.ndarray  # each example's fold in the search for views
    trial_folds: np.ndarray  # its fold among fewer, for the scores that set the thresholds

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """For each example, the sum of `values` over its counted ticks. `values` has one item for every tick."""
        return np.add.reduceat(values[self.counted], self.bounds[:-1], dtype=np.int64)


def examples_of(pieces: Pieces, job: Job, timing: Timing) -> Examples:
    lengths = np.array([len(piece) for piece in pieces.samples]) >> timing.tick_shift
    samples = to_int16(np.concatenate(pieces.samples))
    ticks = Ticks(samples, lengths, timing.tick_shift, job.signal.motion_channels, timing.rest)
    first, last = ticks.starts + pieces.leads, ticks.starts + lengths - 1
    if isinstance(timing.way, Bursts):
        first, last = _trim_calm(ticks, timing.way.motion, pieces.in_stream)
    bounds = np.concatenate([[0], np.cumsum(last - first + 1)])
    counted = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], np.diff(bounds))
    return Examples(ticks, counted, bounds, pieces.classes, pieces.folds, pieces.trial_folds)


def _trim_calm(ticks: Ticks, moving: int, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last tick of each example. The `chosen` ones lose their calm ends, as a burst does in a stream."""
    numbers = np.arange(len(ticks))
    first = np.minimum.reduceat(np.where(ticks.motion >= moving, numbers, len(ticks)), ticks.starts)
    last = np.maximum.reduceat(np.where(ticks.motion >= moving, numbers, -1), ticks.starts)
    trimmed = chosen & (last - first >= ticks.lengths // 4)
    return np.where(trimmed, first, ticks.starts), np.where(trimmed, last, ticks.starts + ticks.lengths - 1)
