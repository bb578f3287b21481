"""Summing the counts that lie near a cell or a transition, for many at once.

In the published method (docs/paper.md), a cell is a point of a grid, and a transition is a move between two cells. A
key is the bytes that name either: its slot, its group of channels, and its coordinates.
"""

import numpy as np

from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, SLOT, Table, distinct

CHUNK_WORDS = 2**15  # how many 64-bit words are worked on at once: about what the processor's cache holds
FEW = 512  # with no more keys than this, it is not worth looking for repeats among them


class BoxSums:
    """For a key, sums the counts in its group that lie within `radius` of it in every coordinate, slot by slot.

    Each 1 in the binary form of each count has a place in a long row of bits. For each value of each coordinate, one
    such row marks the counts that are near that value. The AND of a key's rows leaves the bits to add up, each at its
    place value. So the work grows only in step with the number of coordinates, and not with the radius.
    """

    def __init__(self, table: Table, radius: int, slots: int, groups: int) -> None:
        keys, counts = table
        planes, rows = np.nonzero(counts >> np.arange(int(counts.max(initial=0)).bit_length())[:, None] & 1)
        # A run is the bits of one slot's counts that have the same place value. Each run starts on a new 64-bit word,
        # at the same position in every group's rows.
        keys, runs = keys[rows], planes * slots + keys[rows, SLOT]
        owners = runs * groups + keys[:, GROUP]
        sizes = np.bincount(owners, minlength=(runs.max(initial=0) + 1) * groups)
        words = (sizes.reshape(-1, groups).max(axis=1) + 63) // 64
        starts, used = words.cumsum() - words, np.flatnonzero(words)
        self._starts, self._words = starts[used], int(words.sum())
        self._weights = np.eye(slots)[used % slots] * 2.0 ** (used // slots)[:, None]
        places = 64 * starts[runs] + np.arange(len(rows)) - (sizes.cumsum() - sizes)[owners]

        self._lowest = keys[:, CELLS:].min(axis=0, initial=255).astype(np.int32)[:, None] - radius - 1
        # There is a spare value at each end, near no count, to which coordinates out of range are clipped.
        self._values = int((keys[:, CELLS:].max(axis=0, initial=0) - self._lowest.T).max(initial=0)) + radius + 2
        equal = np.zeros((len(self._lowest), groups * self._values, self._words), np.uint64)
        word, bit = places >> 6, np.uint64(1) << (places & 63).astype(np.uint64)
        for marks, own_rows in zip(equal, self._rows(keys), strict=True):
            np.add.at(marks.reshape(-1), own_rows * self._words + word, bit)
        self._near = equal.copy()
        for step in range(1, radius + 1):
            self._near[:, step:] |= equal[:, :-step]
            self._near[:, :-step] |= equal[:, step:]

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """Each key's sum in each slot, as (keys, slots). A key's own slot and any extra coordinates are ignored."""
        keys = keys[:, : CELLS + len(self._near)]
        if len(keys) <= FEW or self._words * len(self._near) <= FEW // 4:
            return self._sums(keys)
        different, numbers = distinct(keys)
        return self._sums(different).take(numbers, axis=0)

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        values = np.subtract(keys[:, CELLS:].T, self._lowest, order="C")
        return np.minimum(np.maximum(values, 0), self._values - 1) + keys[:, GROUP] * np.int64(self._values)

    def _sums(self, keys: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(keys), self._weights.shape[1]), np.int64)
        if not self._words:
            return sums
        step = CHUNK_WORDS // self._words + 1
        for start in range(0, len(keys), step):
            first, *rest = self._rows(keys[start : start + step])
            inside = self._near[0].take(first, axis=0)
            for near, rows in zip(self._near[1:], rest, strict=True):
                inside &= near.take(rows, axis=0)
            found = np.add.reduceat(np.bitwise_count(inside), self._starts, axis=1, dtype=np.uint32)
            sums[start : start + step] = found @ self._weights
        return sums


class Neighbourhoods:
    """The three sums over a table of counts from which the published method finds a transition's probabilities."""

    def __init__(self, table: Table, radius: int, slots: int, groups: int) -> None:
        self.cells = table.cells()
        self.visits = BoxSums(self.cells, 0, slots, groups)
        self._leaving = BoxSums(self.cells, radius, slots, groups)
        self._matching = BoxSums(table, radius, slots, groups)

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """The three sums, as (3, keys, slots).

        For a transition from cell a to cell b, they count those from a itself, from near a, and from near a to near b.
        """
        return np.array([self.visits(keys), self._leaving(keys), self._matching(keys)])


def earlier_neighbours(keys: np.ndarray, added: np.ndarray, counted: np.ndarray, radius: int) -> np.ndarray:
    """The three sums of `Neighbourhoods` for each tick's keys, over the keys `added` on earlier ticks.

    `counted` says which of `added` found room in the table of taught counts. The result is (3, ticks, groups).
    """
    sums, width = np.zeros((3, *counted.shape), np.int64), (keys.shape[2] - CELLS) // 2
    for group in range(counted.shape[1]):
        earlier = np.flatnonzero(counted[:, group])
        asked, held = (each[:, group, CELLS:].T.astype(np.int16, order="C") for each in (keys, added[earlier]))
        left, entered = np.abs(asked[:, :, None] - held[:, None]).reshape(2, width, len(keys), len(earlier)).max(axis=1)
        left[earlier >= np.arange(len(keys))[:, None]] = radius + 1
        near = np.array([left == 0, left <= radius, np.maximum(left, entered) <= radius])
        sums[:, :, group] = near.sum(axis=2, dtype=np.uint16)
    return sums
