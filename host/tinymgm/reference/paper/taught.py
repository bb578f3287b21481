"""The table of taught transitions (moves between two cells of a grid), which never grows past its capacity.

A record is a transition's key, the bytes that name it, and its count. While the table is full, a transition that it
does not hold is turned away. After every PERIOD taught ticks, a slot's counts are halved if one could soon overflow.
Then those of the slot with the most records are halved, until no more than `paper.crowded` records are left.
"""

import numpy as np

from tinymgm_codegen.model.paper.scorer import Paper
from tinymgm_codegen.model.paper.transitions import (
    COUNT_LIMIT,
    PERIOD,
    SLOT,
    Table,
    distinct,
    halved,
    read_taught,
    write_taught,
)


class TaughtTransitions:
    def __init__(self, paper: Paper, counts: bytes) -> None:
        self.paper = paper
        records, self.clock = read_taught(counts, paper.grid.record_size)
        starts = np.searchsorted(records[:, SLOT], np.arange(1, paper.slots))
        self.records = [part.tobytes() for part in np.split(records, starts)]  # the bytes of each slot's records

    def counts(self) -> bytes:
        return write_taught(self.records, self.paper.grid.record_size, self.clock, self.paper.counts_size)

    def forget(self, slot: int) -> None:
        self.records[slot] = b""
        if not any(self.records):
            self.clock = 0

    def add(self, slot: int, keys: np.ndarray) -> np.ndarray:
        """Count the transitions in `keys`, which is (ticks, groups of channels, bytes). Returns which found room."""
        ticks, groups, size = keys.shape
        before = self._table(slot)
        known, numbers = distinct(np.concatenate([before.keys.T, keys.reshape(-1, size).T], axis=1).T)
        own = _Tally(known, numbers[: len(before.keys)], before.counts)
        numbers = numbers[len(before.keys) :]
        others = {other: self._table(other) for other in range(self.paper.slots) if other != slot}
        sizes = [len(others[each].keys) if each != slot else own.size for each in range(self.paper.slots)]
        urgent = [each for each, table in others.items() if table.counts.max(initial=0) > COUNT_LIMIT]

        counted, start = [], 0
        while start < ticks:
            stop = min(start + PERIOD - self.clock, ticks)
            counted.append(own.add(numbers[start * groups : stop * groups], self.paper.capacity - sum(sizes)))
            sizes[slot], self.clock, start = own.size, (self.clock + stop - start) % PERIOD, stop
            if not self.clock and own.largest > COUNT_LIMIT:
                urgent.append(slot)
            while not self.clock and (urgent or sum(sizes) > self.paper.crowded):
                chosen = urgent.pop() if urgent else sizes.index(max(sizes))
                sizes[chosen] = own.halve() if chosen == slot else self._halve(chosen)
        self.records[slot] = own.table().records().tobytes()
        return np.concatenate([np.zeros(0, bool), *counted]).reshape(ticks, groups)

    def _table(self, slot: int) -> Table:
        return table_of(self.records[slot], self.paper.grid.record_size)

    def _halve(self, slot: int) -> int:
        keys, counts = self._table(slot)
        table = Table(keys, halved(counts))
        self.records[slot] = table.where(table.counts > 0).records().tobytes()
        return int(np.count_nonzero(table.counts))


def table_of(records: bytes, record_size: int) -> Table:
    return Table.from_records(np.frombuffer(records, np.uint8).reshape(-1, record_size))


class _Tally:
    """One slot's counts while it is being taught.

    `keys` has, sorted, every key that the slot holds or is about to be taught. `held` has the indices in `keys` of
    those that it holds already, and `counts` has their counts.
    """

    def __init__(self, keys: np.ndarray, held: np.ndarray, counts: np.ndarray) -> None:
        self.size, self.largest = len(held), counts.max(initial=0)
        self._keys, self._held = keys, [held]
        self._counts = np.zeros(len(keys), np.int64)
        self._counts[held] = counts
        self._first_places = np.zeros(len(keys), np.int64)

    def add(self, numbers: np.ndarray, room: int) -> np.ndarray:
        counts, new = self._counts, numbers[self._counts[numbers] == 0]
        places = np.arange(len(new))
        self._first_places[new] = len(new)
        np.minimum.at(self._first_places, new, places)
        new = new[self._first_places[new] == places]
        admitted = new[:room]
        np.add.at(counts, numbers, 1)
        counts[new[room:]] = 0
        self._held.append(admitted)
        after = counts[numbers]
        self.size, self.largest = self.size + len(admitted), max(self.largest, after.max())
        return after > 0

    def halve(self) -> int:
        held = np.sort(np.concatenate(self._held))
        self._counts[held] = counts = halved(self._counts[held])
        self._held = [held[counts > 0]]
        self.size, self.largest = len(self._held[0]), counts.max()
        return self.size

    def table(self) -> Table:
        return Table(self._keys, self._counts).where(np.sort(np.concatenate(self._held)))
