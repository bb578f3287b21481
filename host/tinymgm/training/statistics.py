"""Choosing the statistics of a window that a bank has tables for."""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.statistics import bins_of, window_statistics
from tinymgm.training.examples import Examples
from tinymgm.training.logistic import one_hot, refine
from tinymgm_codegen.model.statistics import BINS, MEASURES, Statistic

# Statistics read only this many channels, counted from the first. A board must track every channel up to the last one
# that a statistic reads, which takes RAM and time.
MOST_CHANNELS = 12
RANKING_RIDGE, RANKING_STEPS = 30, 8


def measured(examples: Examples, window: int, invariant: bool) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the examples that are `window` ticks long, and their statistics as (measures, channels, examples)."""
    full = examples.lengths == window
    starts = examples.counted[examples.bounds[:-1][full]]
    return full, window_statistics(examples.ticks, starts, window // 2, MOST_CHANNELS, invariant)


def ranked_statistics(examples: Examples, window: int, invariant: bool) -> list[Statistic]:
    """Every statistic that varies, cut into equally full bins. Those that tell most about the classes come first."""
    _, values = measured(examples, window, invariant)
    cuts = np.quantile(values, np.arange(1, BINS) / BINS, axis=2, method="lower").transpose(1, 2, 0)
    offered = [
        Statistic(MEASURES[measure], channel, tuple(cuts[measure, channel].tolist()), invariant)
        for measure, channel in np.argwhere(np.ptp(values, axis=2)).tolist()
    ]
    if not offered:
        return []
    visits, truth = bin_visits(examples, offered, window), one_hot(examples.classes)
    tables = refine(visits, truth, 0, np.zeros((len(truth), len(visits))), RANKING_RIDGE, RANKING_STEPS)
    weights = tables.reshape(len(truth), -1, BINS).var(axis=2).sum(axis=0)
    return [offered[index] for index in np.argsort(-weights, kind="stable")]


def bin_visits(examples: Examples, statistics: Sequence[Statistic], window: int | None) -> np.ndarray:
    """An array of (bins of all statistics, examples), with 1 in each bin that an example falls in and 0 elsewhere.

    An example that is shorter than a window has no statistics. It is spread over all the bins, which favours no class.
    """
    visits = np.full((len(statistics), BINS, len(examples.classes)), 1 / BINS, np.float32)
    if statistics and window:
        full, values = measured(examples, window, statistics[0].invariant)
        for rows, statistic in zip(visits, statistics, strict=True):
            rows[:, full] = bins_of(values, statistic) == np.arange(BINS)[:, None]
    return visits.reshape(-1, len(examples.classes))
