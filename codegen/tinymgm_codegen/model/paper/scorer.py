"""The published method, DDE-MGM: a grid over delayed derivatives, and each class's counts of moves between cells.

A state is `dimension` derivatives, `delay` samples apart, and lies in one cell of the grid. A transition is the move
from one sample's cell to the next one's. docs/paper.md has the equations.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from tinymgm_codegen.limits import MAX_CLASSES, MAX_MODEL_BYTES
from tinymgm_codegen.model.arrays import Array, require
from tinymgm_codegen.model.paper.logs import LOG_SHIFT, LOGS, POWERS, SHARE_SHIFT, log
from tinymgm_codegen.model.paper.transitions import (
    CELLS,
    COUNT_BYTES,
    COUNT_LIMIT,
    COUNT_MAX,
    GROUP,
    PERIOD,
    SLOT,
    TAUGHT_HEADER,
    Table,
    check_records,
    read_taught,
)

MAX_DELAY = 256
MAX_DIMENSION = 16
MAX_TAU = 256
MAX_BINS = 120  # the most cells on either side of zero, so that a cell's coordinate fits a byte
MAX_RADIUS = 8
MAX_WIDTH = 512  # the most coordinates that a state may have: `dimension` for each of its channels
# A record holds one transition and its count. These limits on records and summed counts keep `normalisers` in 32 bits.
MAX_TRAINED_RECORDS = 2**21
MAX_TAUGHT_RECORDS = 2**20
SUM_MAX = 2**31

ORIGIN = 128  # the coordinate of the cell in which a derivative of zero lies
# A transition's probability counts as at least 0.001, and a geographic sum (see `Paper`) as at least 0.000001. The
# constants are -64 * log2 of those floors. They are added to the logs in a score, so that it is never negative.
TRANSITION_FLOOR = round(np.log2(1e3) * 2**LOG_SHIFT)
GEOGRAPHIC_FLOOR = round(np.log2(1e6) * 2**LOG_SHIFT)

Delay = Annotated[int, Meta(ge=1, le=MAX_DELAY)]
Dimension = Annotated[int, Meta(ge=1, le=MAX_DIMENSION)]
Slots = Annotated[int, Meta(ge=1, le=MAX_CLASSES)]
# A multiplier and a shift that turn a channel's derivative into cells. Each cell is 2^shift / multiplier wide.
Scale = tuple[Annotated[int, Meta(ge=1, le=2**14)], Annotated[int, Meta(ge=1, le=30)]]


class Grid(Struct, frozen=True, forbid_unknown_fields=True):
    """How samples become cells. A group is the channels that share a state: all of them if `joint`, else each alone."""

    delay: Delay
    dimension: Dimension
    tau: Annotated[int, Meta(ge=1, le=MAX_TAU)]
    bins: Annotated[int, Meta(ge=1, le=MAX_BINS)]
    joint: bool
    scales: Annotated[tuple[Scale, ...], Meta(min_length=1)]

    @property
    def groups(self) -> int:
        return 1 if self.joint else len(self.scales)

    @property
    def width(self) -> int:
        """How many coordinates a cell has: `dimension` for each channel of its group."""
        return self.dimension * len(self.scales) // self.groups

    @property
    def depth(self) -> int:
        """How many derivatives one transition spans."""
        return (self.dimension - 1) * self.delay + 2

    @property
    def reach(self) -> int:
        """How many samples come before the one that completes the first transition."""
        return self.tau + self.depth - 1

    @property
    def record_size(self) -> int:
        return CELLS + 2 * self.width + COUNT_BYTES


class Paper(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind", tag="paper"):
    """The published method's scorer.

    Its columns are each slot's summed logs of transition probabilities, and then each slot's geographic sum in each
    group. A geographic sum adds up how likely the class is to be in each cell that the stream visits.
    """

    grid: Grid
    radius: Annotated[int, Meta(ge=0, le=MAX_RADIUS)]
    slot_count: Slots
    trained: Array  # uint8: a record for each trained transition, with its count. A board keeps these in flash.
    # How many taught records fit in RAM, for all slots together.
    capacity: Annotated[int, Meta(ge=1, le=MAX_TAUGHT_RECORDS)]
    pools: bool = False  # whether neighbouring transitions share one record, to take less room
    grows: bool = False  # whether `with_slots` raises `capacity` in proportion to the slots

    tick: ClassVar[int] = 1
    hop: ClassVar[None] = None

    @property
    def slots(self) -> int:
        return self.slot_count

    @property
    def columns(self) -> int:
        return self.slots * (1 + self.grid.groups)

    @property
    def tick_bound(self) -> int:
        """The most that one tick adds to a column or, on average, to a score.

        A score also holds the log2 of each group's geographic sum, which adds at most 37 to it, once for a whole span.
        Allowing 1 a tick (2**LOG_SHIFT in a score's units) covers that, as only far longer spans could overflow.
        """
        return max(self.grid.groups * (TRANSITION_FLOOR + 1 + 2**LOG_SHIFT), 2**SHARE_SHIFT)

    @property
    def counts_size(self) -> int:
        return (TAUGHT_HEADER.size + self.capacity * self.grid.record_size + 3) // 4 * 4

    @property
    def crowded(self) -> int:
        """The number of taught records above which counts are halved, to leave room for new transitions."""
        return self.capacity - min(self.capacity // 8 + 1, PERIOD * self.grid.groups)

    def normalisers(self) -> np.ndarray:
        """For each group and slot, the sum of `weight` over its trained cells. A weight / that sum is a probability."""
        keys, visits = Table.from_records(self.trained).cells()
        totals = np.zeros((self.grid.groups, self.slots), np.int64)
        np.add.at(totals, (keys[:, GROUP], keys[:, SLOT]), weight(visits))
        return totals

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        grid, trained = self.grid, self.trained
        require(len(grid.scales) == channels and grid.width <= MAX_WIDTH, "the grid does not suit the channels")
        require(trained.dtype == np.uint8 and trained.shape[1:] == (grid.record_size,), "the table has the wrong shape")
        require(len(trained) <= MAX_TRAINED_RECORDS, "the table is too large")
        check_records(trained, classes, grid.groups, COUNT_MAX)
        require(Table.from_records(trained).counts.sum() <= SUM_MAX, "the counts are too large")
        held, clock = TAUGHT_HEADER.unpack_from(counts)
        require(held <= self.capacity and clock < PERIOD, "the taught counts have an impossible header")
        records, _ = read_taught(counts, grid.record_size)
        check_records(records, self.slots, grid.groups, COUNT_LIMIT + clock)
        unused = np.frombuffer(counts, np.uint8)[TAUGHT_HEADER.size + records.size :]
        require(not unused.max(initial=0), "the taught counts run past their end")

    def with_slots(self, slots: int) -> "Paper":
        capacity = max(min(self.capacity * slots // self.slots, most_taught(self.grid)), self.capacity)
        return replace(self, slot_count=slots, capacity=capacity if self.grows else self.capacity)

    def describe(self) -> str:
        grid = self.grid
        return (
            f"s = {grid.delay}, d = {grid.dimension}, tau = {grid.tau}, {grid.bins} bins, radius {self.radius}, "
            f"channels {'joint' if grid.joint else 'separate'}; "
            f"{len(self.trained)} {'pooled ' * self.pools}transitions, and room for {self.capacity} taught ones"
        )

    def c_values(self) -> dict[str, Any]:
        """The values for the C template. Records are sorted by cell and then slot, so one search finds every class."""
        width, (keys, counts) = self.grid.width, Table.from_records(self.trained)
        by_cell = np.column_stack([keys[:, GROUP : CELLS + width], keys[:, SLOT], keys[:, CELLS + width :]])
        order = np.lexsort(by_cell.T[::-1])
        cells, starts = np.unique(by_cell[order, : width + 2], axis=0, return_index=True)
        fields = cells[:, 1:-1], cells[:, -1], np.add.reduceat(counts[order], starts), starts
        return {
            "cells": list(zip(*(field.tolist() for field in fields), strict=True)),
            "moves": list(zip(keys[order, CELLS + width :].tolist(), counts[order].tolist(), strict=True)),
            "group_starts": np.searchsorted(cells[:, 0], np.arange(self.grid.groups + 1)).tolist(),
            "normalisers": self.normalisers().tolist(),
            "constants": {
                "PERIOD": PERIOD,
                "COUNT_LIMIT": COUNT_LIMIT,
                "LOG_SHIFT": LOG_SHIFT,
                "SHARE_SHIFT": SHARE_SHIFT,
                "TRANSITION_FLOOR": TRANSITION_FLOOR,
                "GEOGRAPHIC_FLOOR": GEOGRAPHIC_FLOOR,
            },
            "logs": LOGS.tolist(),
            "powers": POWERS.tolist(),
        }

    def memory(self, channels: int) -> tuple[int, int]:
        grid, sums = self.grid, self.slots * self.grid.groups
        code = 4340 if grid.groups > 1 else 4240 if grid.width > 1 else 3800
        data = 4 * (channels + grid.groups + sums) + table_flash(Table.from_records(self.trained))
        stack = 172 if grid.groups > 1 else 126
        ram = stack + channels * (2 * grid.tau + grid.depth) + grid.record_size + 12 * self.slots + 4 * sums
        return code + 200 * self.pools + data, ram


def scale_for(cell: float) -> tuple[int, int]:
    """The `Scale` for cells that are `cell` wide. The width is clamped from 1 to 2^16, as samples have 16 bits."""
    cell = min(max(cell, 1), 2**16)
    shift = 14 + int(np.log2(cell))
    return round(2**shift / cell), shift


def weight(visits: np.ndarray) -> np.ndarray:
    """The weight of each cell, log(visits + 1). A class's probability of being in a cell is in proportion to it."""
    return log(np.minimum(visits, SUM_MAX) + 1)


def most_taught(grid: Grid) -> int:
    """The most taught records that a model with this grid may have room for."""
    return min(MAX_TAUGHT_RECORDS, MAX_MODEL_BYTES // 8 // grid.record_size)


def table_flash(table: Table) -> int:
    """The bytes of flash that the table takes as two C arrays, of cells and of moves, each with one extra element."""
    width = (table.keys.shape[1] - CELLS) // 2
    cell, move = (width + 12) // 4 * 4, (width + 3) // 2 * 2
    return (len(table.cells().keys) + 1) * cell + (len(table.keys) + 1) * move
