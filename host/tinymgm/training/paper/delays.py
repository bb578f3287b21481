"""Choosing the delay s and the dimension d, as the published method does (see docs/paper.md).

That method describes each point in time by a state: d values of the signal's derivative, each s samples after the last.
"""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from tinymgm.training.job import Job
from tinymgm_codegen.model.paper.scorer import MAX_DELAY

LARGEST_DIMENSION = 6
# Two states are close if their distance is under this share of the series' standard deviation. A channel hardly moves
# if its standard deviation is under this share of the liveliest channel's.
CLOSE = 0.1
FALSE_RATIO = 10
FEW_FALSE = 0.02
RECORDINGS_PER_CLASS = 3
MOST_SAMPLES = 4096  # At most this many samples of each recording are measured, as more would only cost time.
LIVELIEST_CHANNELS = 3


def delay_of(series: np.ndarray, dimension: int) -> int:
    """The delay N / (2 d n), rounded down, for a (samples, channels) series of N samples.

    n is its strongest frequency other than zero, in cycles over the whole series.
    """
    strongest = 1 + int((np.abs(np.fft.rfft(series, axis=0)[1:]) ** 2).sum(axis=1).argmax())
    return max(len(series) // (2 * dimension * strongest), 1)


def dimension_of(series: np.ndarray, delay: int) -> int:
    """The smallest d at which few nearest neighbours are false: close in d dimensions, but far apart in d + 1.

    `series` is one channel, in whole numbers.
    """
    for dimension in range(1, LARGEST_DIMENSION):
        if len(series) < dimension * delay + 2:
            return dimension
        states = np.lib.stride_tricks.sliding_window_view(series, dimension * delay + 1)[:, ::delay]
        # An exact copy of a state would be its nearest neighbour, and would hide the false ones.
        states = np.unique(states, axis=0)
        tree, following = KDTree(states[:, :-1]), states[:, -1]
        distances, nearest = tree.query(tree.data, 2, distance_upper_bound=CLOSE * series.std())
        close = np.isfinite(distances[:, 1])
        gaps = np.abs(following[nearest[close, 0]] - following[nearest[close, 1]])
        # Rounding can bring two states up to 1 closer than they were.
        if np.count_nonzero(gaps > FALSE_RATIO * np.maximum(distances[close, 1], 1)) <= FEW_FALSE * len(gaps):
            return dimension
    return LARGEST_DIMENSION


def choose_embedding(job: Job, tau: int, widest: int) -> tuple[int, int]:
    """The delay and the dimension. Those that the user did not give are worked out from each other until they settle.

    A state may last at most half a window, or half a typical recording if that is shorter.
    """
    by_class = [[job.recordings[i] for i in np.flatnonzero(job.classes == c)] for c in range(len(job.labels))]
    classes = [derivatives for recordings in by_class if (derivatives := _derivatives(recordings, tau))]
    span = int(min(job.window or np.inf, np.median(job.lengths))) // 2

    def mean(values: list[list[int]]) -> int:
        return round(np.mean([np.mean(each) for each in values])) if values else 1

    @cache
    def delay_for(dimension: int) -> int:
        found = mean([[delay_of(series, dimension) for series in each] for each in classes])
        return job.options.get("delay") or max(min(found, span // max(dimension - 1, 1), MAX_DELAY), 1)

    @cache
    def dimension_for(delay: int) -> int:
        found = mean([[dimension_of(one, delay) for series in each for one in _liveliest(series)] for each in classes])
        return min(max(found, 2), span // delay + 1, widest)

    dimension, tried = job.options.get("dimension") or 2, set()
    while "dimension" not in job.options and dimension not in tried:
        tried.add(dimension)
        dimension = dimension_for(delay_for(dimension))
    return delay_for(dimension), dimension


def _derivatives(recordings: list[np.ndarray], tau: int) -> list[np.ndarray]:
    usable = [recording[:MOST_SAMPLES].astype(float) for recording in recordings if len(recording) > tau + 1]
    return [each[tau:] - each[:-tau] for each in usable[:: len(usable) // RECORDINGS_PER_CLASS or 1]][
        :RECORDINGS_PER_CLASS
    ]


def _liveliest(series: np.ndarray) -> np.ndarray:
    """The few channels of `series` that vary most, as rows, without any that hardly move."""
    swings = series.std(axis=0)
    order = np.argsort(-swings, kind="stable")[:LIVELIEST_CHANNELS]
    return series.T[order[swings[order] >= CLOSE * swings.max()]]
