"""A window's own statistics, and what their tables add to its evidence. Training uses this module too."""

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm_codegen.model.statistics import MEASURES, VALUE_MAX, Statistic, Statistics, mean_shift

_MIDDLE = 32_768  # turns an int16 into a number from 0 to VALUE_MAX


def window_statistics(ticks: Ticks, starts: np.ndarray, hop: int, channels: int, invariant: bool) -> np.ndarray:
    """The statistics of the windows that begin at the ticks `starts`.

    The result is (measures, channels, windows), in the order of MEASURES. With `invariant`, invariants replace
    channels.
    """
    hops = starts + np.arange(2 * hop).reshape(2, hop, 1)
    if invariant:  # Invariants are measured on every tick, even at rest, and have no detail.
        levels, changes, lasts = ticks.invariants, ticks.changes_of(ticks.invariants), ticks.invariants
    else:
        levels, changes, lasts = ticks.means[:channels], ticks.changes[:channels], ticks.lasts[:channels]
    means, scored = levels.take(hops, axis=1), ticks.scored[hops] | invariant

    def summed(values: np.ndarray, start: int = 0) -> np.ndarray:
        """Sum `values` over each of a window's two hops, from `start` and wrapping at 16 bits, and average the two."""
        return (start + values.sum(axis=2, dtype=np.int64) & VALUE_MAX).sum(axis=1) >> 1

    least = np.where(scored, means + _MIDDLE, VALUE_MAX).min(axis=(1, 2))
    most = np.where(scored, means + _MIDDLE, 0).max(axis=(1, 2))
    values = {
        "mean": summed(means >> mean_shift(hop), _MIDDLE),
        "change": summed(np.abs(changes.take(hops, axis=1))),
        "detail": summed(np.abs((lasts - levels).take(hops, axis=1)) * scored),
        "least": least,
        "most": most,
        "range": most - least & VALUE_MAX,
    }
    return np.array([values[measure] for measure in MEASURES])


def bins_of(values: np.ndarray, statistic: Statistic) -> np.ndarray:
    """Each window's bin, from what `window_statistics` returns."""
    return np.searchsorted(statistic.cuts, values[MEASURES.index(statistic.measure), statistic.channel])


def statistics_evidence(ticks: Ticks, statistics: Statistics, slots: int) -> tuple[np.ndarray, ...]:
    """The ticks that end a window, what the statistics add to the total on each, and a correction for each window.

    A window's statistics pick rows from their tables, which its evidence should hold twice, once for each hop. But the
    total gains them for the newer hop only, as the older hop already got the rows of the window before. Adding the
    correction to a window's evidence replaces those earlier rows with its own.
    """
    hop, ended = statistics.hop, ticks.numbers + 1
    held = ended - np.repeat(ticks.numbers[ticks.starts], ticks.lengths)
    ends = np.flatnonzero((ended % hop == 0) & (held >= 2 * hop))
    values = window_statistics(ticks, ends + 1 - 2 * hop, hop, len(ticks.means), statistics.chosen[0].invariant)
    rows = np.zeros((len(ends), slots + 1), np.int64)
    for table, statistic in zip(statistics.columns_for(slots), statistics.chosen, strict=True):
        rows += table[bins_of(values, statistic)]
    rows *= statistics.weight
    first = (ended[ends] == 2 * hop)[:, None]
    added = rows * (1 + first)
    return ends, added, np.where(first, 0, rows - np.roll(added, 1, axis=0))
