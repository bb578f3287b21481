"""The scorer for machines: each class is a few modes over the levels of a cascade of octaves."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct

from tinymgm_codegen.model.arrays import Array, require
from tinymgm_codegen.model.bank import SCORE_SHIFT

BLOCK = 8  # A Walsh-Hadamard transform of this many samples gives their sum, and 7 bands for the top three octaves.
MOST_LOW_OCTAVES = 8
LEVEL_MAX = 255  # A level is a logarithm, in 16ths of an octave.
WEIGHT_SHIFT = 8  # Weights, distances and costs count 256ths of a variance.
GAP_SHIFT = 6  # Offsets and evidence count quarters of a variance.
MOST_GAP = 256  # A class's evidence is at most this far behind the best one's.
POINT = 64  # the evidence that is worth one point of confidence


class Modes(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind", tag="modes"):
    """Each tick is measured as levels, and matched with modes: Gaussians with diagonal covariance.

    A channel's levels are its mean, and the strengths of its 7 bands and of its `low_octaves` below them. A mode's
    distance is the sum of its weights times the squared differences from its middles; its cost adds its offset.
    """

    blocks: Annotated[int, Meta(ge=1, le=4096)]  # in a tick
    low_octaves: Annotated[int, Meta(ge=0, le=MOST_LOW_OCTAVES)]
    limit: Annotated[int, Meta(ge=MOST_GAP // POINT, le=LEVEL_MAX)]  # the level of the distance at which unknown begins
    owners: Array  # uint8 (modes,): each mode's class
    offsets: Array  # uint16 (modes,): a wide mode has a larger one, so that it does not take a narrow one's ticks
    middles: Array  # uint8 (modes, channels, levels)
    weights: Array  # likewise

    hop: ClassVar[int] = 1
    tick_bound: ClassVar[int] = LEVEL_MAX * POINT << SCORE_SHIFT
    counts_size: ClassVar[int] = 0

    @property
    def tick(self) -> int:
        return BLOCK * self.blocks

    @property
    def slots(self) -> int:
        return int(self.owners.max(initial=0)) + 1

    @property
    def columns(self) -> int:
        return self.slots + 1  # the classes, and the background

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        shape = self.owners.size, channels, BLOCK + self.low_octaves
        require(self.middles.shape == self.weights.shape == shape, "the modes have the wrong shape")
        require(self.owners.shape == self.offsets.shape == shape[:1], "the modes have the wrong shape")
        in_bytes = all(each.dtype == np.uint8 for each in (self.owners, self.middles, self.weights))
        require(in_bytes and self.offsets.dtype == np.uint16, "the modes have the wrong type")
        require(np.unique(self.owners).tolist() == list(range(classes)), "the modes and the classes do not match")

    def describe(self) -> str:
        return f"{len(self.owners)} mode{'s' * (len(self.owners) > 1)} over {3 + self.low_octaves} octaves"
