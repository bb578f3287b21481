"""Setting the lead that an event needs, for a wanted rate of false events."""

import numpy as np
from scipy.ndimage import maximum_filter1d

TAIL_PEAKS = 60  # Rarer peaks than these are too few to count, so their heights are foretold.
LEAST_NATS = -0.5  # at one false event an hour
NATS_PER_FOLD = 0.8  # How much that least threshold falls when e times as many false events are allowed.


def peak_heights(leads: np.ndarray, apart: int) -> np.ndarray:
    """The heights, highest first, of the peaks that would each give an event under a low enough threshold."""
    peaks = (leads == maximum_filter1d(leads, 2 * apart + 1)) & (leads > np.roll(leads, 1))
    return np.sort(leads[peaks])[::-1]


def threshold_for(heights: np.ndarray, hours: float, false_events: float) -> float:
    """In nats. Above the lowest of the tail's peaks, the number of peaks is taken to fall off exponentially.

    Gestures that are very unlike everyday motion would allow a threshold so low that any other gesture, or everyday
    motion of a kind that we lack, could reach it. So there is a least threshold.
    """
    least, allowed = LEAST_NATS - NATS_PER_FOLD * float(np.log(false_events)), false_events * hours
    tail = heights[: max(TAIL_PEAKS, int(allowed) + 1)]
    if len(tail) < max(allowed, 2):
        return least
    return max(float(tail[-1] + (tail.mean() - tail[-1]) * np.log(len(tail) / allowed)), least)
