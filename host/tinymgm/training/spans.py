"""Defaults that follow the data: the window, how gestures are found, and when a bank rests."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tinymgm.reference.embed import Ticks
from tinymgm.reference.scorer import whole_ticks
from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS
from tinymgm.training.job import Job
from tinymgm_codegen.limits import MAX_WINDOW_SAMPLES
from tinymgm_codegen.model.bank import NO_REST, Rest
from tinymgm_codegen.model.decider import Bursts, Windows
from tinymgm_codegen.model.signal import Signal

WINDOW_SECONDS = 2.56
GESTURE_GAP_SECONDS = 0.55
STILL_SHARE = 0.15  # A class is still if it moves less than this share of what a typical class does.
CALM_END = 0.6  # A recording may be a gesture if its calmer end moves less than this share of its average.
# A tick is part of a burst if its motion reaches this share of a gentle gesture's. That is measured by taking the upper
# quartile of each recording's motion, and then the tenth percentile of those.
MOVING_SHARE = 0.45
RESTING_SHARE = 0.15  # This share of the calmest class's ticks is calm enough to count towards rest.
REST_AFTER = 2  # A bank rests after this many calm ticks in a row.
MEASURED_TICKS = 2000  # At most this many ticks of a recording are measured, as more would only cost time.


class Timing(NamedTuple):
    """How a bank divides a stream into ticks, and those into the spans that it judges."""

    tick_shift: int
    way: Windows | Bursts
    rest: Rest = NO_REST

    @property
    def window(self) -> int | None:
        """The length of a window in ticks, or None for bursts."""
        return self.way.longest if isinstance(self.way, Windows) else None


def default_window(recordings: list[np.ndarray], classes: np.ndarray, signal: Signal) -> int | None:
    """The window, in samples, for a user who gave none. It is None if the recordings look like gestures.

    It lasts about WINDOW_SECONDS, or less if a typical recording of some class is shorter than that.
    """

    def typical(values: ArrayLike) -> np.ndarray:
        return np.array([np.median(np.compress(classes == index, values)) for index in range(classes.max() + 1)])

    lengths = typical([len(recording) for recording in recordings])
    if np.median(lengths) <= LONGEST_GESTURE_SECONDS * signal.rate_hz:
        moving = [recording[:, : signal.motion_channels].astype(np.float32) for recording in recordings]
        swings, ends = typical([each.std(axis=0).sum() for each in moving]), typical(list(map(calmer_end, moving)))
        if swings.min() > STILL_SHARE * np.median(swings) and np.median(ends) < CALM_END:
            return None
    usual = max(round(WINDOW_SECONDS * signal.rate_hz / 32), 1) * 32
    # One class of very short recordings must not make the window shorter than a second.
    held = max(lengths.min(), min(signal.rate_hz, np.median(lengths)))
    return int(np.clip(min(usual, held), 2, MAX_WINDOW_SAMPLES))


def calmer_end(samples: np.ndarray) -> float:
    """How much a recording moves in the calmer of its first and last tenths, as a share of its average motion."""
    steps, tenth = np.abs(np.diff(samples, axis=0)).sum(axis=1), max(len(samples) // 10, 1)
    return min(steps[:tenth].mean(), steps[-tenth:].mean()) / steps.mean() if steps.any() else 1


def spans_for(job: Job, tick_shift: int) -> Windows | Bursts:
    tick = 1 << tick_shift
    if job.window:
        # Rounding to whole ticks must not make the window longer than a typical recording that would have filled it.
        hop, held = round(job.window / tick / 2), np.median(job.lengths)
        return Windows(max(min(hop, int(held) // tick // 2) if held >= job.window else hop, 1))
    motions = _motions(job, tick_shift)
    moving = max(round(MOVING_SHARE * np.quantile([np.quantile(motion, 0.75) for motion in motions], 0.1)), 1)
    bursts = [int(np.ptp(active)) + 1 for motion in motions if len(active := np.flatnonzero(motion >= moving))] or [1]
    gap = int(np.clip(round(GESTURE_GAP_SECONDS * job.signal.rate_hz / tick), 1, MEASURED_TICKS))
    shortest = max(int(np.quantile(bursts, 0.05) * 0.5), 1)
    return Bursts(moving, gap, shortest, longest=int(np.quantile(bursts, 0.99) * 1.5) + gap)


def rest_for(job: Job, tick_shift: int) -> Rest:
    """The bank's settings for rest. So as to lose no accuracy, only ticks that are calm for every class count."""
    motions = _motions(job, tick_shift)
    by_class = (np.concatenate(list(compress(motions, job.classes == index))) for index in range(len(job.labels)))
    return Rest(int(min(np.quantile(motion, RESTING_SHARE) for motion in by_class)), REST_AFTER)


def _motions(job: Job, tick_shift: int) -> list[np.ndarray]:
    """The motion of each recording's ticks."""
    recordings = [whole_ticks(each[: MEASURED_TICKS << tick_shift], 1 << tick_shift) for each in job.recordings]
    lengths = np.array([len(recording) for recording in recordings]) >> tick_shift
    ticks = Ticks(np.concatenate(recordings), lengths, tick_shift, job.signal.motion_channels)
    return np.split(ticks.motion, ticks.starts[1:])
