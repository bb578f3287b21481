"""Turns readings (rows of values, each with its time) into evenly spaced samples, interpolating if need be."""

from collections.abc import Iterable, Iterator

import numpy as np

from tinymgm.reading.clock import Clock

_STRETCH = 512  # Readings are spaced in stretches of this many, counted from a recording's start.
_MOST_DRIFT_S = 0.1  # Samples are not left further than this from their times, or marks would miss their motion.


class Spacer:
    """Spaces one recording's readings evenly. The result is the same however the readings are split into calls."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.interpolated = False
        self._behind = 0.0  # how many more sample periods have passed than samples have been given

    def even(self, portions: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
        """Takes pairs of times and values, and yields evenly spaced samples."""
        held: list[tuple[np.ndarray, np.ndarray]] = []
        for portion in portions:
            times, values = map(np.concatenate, zip(*held, portion, strict=True))
            done = (len(times) - 1) // _STRETCH * _STRETCH
            # A stretch lasts until the first reading of the next one, so it is given that reading too.
            stretches = [slice(start, start + _STRETCH + 1) for start in range(0, done, _STRETCH)]
            if stretches:
                yield np.concatenate([self._on_time(times[each], values[each])[:-1] for each in stretches])
            held = [(times[done:], values[done:])]
        yield self._even(*held[0])

    def _on_time(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Spaces a stretch, and repeats or drops a few samples once lost ones or a drifting clock have added up."""
        clock, samples = self._clock, self._even(times, values)
        if clock.overruled or not clock.unit_s:
            return samples
        self._behind += (times[-1] - times[0]) * clock.rate_hz - (len(samples) - 1)
        # The times of a batch may be early or late by as much as the batch is long.
        if abs(self._behind) <= (_MOST_DRIFT_S + clock.batched * np.diff(times).max()) * clock.rate_hz + 1:
            return samples
        extra = round(np.clip(self._behind, -0.03 * len(samples), 0.03 * len(samples)))
        self._behind -= extra
        return samples[np.linspace(0, len(samples) - 1, len(samples) + extra).round().astype(int)]

    def _even(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        if self._clock.batched or len(times) < 2:
            return values
        periods = (times - times[0]) * self._clock.rate_hz
        count = max(round(periods.max()) + 1, 2)
        if abs(count - len(times)) <= max(2, 0.02 * len(times)):
            count = len(times)
            steps = periods[1:] - periods[:-1]
            # Interpolating blurs the values, so it is skipped if only a few samples are lost or the times only wobble.
            if np.count_nonzero(np.abs(steps - 1) > 0.25) <= 0.05 * count + 2 and steps.min() >= 0:
                return values
            if np.abs(periods - np.linspace(0, periods[-1], count)).max() < 1:
                return values
        self.interpolated = True
        order = np.argsort(periods, kind="stable")
        grid = np.linspace(0, periods.max(), count)
        return np.column_stack([np.interp(grid, periods[order], channel) for channel in values[order].T])
