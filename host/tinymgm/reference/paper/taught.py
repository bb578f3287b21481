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
        tables = [table_of(records, self.paper.grid.record_size) for records in self.records]
        held = len(tables[slot].keys)
        known, numbers = distinct(np.concatenate([tables[slot].keys.T, keys.reshape(-1, size).T], axis=1).T)
        tables[slot] = Table(known, np.bincount(numbers[:held], tables[slot].counts, len(known)).astype(np.int64))
        tallies, numbers = [_Tally(table) for table in tables], numbers[held:].reshape(ticks, groups)

        counted, start, changed = np.zeros((ticks, groups), bool), 0, {slot}
        while start < ticks:
            stop = min(start + PERIOD - self.clock, ticks)
            room = self.paper.capacity - sum(tally.size for tally in tallies)
            counted[start:stop] = tallies[slot].add(numbers[start:stop], room)
            self.clock, start = (self.clock + stop - start) % PERIOD, stop
            while not self.clock and (chosen := self._slot_to_halve(tallies)) is not None:
                tallies[chosen].halve()
                changed.add(chosen)
        for each in changed:
            self.records[each] = tables[each].where(tables[each].counts > 0).records().tobytes()
        return counted

    def _slot_to_halve(self, tallies: list["_Tally"]) -> int | None:
        sizes = [tally.size for tally in tallies]
        fullest = sizes.index(max(sizes)) if sum(sizes) > self.paper.crowded else None
        return next((slot for slot, tally in enumerate(tallies) if tally.largest > COUNT_LIMIT), fullest)


def table_of(records: bytes, record_size: int) -> Table:
    return Table.from_records(np.frombuffer(records, np.uint8).reshape(-1, record_size))


class _Tally:
    """Changes the counts of one slot's table in place. Keys that the slot does not hold yet have a count of 0."""

    def __init__(self, table: Table) -> None:
        self._counts, self._held = table.counts, [np.flatnonzero(table.counts)]
        self.size, self.largest = len(self._held[0]), table.counts.max(initial=0)

    def add(self, numbers: np.ndarray, room: int) -> np.ndarray:
        """Count the keys with these indices, of which the first `room` new ones find a place. Returns which count."""
        new = np.fromiter(dict.fromkeys(numbers[self._counts[numbers] == 0].tolist()), np.int64)
        np.add.at(self._counts, numbers, 1)
        self._counts[new[room:]] = 0
        self._held.append(new[:room])
        after = self._counts[numbers]
        self.size, self.largest = self.size + len(self._held[-1]), max(self.largest, after.max())
        return after > 0

    def halve(self) -> None:
        held = np.sort(np.concatenate(self._held))
        self._counts[held] = counts = halved(self._counts[held])
        self._held = [held[counts > 0]]
        self.size, self.largest = len(self._held[0]), counts.max()
