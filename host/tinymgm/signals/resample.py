"""Changes the sample rate of a recording that comes in blocks. The result does not depend on where the blocks end."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np

_SAME_RATE = 0.015
MOST_DOWNSAMPLING = 2000
MOST_UPSAMPLING = 20
_LOBES = 20
# The low-pass filter's cut-off, as a multiple of the new Nyquist frequency. It is just above 1, so that the filter
# weakens nothing that the new rate can hold.
_CUTOFF = 1.1


def rate_after(from_hz: float, to_hz: float) -> float:
    """The rate after resampling. Rates that are within 1.5% of each other are not resampled."""
    return from_hz if abs(from_hz / to_hz - 1) <= _SAME_RATE else to_hz


def resampled(blocks: Iterable[np.ndarray], from_hz: float, to_hz: float) -> Iterator[np.ndarray]:
    """Yields the blocks at the new rate, low-pass filtered without delay.

    The filter needs samples beyond both ends, so the first and the last sample are repeated there.
    """
    if rate_after(from_hz, to_hz) == from_hz:
        yield from blocks
        return
    from scipy.signal import resample_poly  # slow to import, and seldom needed

    up, down, taps = _design(from_hz, to_hz)
    margin = down * (len(taps) // (2 * up * down) + 1)

    def middle(padded: np.ndarray, count: int) -> np.ndarray:
        return resample_poly(padded, up, down, window=taps)[margin * up // down :][: -(-count * up // down)]

    held = None
    for block in blocks:
        held = np.concatenate([block[:1].repeat(margin, axis=0) if held is None else held, block], dtype=float)
        ready = (len(held) - 2 * margin) // down * down
        if ready > 0:
            yield middle(held[: ready + 2 * margin], ready)
            held = held[ready:]
    if held is not None:
        yield middle(np.concatenate([held, held[-1:].repeat(margin, axis=0)]), len(held) - margin)


@lru_cache(maxsize=16)
def _design(from_hz: float, to_hz: float) -> tuple[int, int, np.ndarray]:
    from scipy.signal import firwin

    small, large = (
        Fraction(min(from_hz, to_hz) / max(from_hz, to_hz)).limit_denominator(MOST_DOWNSAMPLING).as_integer_ratio()
    )
    up, down = (small, large) if to_hz < from_hz else (large, small)
    taps = firwin(2 * _LOBES * large + 1, min(_CUTOFF / down, 1 / up), window=("kaiser", 5.0))
    # Each output sample uses one phase: every `up`th coefficient of the filter. All phases must sum to the same, or
    # constant gravity would ripple.
    phases = np.arange(len(taps)) % up
    return up, down, taps / (up * np.bincount(phases, taps)[phases])
