"""The bank: many small Markov geographic models over streams of 2-bit symbols, as integer tables."""

from math import sqrt
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from tinymgm_codegen.model.arrays import Array, require
from tinymgm_codegen.model.cell_learning import CellLearning
from tinymgm_codegen.model.decider import MOTION_CAP, Motion
from tinymgm_codegen.model.path_learning import PathLearning
from tinymgm_codegen.model.statistics import Statistics

CELLS = 64
ENTRY_MAX = 15  # entries have 4 bits, so that a 32-bit word holds eight classes
SCORE_SHIFT = 4  # scores count sixteenths of an entry, so that thresholds can be finer than one entry
MAX_LAG = 14
MAX_VIEWS = 255
REST_TICKS = 16  # at rest, one tick in this many is still scored, so that a slow change of posture is noticed
# How many invariants there are, and how many earlier ticks are averaged to give them the direction of gravity.
INVARIANTS, PAST_TICKS = 6, 16

# What a source reads on each tick. "mean" and "detail" are those of one channel. "size" sums the magnitudes of the
# means of three channels from `channel` on, and "roughness" those of their details. "motion" is the tick's motion. An
# "invariant" is made from the first three channels, and `channel` is then the invariant's number.
SourceKind = Literal["mean", "detail", "size", "roughness", "motion", "invariant"]
ChangeTicks = Literal[0, 1, 2, 4, 8]
Cut = Annotated[int, Meta(ge=-(2**20), le=2**20)]
Index = Annotated[int, Meta(ge=0)]
Tap = tuple[Index, Annotated[int, Meta(ge=0, le=MAX_LAG)]]  # an index into Bank.streams, and a lag in ticks
View = tuple[Tap, Tap, Tap]


def jitter_scale(tick: int) -> int:
    """The factor, in 256ths, that turns a tick's summed details into its jitter. `tick` is the samples in a tick.

    With it, white noise has a third more jitter than motion, while a moving limb has much less jitter than motion.
    """
    return round(256 * 4 / 3 / sqrt((tick - 1) / 2)) if tick > 1 else 0


class Source(Struct, frozen=True, order=True, array_like=True):
    kind: SourceKind
    channel: Index = 0

    @property
    def has_history(self) -> bool:
        """Whether the history can keep this source's past levels. It can only keep levels that fit an int16."""
        return self.kind in ("mean", "size", "invariant")

    @property
    def is_vector(self) -> bool:
        return self.kind in ("size", "roughness")


class SymbolStream(Struct, frozen=True, order=True, array_like=True):
    """The symbols of a source's change over `change_ticks` ticks, or of its level if `change_ticks` is 0.

    Each tick's symbol is the number of `cuts` that lie under that tick's value.
    """

    source: Source
    change_ticks: ChangeTicks
    cuts: tuple[Cut, Cut, Cut]


class Rest(Struct, frozen=True, array_like=True):
    """When a bank rests. A tick is calm if its motion is under `motion`, and rest begins after `after` calm ticks."""

    motion: Motion = 0  # No tick's motion is under 0, so by default a bank never rests.
    after: Annotated[int, Meta(ge=1, le=255)] = 1


NO_REST = Rest()


class Bank(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind", tag="bank"):
    tick_shift: Annotated[int, Meta(ge=0, le=14)]
    streams: tuple[SymbolStream, ...]
    views: tuple[View, ...]
    tables: Array  # uint8 (views, cells, classes + 1); the last column is the background
    cell_learning: CellLearning | None = field(default=None, name="learning")
    # A span is taken for noise, and so is unknown, if its jitter per tick exceeds its motion per tick by over this.
    most_jitter: Motion = MOTION_CAP
    rest: Rest = NO_REST
    statistics: Statistics | None = None
    # How many modes a lone class has besides its first. Their columns follow the background's, and the class's score is
    # that of its best mode.
    other_modes: Annotated[int, Meta(ge=0, le=64)] = 0
    path_learning: PathLearning | None = field(default=None, name="lessons")  # for a bank that spots gestures

    def __post_init__(self) -> None:
        require(self.tables.ndim == 3, "the tables have the wrong shape")

    @property
    def tick(self) -> int:
        return 1 << self.tick_shift

    @property
    def classes(self) -> int:
        return self.tables.shape[2] - 1 - self.other_modes

    @property
    def learner(self) -> CellLearning | PathLearning | None:
        return self.cell_learning or self.path_learning

    @property
    def slots(self) -> int:
        return self.classes + (self.learner.spare if self.learner else 0)

    @property
    def columns(self) -> int:
        """The number of columns: one for each slot and each of `other_modes`, the background's and the jitter's."""
        return self.slots + self.other_modes + 2

    @property
    def has_invariants(self) -> bool:
        measured = self.statistics is not None and self.statistics.chosen[0].invariant
        return measured or any(stream.source.kind == "invariant" for stream in self.streams)

    @property
    def tick_bound(self) -> int:
        taught = self.cell_learning.tick_bound if self.cell_learning else 0
        statistics = self.statistics.tick_bound(ENTRY_MAX) if self.statistics else 0
        return len(self.views) * ENTRY_MAX + taught + statistics << SCORE_SHIFT

    @property
    def hop(self) -> int | None:
        return self.statistics.hop if self.statistics else None

    @property
    def counts_size(self) -> int:
        return self.slots * self.learner.slot_size if self.learner else 0

    @property
    def reciprocal(self) -> int:
        """1 / classes in 1024ths, with which a board averages over the classes without dividing."""
        return 1024 // self.classes

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        require(0 < len(self.views) <= MAX_VIEWS, "the bank has too few or too many views")
        columns = classes + 1 + self.other_modes
        require(self.tables.shape == (len(self.views), CELLS, columns), "the tables have the wrong shape")
        require(not self.other_modes or (classes == 1 and not self.learner), "only a lone, fixed class has modes")
        require(self.tables.dtype == np.uint8 and self.tables.max() <= ENTRY_MAX, "a table entry is too large")
        require(classes > 0, "the bank has no class")
        if self.cell_learning:
            self.cell_learning.check(classes, len(self.views), CELLS)
        if self.statistics:
            self.statistics.check(INVARIANTS if self.has_invariants else channels, columns, ENTRY_MAX)
            alike = all(each.invariant == self.has_invariants for each in self.statistics.chosen)
            require(alike, "a bank with invariants takes all its statistics of those")
        require(channels >= 3 or not self.has_invariants, "invariants need three channels")
        tapped = {stream for view in self.views for stream, _ in view}
        require(tapped == set(range(len(self.streams))), "the views and the streams do not match")
        for stream in self.streams:
            available = INVARIANTS if stream.source.kind == "invariant" else channels - 2 * stream.source.is_vector
            require(stream.source.channel < available, "a stream reads a channel that is not there")
            require(list(stream.cuts) == sorted(stream.cuts), "a stream's cuts are out of order")
            require(stream.source.has_history or not stream.change_ticks, "this kind of source has no derivative")

    def with_slots(self, slots: int) -> "Bank":
        assert self.learner
        learner = replace(self.learner, spare=slots - self.classes)
        return replace(self, path_learning=learner) if self.path_learning else replace(self, cell_learning=learner)

    def describe(self) -> str:
        statistics = f", and {len(self.statistics.chosen)} statistics" if self.statistics else ""
        # Views whose tables are all 0 mark a model of one class, normal behaviour, which scores by statistics alone.
        if not self.tables.any():
            return f"{self.other_modes + 1} normal state{'s' * bool(self.other_modes)}, known by statistics"
        return f"{len(self.views)} views of {len(self.streams)} streams{statistics}"
