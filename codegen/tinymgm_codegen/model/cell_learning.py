"""The extra tables of a learnable bank, with which it compares how often its wearer and training visit each cell."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from tinymgm_codegen.model.arrays import Array, require

LOG_STEPS = 8  # Logarithms here are to base 2, and in units of 1/8.
LOGS = np.rint(LOG_STEPS * np.log2(np.maximum(np.arange(256), 1))).astype(np.int64)
MOST_SURPRISE = 10 * LOG_STEPS
EVEN_ODDS = 8 * LOG_STEPS  # the index in `gains` for a cell that the wearer visits as often as training did
GAINS = EVEN_ODDS + int(LOGS[-1]) + MOST_SURPRISE + 1
# The bytes before a slot's counts: how many ticks it was taught, as a little-endian uint16, and two unused.
SLOT_HEADER = 4

Entries = Annotated[int, Meta(ge=-30_000, le=30_000)]


class CellLearning(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """The tables that score what a bank is taught. A cell's share is the fraction of a class's ticks that fall in it.

    A taught class keeps its trained entries, and each cell adds a gain to them. The gain grows with the log of the
    wearer's share of that cell over its share in training.
    """

    spare: Annotated[int, Meta(ge=0, le=255)]
    # uint8 (classes + 1, views, cells): minus the log of each cell's share in training. Only the bank's first views
    # learn. The last row is the average of the classes, and serves the spare slots.
    surprises: Array
    gains: Array  # uint8: a cell's gain, at the index EVEN_ODDS + log(wearer's share / share in training)
    # The gain per tick of a trained class that was never taught: as much as if its wearer moved just as in training.
    untaught: Entries
    newcomer: Entries  # A class taught in a spare slot gets this per tick, plus its gains and the classes' mean entry.

    def __post_init__(self) -> None:
        require(self.surprises.ndim == 3 and self.surprises.size, "the counts are misshapen")

    @property
    def views(self) -> int:
        return self.surprises.shape[1]

    @property
    def slot_size(self) -> int:
        return SLOT_HEADER + self.surprises[0].size

    @property
    def tick_bound(self) -> int:
        return self.views * int(self.gains.max()) + self.untaught + abs(self.newcomer)

    def check(self, classes: int, views: int, cells: int) -> None:
        surprises, gains = self.surprises, self.gains
        require(surprises.shape[::2] == (classes + 1, cells), "the counts are misshapen")
        require(0 < self.views <= views, "the counts are of too few or too many views")
        require(surprises.dtype == np.uint8 and surprises.max() <= MOST_SURPRISE, "a factory count is out of range")
        require(self.untaught > 0, "an empty slot could win")
        require(gains.dtype == np.uint8 and gains.shape == (GAINS,), "the log table is misshapen")
