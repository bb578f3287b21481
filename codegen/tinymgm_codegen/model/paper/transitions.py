"""Sparse counts of transitions, in the bytes that model files and a board's RAM share.

A record is a key and a 16-bit count, low byte first. A key has a byte each for the slot, the group of channels,
the coordinates of the cell that is left, and those of the cell that is entered. Records are sorted by key.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinymgm_codegen.model.arrays import require

SLOT, GROUP, CELLS = range(3)  # where a key's parts start
COUNT_BYTES = 2
COUNT_MAX = 2**16 - 1
PERIOD = 256  # after every so many taught ticks, the counts are checked and perhaps halved
COUNT_LIMIT = COUNT_MAX - PERIOD  # a count above this is halved, as it could pass COUNT_MAX before the next check
MAX_INDEX_BYTES = 2**31
TAUGHT_HEADER = struct.Struct("<II")  # records held, and taught ticks so far in this period


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` of rows of bytes, with its inverse. Packing them into integers makes it many times faster."""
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
    """The counts halved. An odd one hands its remainder to the next, so that only half of the counts of 1 vanish."""
    totals = counts.cumsum()
    return (totals >> 1) - (totals - counts >> 1)


class Table(NamedTuple):
    keys: np.ndarray  # uint8, a row each, sorted and distinct
    counts: np.ndarray  # int64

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
        """How often each cell was left."""
        cells = self.keys[:, : CELLS + (self.keys.shape[1] - CELLS) // 2]
        starts = np.flatnonzero(np.r_[len(cells) > 0, (cells[1:] != cells[:-1]).any(axis=1)])
        return Table(cells[starts], np.add.reduceat(self.counts, starts))

    def unsaturated(self) -> "Table":
        """Halve each slot until its counts fit their records."""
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
    # The reference's search index has a bit for every set bit of a count, for each value of each coordinate, and gives
    # each group as much room as the fullest. It must fit MAX_INDEX_BYTES.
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
