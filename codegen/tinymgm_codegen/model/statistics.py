"""Tables over a window's own statistics, which a bank reads once for each decision."""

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
    invariant: bool = False  # If so, `channel` is the number of an invariant.


class Statistics(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """A window's evidence gains one row of each table, times `weight` for each of its two hops.

    So with a weight equal to `hop`, an entry counts as much as a view's entry that is read on every tick.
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
    """Means are shifted down this far before they are summed, so that a hop's sum fits 16 bits."""
    return (hop - 1).bit_length()
