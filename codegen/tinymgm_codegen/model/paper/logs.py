"""Logs and ratios of integers, from two small tables that the C scorer shares."""

import numpy as np

LOG_SHIFT = 6  # Logarithms (to base 2) and scores have this many bits of fraction, so they count 64ths.
SHARE_SHIFT = 15  # `share` gives 2^15 for a ratio of 1
LOGS = np.rint(np.log2(np.arange(256).clip(1)) * 2**LOG_SHIFT).astype(np.int64)
POWERS = np.rint(2 ** (SHARE_SHIFT - np.arange(2**LOG_SHIFT) / 2**LOG_SHIFT)).astype(np.int64)
_LOGS_OF_WORDS = np.concatenate([LOGS, *(np.repeat(LOGS[128:] + (k << LOG_SHIFT), 1 << k) for k in range(1, 9))])


def log(values: np.ndarray) -> np.ndarray:
    """64 * log2 of each value. A value's top eight bits are looked up in LOGS, and each bit below them adds 64."""
    if values.max(initial=0) < len(_LOGS_OF_WORDS):
        return _LOGS_OF_WORDS[values]
    dropped = np.maximum(np.frexp(values)[1] - 8, 0)
    return LOGS[values >> dropped] + (dropped << LOG_SHIFT)


def share(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """part / whole in units of 2^-15, found without dividing. It rounds up, so only a part of 0 gives 0."""
    under = np.maximum(log(wholes) - log(parts), 0)
    return ((POWERS[under % 2**LOG_SHIFT] - 1 >> (under >> LOG_SHIFT)) + 1) * (parts > 0)
