"""What a learnable bank adds to the fixed one: the means to weigh its wearer's counts against the factory's."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from tinymgm_codegen.model.arrays import Array, require

LOG_STEPS = 8  # logs count eighths of a bit
LOGS = np.rint(LOG_STEPS * np.log2(np.maximum(np.arange(256), 1))).astype(np.int64)
MOST_SURPRISE = 10 * LOG_STEPS
EVEN_ODDS = 8 * LOG_STEPS  # where in `gains` the wearer visits a cell as often as the factory did
GAINS = EVEN_ODDS + int(LOGS[-1]) + MOST_SURPRISE + 1
SLOT_HEADER = 4  # a slot's counts start with its ticks, as a little-endian uint16, and two unused bytes

Entries = Annotated[int, Meta(ge=-30_000, le=30_000)]


class Learning(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """A taught class's table stays as a fixed offset, and gains log(mixed share / factory share) of each cell."""

    spare: Annotated[int, Meta(ge=0, le=255)]
    # uint8 (classes + 1, views, cells): -log of the factory's share of each cell, in the first views.
    # Spare slots use the last row, the average class.
    surprises: Array
    gains: Array  # uint8, by EVEN_ODDS + log(wearer's share / factory's share)
    untaught: Entries  # per tick, for classes without counts: the gain of a wearer who moves as the factory did
    newcomer: Entries  # per tick, for a taught spare slot, on top of the average class's entries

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
