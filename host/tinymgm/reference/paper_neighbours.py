"""Neighbourhood matching, for many cells or transitions at once."""

import numpy as np

from tinymgm_codegen.transitions import CELLS, SLOT, Table, distinct

CHUNK_WORDS = 2**15  # what the processor's cache holds
FEW = 512  # queries that are not worth a search for repeats


class BoxSums:
    """Sums the counts of the keys that lie within `radius` of a point in every coordinate, slot by slot.

    Each one bit of each count has a place in a long row of bits. For every value of every coordinate, such a row
    marks the keys that are near it, and a point's box is the AND of its rows. So no width or radius is too large.
    """

    def __init__(self, table: Table, radius: int, slots: int) -> None:
        keys, counts = table
        planes, rows = np.nonzero(counts >> np.arange(int(counts.max(initial=0)).bit_length())[:, None] & 1)
        # A run holds one slot's bits of one weight, and starts a word.
        runs, firsts, sizes = np.unique(planes * slots + keys[rows, SLOT], return_index=True, return_counts=True)
        words = (sizes + 63) // 64
        self._starts, self._words = words.cumsum() - words, int(words.sum())
        self._weights = np.zeros((len(runs), slots))
        self._weights[np.arange(len(runs)), runs % slots] = 2.0 ** (runs // slots)

        places = np.arange(len(rows)) + np.repeat(64 * self._starts - firsts, sizes)
        points = keys[rows, CELLS:].T.astype(np.int64, order="C")
        self._lowest = points.min(axis=1, initial=255) - radius - 1
        points -= self._lowest[:, None]
        values = points.max(initial=0) + radius + 2  # the first and the last are near nothing
        equal = np.zeros((len(points), values, self._words), np.uint64)
        word, bit = places >> 6, np.uint64(1) << (places & 63).astype(np.uint64)
        for marks, coordinates in zip(equal, points, strict=True):
            np.add.at(marks.reshape(-1), coordinates * self._words + word, bit)
        self._near = equal.copy()
        for step in range(1, radius + 1):
            self._near[:, step:] |= equal[:, :-step]
            self._near[:, :-step] |= equal[:, step:]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """From (points, coordinates) to (points, slots)."""
        if len(points) <= FEW:
            return self._sums(points)
        different, numbers = distinct(points)
        return self._sums(different).take(numbers, axis=0)

    def _sums(self, points: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(points), self._weights.shape[1]), np.int64)
        if not self._words:
            return sums
        values, step = (points - self._lowest).T, CHUNK_WORDS // self._words + 1
        for start in range(0, len(points), step):
            rows = (
                near.take(v, 0, mode="clip")
                for near, v in zip(self._near, values[:, start : start + step], strict=True)
            )
            inside = next(rows)
            for row in rows:
                inside &= row
            found = np.add.reduceat(np.bitwise_count(inside), self._starts, axis=1, dtype=np.uint32)
            sums[start : start + step] = found @ self._weights
        return sums


class Neighbourhoods:
    """What the equations ask of one group's counts."""

    def __init__(self, table: Table, radius: int, slots: int) -> None:
        self.cells = table.cells()
        self.visits = BoxSums(self.cells, 0, slots)
        self._leaving = BoxSums(self.cells, radius, slots)
        self._matching = BoxSums(table, radius, slots)

    def __call__(self, transitions: np.ndarray) -> np.ndarray:
        """For each a → b and slot: the visits to a, the transitions from near a, and those of them to near b."""
        left = transitions[:, : transitions.shape[1] // 2]
        return np.array([self.visits(left), self._leaving(left), self._matching(transitions)])


def earlier_neighbours(transitions: np.ndarray, counted: np.ndarray, radius: int) -> np.ndarray:
    """The same three sums for each of a few transitions, over those before it that were `counted`."""
    coordinates = transitions.T.astype(np.int16, order="C")
    gaps = np.abs(coordinates[:, :, None] - coordinates[:, None])
    left, entered = (half.max(axis=0) for half in np.split(gaps, 2))
    earlier = np.tri(len(transitions), k=-1, dtype=bool) & counted
    leaving = earlier & (left <= radius)
    return np.count_nonzero([earlier & (left == 0), leaving, leaving & (entered <= radius)], axis=2)
