"""Sums that lose an eighth on every tick, rounded as on a board."""

import numpy as np

from tinymgm_codegen.model.decider import LEAK_SHIFT

_RUN_TICKS = 192


def leaky_sums(evidence: np.ndarray, before: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """The leaky sum of each column of `evidence` after each tick. `before` has the sums before the first tick.

    `fresh` lists the ticks on which the sums start anew, as if every earlier tick had been the same as that one.

    Rounding makes each sum depend on the one before it, which NumPy cannot follow quickly. But a sum soon forgets where
    it started. So short runs of ticks are summed side by side, each from a guess, and a run is summed again until it
    starts from where the run before it ended.
    """
    length = min(len(evidence), _RUN_TICKS)
    runs = -(-len(evidence) // length)
    added, kept = np.zeros((runs, length, len(before)), np.int32), np.ones((runs, length, 1), np.int32)
    added.reshape(runs * length, -1)[: len(evidence)] = evidence
    added[np.divmod(fresh, length)] <<= LEAK_SHIFT
    kept[np.divmod(fresh, length)] = 0
    sums, starts, wrong = np.empty_like(added), np.tile(before.astype(np.int32), (runs, 1)), np.arange(runs)
    while len(wrong):
        latest, rows = starts[wrong], added[wrong].swapaxes(0, 1)
        for row, keep in zip(rows, kept[wrong].swapaxes(0, 1), strict=True):
            row += latest * keep
            row -= row >> LEAK_SHIFT
            latest = row
        sums[wrong] = rows.swapaxes(0, 1)
        wrong = np.flatnonzero((starts[1:] != sums[:-1, -1]).any(axis=1)) + 1
        starts[1:] = sums[:-1, -1]
    return sums.reshape(runs * length, -1)[: len(evidence)].astype(np.int64)
