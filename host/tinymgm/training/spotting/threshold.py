"""Setting the lead that an event needs, for a wanted rate of false events."""

import numpy as np
from scipy.ndimage import maximum_filter1d

# The threshold is worked out from at least this many of the lead's highest peaks. Fewer would not show their rate.
TAIL_PEAKS = 60
LEAST_NATS = -0.5  # the least threshold, in nats (natural log odds), if one false event an hour is allowed
NATS_PER_FOLD = 0.8  # The least threshold falls by this much when e times as many false events are allowed.


def peak_heights(leads: np.ndarray, apart: int) -> np.ndarray:
    """The heights of the peaks in `leads`, highest first. Each would give an event under a low enough threshold.

    A peak is the highest lead within `apart` ticks on either side.
    """
    peaks = (leads == maximum_filter1d(leads, 2 * apart + 1)) & (leads > np.roll(leads, 1))
    return np.sort(leads[peaks])[::-1]


def threshold_for(heights: np.ndarray, hours: float, false_events: float) -> float:
    """The lead, in nats, that about `false_events` peaks an hour would pass, given the `heights` seen in `hours`.

    Among the highest peaks, the number that pass a lead is taken to fall off exponentially with that lead.
    Gestures that are very unlike everyday motion would allow a threshold so low that any other gesture, or everyday
    motion of a kind that we lack, could reach it. So there is a least threshold.
    """
    least, allowed = LEAST_NATS - NATS_PER_FOLD * float(np.log(false_events)), false_events * hours
    tail = heights[: max(TAIL_PEAKS, int(allowed) + 1)]
    if len(tail) < max(allowed, 2):
        return least
    return max(float(tail[-1] + (tail.mean() - tail[-1]) * np.log(len(tail) / allowed)), least)
