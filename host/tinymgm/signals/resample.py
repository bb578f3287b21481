"""Changes the sample rate exactly as a board does. This is the reference for firmware/input/mgm_input.h."""

from collections.abc import Iterable, Iterator

import numpy as np

_SAME_RATE = 0.015
_WHOLE = 1024  # The weights of one sample's readings add up to this.
MOST_DOWNSAMPLING = 2000
MOST_UPSAMPLING = 20


def rate_after(from_hz: float, to_hz: float) -> float:
    """The rate after resampling. Rates within 1.5% count as one: a board knows only its sensor's nominal rate."""
    return from_hz if abs(from_hz / to_hz - 1) <= _SAME_RATE else to_hz


def resampled(blocks: Iterable[np.ndarray], from_hz: float, to_hz: float) -> Iterator[np.ndarray]:
    """Yields, for each block of readings, the int16 samples that it completes. Where blocks end changes nothing.

    Each sample is the mean of the readings over its period. A recording too short for one still gives their mean.
    """
    if rate_after(from_hz, to_hz) == from_hz:
        yield from blocks
        return
    # In this unit of time, both a sample and a reading last a whole number.
    sample_time, reading_time = round(1000 * from_hz), round(1000 * to_hz)
    while sample_time * _WHOLE >= 2**32:  # A board must keep that product within 32 bits.
        sample_time, reading_time = sample_time >> 1, (reading_time + 1) >> 1
    filled, unfinished = 0, np.int64(0)  # the time and the sum that the unfinished sample has so far
    given = 0
    for block in filter(len, blocks):
        readings = np.rint(block).astype(np.int64)
        edges = filled + reading_time * np.arange(len(readings) + 1)
        weights = (edges * _WHOLE // sample_time)[:, None]
        totals = unfinished + np.cumsum(np.diff(weights, axis=0) * readings, axis=0)
        # The running total at each sample's end, which may lie within a reading.
        ends = np.arange(1, edges[-1] // sample_time + 1)
        last = np.searchsorted(edges, ends * sample_time) - 1
        at_ends = totals[last] - readings[last] * (weights[last + 1] - _WHOLE * ends[:, None])
        sums = np.diff(at_ends, axis=0, prepend=0)
        filled, unfinished = edges[-1] % sample_time, totals[-1] - sums.sum(axis=0)
        given += len(sums)
        yield (np.sign(sums) * ((np.abs(sums) + _WHOLE // 2) // _WHOLE)).astype(np.int16)
    if filled and not given:
        yield np.rint(readings.mean(axis=0, keepdims=True)).astype(np.int16)
