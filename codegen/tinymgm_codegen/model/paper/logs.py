"""Logs and ratios of integers, from two small tables that the C scorer shares."""

import numpy as np

LOG_SHIFT = 6  # logs and scores count 64ths of a bit
SHARE_SHIFT = 15  # a geographic probability of 1 is 2^15
LOGS = np.rint(np.log2(np.arange(256).clip(1)) * 2**LOG_SHIFT).astype(np.int64)
POWERS = np.rint(2 ** (SHARE_SHIFT - np.arange(2**LOG_SHIFT) / 2**LOG_SHIFT)).astype(np.int64)
_LOGS_OF_WORDS = np.concatenate([LOGS, *(np.repeat(LOGS[128:] + (k << LOG_SHIFT), 1 << k) for k in range(1, 9))])


def log(values: np.ndarray) -> np.ndarray:
    """The table's log of each value's highest eight bits, and a whole bit for each one under them."""
    if values.max(initial=0) < len(_LOGS_OF_WORDS):
        return _LOGS_OF_WORDS[values]
    dropped = np.maximum(np.frexp(values)[1] - 8, 0)
    return LOGS[values >> dropped] + (dropped << LOG_SHIFT)


def share(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """part / whole without dividing, rounded up so that a cell that was ever visited counts."""
    under = np.maximum(log(wholes) - log(parts), 0)
    return ((POWERS[under % 2**LOG_SHIFT] - 1 >> (under >> LOG_SHIFT)) + 1) * (parts > 0)
