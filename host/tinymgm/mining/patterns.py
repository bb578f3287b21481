"""Finds stretches of a series that look alike. The distance from u to v is (u - v)ᵀ M (u - v), for a matrix M."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.signal import oaconvolve

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_PATTERN_STEPS

# A stretch may join a group of like stretches if its distance from their centroid (mean) c is at most RADIUS * cᵀ M c.
RADIUS = 0.2
MOST_GROUPS = 3
FEWEST_MEMBERS = 3
MOST_REFINED = 20
FEWEST_CANDIDATES = 32
MOST_COMPARISONS = 10**7


class Match(NamedTuple):
    start: int
    distance: float


@dataclass(frozen=True, eq=False)
class Pattern:
    centroid: np.ndarray  # the mean of the stretches that have this pattern
    starts: list[int]


class Stretches:
    """All of a series' stretches of one length, to be searched.

    `metric` is the matrix M. The default gives the mean squared difference once each stretch's mean is removed.
    """

    def __init__(self, values: np.ndarray, length: int, metric: ArrayLike | None = None) -> None:
        longest = min(len(values), MAX_PATTERN_STEPS)
        if not 2 <= length <= longest:
            raise InputError(f"a pattern must have from 2 to {longest} values, not {length}")
        self._length, self._level = length, values.mean()
        self._metric = (np.eye(length) - 1 / length) / length if metric is None else _checked(metric, length)
        self._values = values - self._level  # Removing the mean keeps the later sums small, and changes no distance.
        self._windows = sliding_window_view(self._values, length)
        if metric is None:  # With the default M, uᵀ M u is a stretch's variance, which running means give quickly.
            mean, square = (uniform_filter1d(self._values**power, length)[length // 2 :] for power in (1, 2))
            self._sizes = (square - mean**2)[: len(self._windows)].clip(0)
        else:
            batches = map(np.ascontiguousarray, np.array_split(self._windows, len(self._windows) // 2048 + 1))
            self._sizes = np.concatenate([np.einsum("ij,ij->i", batch @ self._metric, batch) for batch in batches])

    def nearest(self, pattern: np.ndarray, count: int) -> list[Match]:
        distances = self._distances(pattern - self._level)
        return [Match(start, float(distances[start])) for start in self._apart(distances, most=count)]

    def most_repeated(self, dead_band: float) -> list[Pattern]:
        """The most repeated patterns, commonest first. A stretch joins the nearest centroid, if it is near enough."""
        centroids = self._centroids(dead_band)
        if not centroids:
            return []
        distances = np.array([self._within_radius(centroid) for centroid in centroids])
        starts = np.sort(self._apart(distances.min(axis=0)))
        groups = distances[:, starts].argmin(axis=0)
        members = sorted((starts[groups == group] for group in range(len(centroids))), key=len, reverse=True)
        return [
            Pattern(self._windows[group].mean(axis=0) + self._level, group.tolist())
            for group in members
            if len(group) >= FEWEST_MEMBERS
        ]

    def _centroids(self, dead_band: float) -> list[np.ndarray]:
        """The mean shapes of up to MOST_GROUPS groups of like stretches.

        Random stretches that are not flat are tried, and those with the most close matches each start a group.
        """
        lively = np.flatnonzero(self._sizes > max(dead_band**2, 1e-9 * self._sizes.max()))
        tried = max(FEWEST_CANDIDATES, MOST_COMPARISONS // len(self._windows))
        candidates = np.random.default_rng(0).permutation(lively)[:tried].tolist()
        blocks = np.arange(0, len(self._windows), self._length)

        def support(start: int) -> float:
            closest = np.minimum.reduceat(self._distances(self._windows[start]), blocks)
            return np.sum((RADIUS - closest / self._sizes[start]).clip(0))

        centroids: list[np.ndarray] = []
        taken = np.zeros(len(self._values), bool)
        ranked = sorted(candidates, key=support, reverse=True)
        for start in islice((each for each in ranked if not taken[each : each + self._length].any()), MOST_REFINED):
            members = self._apart(self._within_radius(self._windows[start]))
            fresh = [member for member in members if not taken[member : member + self._length].any()]
            if len(fresh) >= max(FEWEST_MEMBERS, len(members) / 2):
                centroids.append(self._windows[fresh].mean(axis=0))
                taken[np.add.outer(fresh, np.arange(self._length))] = True
            if len(centroids) == MOST_GROUPS:
                break
        return centroids

    def _distances(self, pattern: np.ndarray) -> np.ndarray:
        weighted = self._metric @ pattern
        return (self._sizes - 2 * oaconvolve(self._values, weighted[::-1], mode="valid") + pattern @ weighted).clip(0)

    def _within_radius(self, centroid: np.ndarray) -> np.ndarray:
        distances = self._distances(centroid)
        return np.where(distances <= RADIUS * (centroid @ self._metric @ centroid), distances, np.inf)

    def _apart(self, distances: np.ndarray, most: int | None = None) -> list[int]:
        """The starts of the stretches with least `distances`, least first. No two overlap by more than a quarter."""
        reach = self._length - self._length // 4
        lowest = np.flatnonzero((distances == minimum_filter1d(distances, 3)) & np.isfinite(distances))
        free = np.ones(len(distances), bool)
        starts: list[int] = []
        for start in lowest[np.argsort(distances[lowest], kind="stable")].tolist():
            if most is not None and len(starts) >= most:
                break
            if free[start]:
                starts.append(start)
                free[max(start - reach + 1, 0) : start + reach] = False
        return starts


def _checked(metric: ArrayLike, length: int) -> np.ndarray:
    matrix = np.asarray(metric, float)
    if matrix.shape == (length, length) and np.isfinite(matrix).all() and np.allclose(matrix, matrix.T):
        eigenvalues = np.linalg.eigvalsh(matrix)
        if eigenvalues[0] >= -1e-9 * eigenvalues[-1]:
            return matrix
    raise InputError(f"the metric must be a symmetric, positive semidefinite matrix of {length} by {length}")
