"""What every live source of samples has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

_LEAST_SECONDS = 0.4

# A sample as (place, values). Its place is its position among all that the board took, counting lost ones too.
Sample = tuple[int, Sequence[float]]


def board_recording(samples: np.ndarray, rate_hz: float) -> Recording:
    """Samples from tinymgm's firmware, which sends whole milli-g, and then milli-rad/s if it has a gyroscope."""
    return Recording(np.rint(samples), rate_hz, "mg", (AXES + GYROSCOPE_CHANNELS)[: samples.shape[1]])


def filled_in(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The samples from the first place to the last, with a straight line where any were lost."""
    return np.column_stack([np.interp(np.arange(places[0], places[-1] + 1), places, each) for each in values.T])


class RateMeter:
    """Measures the rate by fitting a line to samples' places and arrival times, so a late delivery hardly matters."""

    def __init__(self) -> None:
        self._count = 0
        self._mean_time = self._mean_place = self._variance = self._covariance = self._first = self._span = 0.0

    def add(self, seconds: float, place: int) -> None:
        if not self._count:
            self._first = seconds
        self._count += 1
        self._span = seconds - self._first
        offset = seconds - self._mean_time
        self._mean_time += offset / self._count
        self._mean_place += (place - self._mean_place) / self._count
        self._variance += offset * (seconds - self._mean_time)
        self._covariance += offset * (place - self._mean_place)

    @property
    def rate_hz(self) -> float | None:
        return self._covariance / self._variance if self._span >= _LEAST_SECONDS else None


class LiveSource(ABC):
    """A board that sends samples as it takes them."""

    def __init__(self, name: str, stated_hz: float | None) -> None:
        self.name = name
        self.stated_hz = stated_hz
        self.meter = RateMeter()

    @abstractmethod
    def poll(self) -> list[Sample]:
        """What has come since the last call. Does not wait."""

    @property
    def fault(self) -> str | None:
        """Why no samples come just now, or None if nothing is wrong."""
        return None

    def rate_warning(self) -> str | None:
        measured = self.meter.rate_hz
        if not measured or not self.stated_hz or abs(measured / self.stated_hz - 1) <= 0.05:
            return None
        return f"samples come at {measured:.1f} Hz, but should come at {self.stated_hz:g} Hz; check the sensor's set-up"
