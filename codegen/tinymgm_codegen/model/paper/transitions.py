"""Counts of transitions, which are moves from one cell of a grid to another, as kept in model files and a board's RAM.

A record is a key and a 16-bit count, low byte first. A key has a byte each for the slot, the group of channels,
the coordinates of the cell that is left, and those of the cell that is entered. Records are sorted by key.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinymgm_codegen.model.arrays import require

SLOT, GROUP, CELLS = range(3)  # the byte offsets in a key of its slot, its group and its first coordinate
COUNT_BYTES = 2
COUNT_MAX = 2**16 - 1
PERIOD = 256  # Each time this many ticks have been taught, the counts are halved if they are running out of room.
COUNT_LIMIT = COUNT_MAX - PERIOD  # a count above this is halved, as it could pass COUNT_MAX before the next check
MAX_INDEX_BYTES = 2**31
TAUGHT_HEADER = struct.Struct("<II")  # Before the taught records: their number, and the ticks taught this PERIOD.


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of `keys`, sorted, and each key's index among them.

    Each row is first packed into one integer, which is many times faster than `np.unique` on rows.
    """
    if not len(keys):
        return keys, np.zeros(0, np.int64)
    codes, size = np.zeros(len(keys), np.int64), 1
    for column in np.ascontiguousarray(keys.T):
        low = column.min()
        values = int(column.max() - low) + 1
        if size * values >= 2**63:
            ranked, codes = np.unique(codes, return_inverse=True)
            size = len(ranked)
        if values > 1:
            codes *= values
            codes += column - low
            size *= values
    ranked, numbers = np.unique(codes, return_inverse=True)
    rows = np.empty(len(ranked), np.int64)
    rows[numbers] = np.arange(len(keys))
    return keys[rows], numbers


def without_slots(keys: np.ndarray) -> np.ndarray:
    """A copy of the keys with every slot set to 0."""
    return keys * (np.arange(keys.shape[1]) != SLOT)


def halved(counts: np.ndarray) -> np.ndarray:
    """The counts halved. An odd count carries its remainder to the next, so that only half of the 1s become 0."""
    totals = counts.cumsum()
    return (totals >> 1) - (totals - counts >> 1)


class Table(NamedTuple):
    keys: np.ndarray  # uint8 (keys, bytes), sorted and distinct
    counts: np.ndarray  # int64: the count of each key

    @classmethod
    def tally(cls, keys: np.ndarray, counts: np.ndarray | None = None) -> "Table":
        """A table from keys in any order, which may repeat. Without `counts`, each key counts once."""
        found, numbers = distinct(keys)
        return cls(found, np.bincount(numbers, counts).astype(np.int64))

    @classmethod
    def sum(cls, tables: Sequence["Table"]) -> "Table":
        return cls.tally(*map(np.concatenate, zip(*tables, strict=True)))

    @classmethod
    def from_records(cls, records: np.ndarray) -> "Table":
        return cls(records[:, :-COUNT_BYTES], records[:, -2] | records[:, -1].astype(np.int64) << 8)

    def records(self) -> np.ndarray:
        return np.hstack([self.keys, self.counts.astype("<u2")[:, None].view(np.uint8)])

    def where(self, kept: np.ndarray | slice) -> "Table":
        return Table(self.keys[kept], self.counts[kept])

    def cells(self) -> "Table":
        """A table of how many transitions start from each cell. Its keys lack the cell that is entered."""
        cells = self.keys[:, : CELLS + (self.keys.shape[1] - CELLS) // 2]
        starts = np.flatnonzero(np.r_[len(cells) > 0, (cells[1:] != cells[:-1]).any(axis=1)])
        return Table(cells[starts], np.add.reduceat(self.counts, starts))

    def unsaturated(self) -> "Table":
        """A copy in which each slot's counts are halved until none is over COUNT_MAX. Counts of 0 are dropped."""
        counts = self.counts.copy()
        while counts.max(initial=0) > COUNT_MAX:
            rows = self.keys[:, SLOT] == self.keys[counts.argmax(), SLOT]
            counts[rows] = halved(counts[rows])
        return Table(self.keys, counts).where(counts > 0)


def check_records(records: np.ndarray, slots: int, groups: int, largest: int) -> None:
    keys, counts = Table.from_records(records)
    texts = np.ascontiguousarray(keys).view(f"S{keys.shape[1]}")
    require((texts[:-1] < texts[1:]).all(), "the transitions are out of order")
    require((keys[:, SLOT] < slots).all() and (keys[:, GROUP] < groups).all(), "a transition belongs to no class")
    require(((counts > 0) & (counts <= largest)).all(), "a transition has an impossible count")
    # The reference searches the records through an index, which must fit MAX_INDEX_BYTES. For each value of each byte
    # of a key, the index has one bit for every 1 in the binary counts. All groups get as much room as the fullest.
    fullest = np.bincount(keys[:, GROUP], np.bitwise_count(counts), 1).max()
    values = int(keys[:, CELLS:].max(initial=0)) - int(keys[:, CELLS:].min(initial=255))
    require(fullest * groups * values * keys.shape[1] <= 8 * MAX_INDEX_BYTES, "the transitions are too many to search")


def read_taught(counts: bytes, record_size: int) -> tuple[np.ndarray, int]:
    """The records in the taught counts, and the clock: how many ticks of the present PERIOD have been taught."""
    held, clock = TAUGHT_HEADER.unpack_from(counts)
    return np.frombuffer(counts, np.uint8, held * record_size, TAUGHT_HEADER.size).reshape(held, record_size), clock


def write_taught(records: Sequence[bytes], record_size: int, clock: int, size: int) -> bytes:
    used = sum(map(len, records))
    header = TAUGHT_HEADER.pack(used // record_size, clock)
    return b"".join([header, *records, bytes(size - len(header) - used)])
