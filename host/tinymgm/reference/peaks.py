"""Finding the peaks in a spotting model's best height. They are the same at every sensitivity."""

from typing import NamedTuple

import numpy as np

from tinymgm_codegen.model.decider import Spotting


class Peak(NamedTuple):
    tick: int  # the tick on which its wait ended
    height: int
    index: int  # type: ignore[assignment]


class PeakFinder:
    """A peak ends once it has not been topped for `wait` ticks.

    The next may begin after `quiet` ticks more, once the height has lost a quarter and then risen by half. A peak that
    is lower than `sure` can be topped at any time.
    """

    def __init__(self, settings: Spotting, sure: int) -> None:
        self._wait, self._quiet, self._sure = settings.wait, settings.quiet, sure
        self._peak = self._index = 0
        self._trough = 0  # the least height since the peak
        self._left = 0  # the ticks that are left of the wait, and then of the quiet

    def push(self, heights: np.ndarray, classes: np.ndarray) -> tuple[list[Peak], np.ndarray]:
        """The peaks that end in these ticks, and whether each tick began in a wait. Heights must not be negative."""
        quiet, span = self._quiet, self._wait + self._quiet
        peak, trough, left = self._peak, self._trough, self._left
        ended, waiting = [], np.zeros(len(heights), bool)
        # Most ticks come long after any height above 0. They change nothing, and so are skipped.
        ticks = np.arange(len(heights))
        busy = np.flatnonzero(ticks - np.maximum.accumulate(np.where(heights, ticks, 0)) <= span)
        for tick, height in zip(busy.tolist(), heights[busy].tolist(), strict=True):
            waiting[tick], trough = left > quiet, min(trough, height)
            again = trough <= peak - (peak >> 2) and height - trough > trough >> 1
            if ((left > quiet or peak < self._sure) and height > peak) or (again and not left):
                peak, trough, left, self._index = height, height, span, int(classes[tick])
                continue
            if again and left > quiet >> 1:
                # A rise that comes this soon is a second stroke of the same gesture, so the height must fall anew.
                trough = max(height, peak)
            if left == quiet + 1:
                ended.append(Peak(tick, peak, self._index))
            left = max(left - 1, 0)
        self._peak, self._trough, self._left = peak, trough, left
        return ended, waiting
