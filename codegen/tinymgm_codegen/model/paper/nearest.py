"""A scorer that keeps the transitions that it learns, and matches new ones to the nearest. It runs on the host only."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from tinymgm_codegen.limits import MAX_WINDOW_SAMPLES
from tinymgm_codegen.model.arrays import Array, require
from tinymgm_codegen.model.paper.scorer import MAX_WIDTH, Delay, Dimension, Slots

MAX_SLIDE = 256
MAX_WEIGHT = 100
MAX_CAPACITY = 4096
FARTHEST = 2**15  # A transition adds this to a score, less DISTANCE_UNIT times its distance from the nearest match.
DISTANCE_UNIT = 2**7

Weight = Annotated[float, Meta(ge=0, le=MAX_WEIGHT)]


class Nearest(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="kind", tag="nearest"):
    """A scorer that rates each transition by its distance from the nearest one that a class has learned.

    A state is `dimension` samples, `delay` apart, and a transition joins two states `slide` samples apart. A trained
    transition is kept as a row of int16: its slot, the state that it leaves, and the one that it enters.
    """

    delay: Delay
    dimension: Dimension
    slide: Annotated[int, Meta(ge=1, le=MAX_SLIDE)]
    alpha: Weight
    beta: Weight
    # Samples are measured from a baseline, which is the stream's first sample. A new baseline is taken every `restart`
    # samples (once a window, in a model of windows), or never if `restart` is 0.
    restart: Annotated[int, Meta(ge=0, le=MAX_WINDOW_SAMPLES)]
    slot_count: Slots
    trained: Array
    capacity: Annotated[int, Meta(ge=1, le=MAX_CAPACITY)]  # Each slot keeps this many of its latest taught rows.

    tick: ClassVar[int] = 1
    hop: ClassVar[None] = None
    tick_bound: ClassVar[int] = FARTHEST + 1

    @property
    def slots(self) -> int:
        return self.slot_count

    @property
    def columns(self) -> int:
        """The number of columns of evidence: one for each slot, and one for the background.

        The background scores as a perfect match does, so its bias sets how distant a match may be and still count.
        """
        return self.slots + 1

    @property
    def reach(self) -> int:
        """How many samples come before the one that completes the first transition."""
        return (self.dimension - 1) * self.delay + self.slide

    @property
    def stride(self) -> int:
        """The samples from one transition's start to the next one's.

        Transitions overlap by half, so that it matters little when a recording began.
        """
        return (self.slide + 1) // 2

    @property
    def counts_size(self) -> int:
        """The size in bytes of what is taught: `capacity` rows for each slot, oldest first.

        A taught row starts not with its slot, but with 1 if it is in use and 0 if not.
        """
        return self.slots * self.capacity * self.trained.itemsize * self.trained.shape[-1] if self.trained.ndim else 0

    def check(self, channels: int, classes: int, counts: bytes) -> None:
        width, trained = channels * self.dimension, self.trained
        require(width <= MAX_WIDTH, "the states are too wide")
        require(trained.dtype == np.int16 and trained.shape[1:] == (1 + 2 * width,), "the table has the wrong shape")
        require(((trained[:, 0] >= 0) & (trained[:, 0] < classes)).all(), "a transition belongs to no class")

    def with_slots(self, slots: int) -> "Nearest":
        return replace(self, slot_count=slots)

    def describe(self) -> str:
        return (
            f"s = {self.delay}, d = {self.dimension}, nearest of {len(self.trained)} transitions, "
            f"slide {self.slide}, alpha {self.alpha:g}, beta {self.beta:g}; for the host only"
        )

    def memory(self, channels: int) -> tuple[int, int]:
        return self.trained.nbytes, 0
