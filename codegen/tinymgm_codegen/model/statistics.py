"""A bank's statistics and their tables. These are looked up once for each window, rather than on every tick."""

from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta, Struct

from tinymgm_codegen.model.arrays import Array, require

BINS = 8
MAX_STATISTICS = 255
VALUE_MAX = 65_535  # every statistic is scaled to fit 16 bits

Measure = Literal["mean", "change", "detail", "least", "most", "range"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
Cut = Annotated[int, Meta(ge=0, le=VALUE_MAX)]


class Statistic(Struct, frozen=True, array_like=True):
    """One measure of one channel over a window. Its bin is the number of cuts under its value."""

    measure: Measure
    channel: Annotated[int, Meta(ge=0)]
    cuts: Annotated[tuple[Cut, ...], Meta(min_length=BINS - 1, max_length=BINS - 1)]
    invariant: bool = False  # whether an invariant is measured instead of a channel; `channel` is then its number


class Statistics(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """A table for each statistic. Each adds the row of the statistic's bin, times 2 * `weight`, to a window's evidence.

    A window has 2 * `hop` ticks, so if `weight` equals `hop`, an entry counts as much as one read on every tick.
    """

    hop: Annotated[int, Meta(ge=1, le=32_768)]  # half a window, in ticks; it must equal the hop of the model's windows
    chosen: tuple[Statistic, ...]
    tables: Array  # uint8 (chosen, bins, classes + 1); the last column is the background
    weight: Annotated[int, Meta(ge=1, le=65_535)]

    def columns_for(self, slots: int) -> Array:
        """The tables with a column added for each spare slot, which holds the average of the classes' entries."""
        classes = self.tables.shape[2] - 1
        average = (self.tables[:, :, :classes].sum(axis=2, keepdims=True) + classes // 2) // classes
        return np.concatenate([self.tables, average.repeat(slots - classes, axis=2).astype(np.uint8)], axis=2)

    def tick_bound(self, entry_max: int) -> int:
        """The most that the statistics add to a column, averaged over the ticks of a hop."""
        return -(-len(self.chosen) * entry_max * self.weight // self.hop)

    def check(self, channels: int, columns: int, entry_max: int) -> None:
        require(0 < len(self.chosen) <= MAX_STATISTICS, "the bank has too few or too many statistics")
        require(all(each.channel < channels for each in self.chosen), "a statistic reads a channel that is not there")
        require(self.tables.shape == (len(self.chosen), BINS, columns), "the statistics have the wrong shape")
        require(self.tables.dtype == np.uint8 and self.tables.max() <= entry_max, "a table entry is too large")
        require(all(list(each.cuts) == sorted(each.cuts) for each in self.chosen), "some cuts are out of order")


def mean_shift(hop: int) -> int:
    """The right shift, in bits, that is applied to each tick's mean so that their sum over `hop` ticks fits 16 bits."""
    return (hop - 1).bit_length()
