"""Numbers that stay the same however the sensor is turned. firmware/scorer/mgm_invariants.h explains them."""

import numpy as np

from tinymgm_codegen.model.bank import PAST_TICKS


def invariants_of(means: np.ndarray, lasts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The invariants of each tick, as (invariants, ticks). Products wrap round as they do on a board.

    `means` and `lasts` are int32 (3, ticks): each tick's mean and its last sample. `firsts` has, for each tick, the
    first tick of its recording.
    """
    ticks = np.arange(means.shape[1])
    oldest = np.maximum(ticks - PAST_TICKS, firsts)
    before = means.cumsum(axis=1, dtype=np.int32) - means
    # `down` averages the previous PAST_TICKS means. Ticks before a recording began are taken to equal its first.
    missing = (PAST_TICKS - (ticks - oldest)).astype(np.int32)
    down = (before - before.take(oldest, axis=1) + missing * means.take(firsts, axis=1)) // PAST_TICKS
    change, detail = means - means.take(np.maximum(ticks - 1, firsts), axis=1), lasts - means
    tilt = np.cross(means, down, axis=0) >> 10
    plain = [(_dot(means, other) >> 12).astype(np.int16) for other in (means, down)]
    pairs = (tilt, tilt), (tilt, change), (detail, change), (detail, detail)
    return np.array(plain + [_compressed(_dot(*pair)) for pair in pairs], np.int32)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(axis=0, dtype=np.int32)


def _compressed(values: np.ndarray) -> np.ndarray:
    sizes = np.abs(values.astype(np.int64))
    doublings = np.maximum(np.frexp(sizes)[1] - 7, 0)
    return np.sign(values) * ((sizes >> doublings) + (doublings << 6))
