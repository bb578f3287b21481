"""Defaults for the window, and for finding gestures, that follow the data."""

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.reference.scorer import whole_ticks
from tinymgm.training.job import Job
from tinymgm_codegen.decider import Gestures, Windows
from tinymgm_codegen.signal import Signal

WINDOW_SECONDS = 2.56
LONGEST_GESTURE_SECONDS = 6
GESTURE_GAP_SECONDS = 0.55
STILL_SHARE = 0.15  # of the liveliest class's swing
MOVING_SHARE = 0.45  # of a gentle gesture's brisker ticks
MEASURED_TICKS = 2000  # of each recording; more would only cost time


def default_window(recordings: list[np.ndarray], classes: np.ndarray, signal: Signal) -> int | None:
    """None for gestures, which are short and all move. Otherwise the usual window, if the recordings hold one."""
    lengths = np.array([len(recording) for recording in recordings])
    typical = np.array([np.median(lengths[classes == index]) for index in range(classes.max() + 1)])
    if np.median(typical) <= LONGEST_GESTURE_SECONDS * signal.rate_hz:
        swings = np.array([recording[:, : signal.motion_channels].std(axis=0).sum() for recording in recordings])
        by_class = [np.median(swings[classes == index]) for index in range(len(typical))]
        if min(by_class) > STILL_SHARE * np.median(by_class):
            return None
    return int(max(min(max(round(WINDOW_SECONDS * signal.rate_hz / 32), 1) * 32, typical.min()), 2))


def spans_for(job: Job, tick_shift: int) -> Windows | Gestures:
    tick = 1 << tick_shift
    if job.window:
        return Windows(max(round(job.window / tick / 2), 1))
    recordings = [whole_ticks(recording[: MEASURED_TICKS * tick], tick) for recording in job.recordings]
    lengths = np.array([len(recording) for recording in recordings]) >> tick_shift
    ticks = Ticks(np.concatenate(recordings), lengths, tick_shift, job.signal.motion_channels)
    motions = np.split(ticks.motion, ticks.starts[1:])
    moving = max(round(MOVING_SHARE * np.quantile([np.quantile(motion, 0.75) for motion in motions], 0.1)), 1)
    bursts = [int(np.ptp(active)) + 1 for motion in motions if len(active := np.flatnonzero(motion >= moving))] or [1]
    gap = int(np.clip(round(GESTURE_GAP_SECONDS * job.signal.rate_hz / tick), 1, MEASURED_TICKS))
    shortest = max(int(np.quantile(bursts, 0.05) * 0.5), 1)
    return Gestures(moving, gap, shortest, longest=int(np.quantile(bursts, 0.99) * 1.5) + gap)
