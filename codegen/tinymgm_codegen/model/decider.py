"""The settings of the decide step. Spans count ticks; levels are per tick."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from tinymgm_codegen.model.arrays import require

UNKNOWN = -1
TICKS, MOTION, FIRST_COLUMN = range(3)  # the decide step's own columns of evidence come before the scorer's
MOTION_CAP = 32_767

Span = Annotated[int, Meta(ge=1, le=32_768)]
Motion = Annotated[int, Meta(ge=0, le=MOTION_CAP)]


class Windows(Struct, frozen=True, forbid_unknown_fields=True, tag="windows"):
    """Decide every `hop` ticks, on the last two hops."""

    hop: Span

    @property
    def longest(self) -> int:
        return 2 * self.hop


class Gestures(Struct, frozen=True, forbid_unknown_fields=True, tag="gestures"):
    """Decide on each burst of ticks with at least `motion`, once `gap` calmer ones have ended it."""

    motion: Motion
    gap: Span
    shortest: Span
    longest: Span


class Decider(Struct, frozen=True, forbid_unknown_fields=True):
    """The best class is unknown if the background, with its bias, outscores it, or if the motion is not its own."""

    spans: Windows | Gestures
    motion_ranges: tuple[tuple[Motion, Motion], ...]  # per slot
    background_bias: Annotated[int, Meta(ge=-(2**29), le=2**29)] = 0
    # Without this lead over the next class and the background, a change of label waits for a second window.
    sure_margin: Annotated[int, Meta(ge=0, le=2**29)] = 0

    def with_slots(self, slots: int) -> "Decider":
        """A class that is yet to be taught may move in any way."""
        return replace(self, motion_ranges=(self.motion_ranges + ((0, MOTION_CAP),) * slots)[:slots])

    def check(self, slots: int, tick_bound: int) -> None:
        require(len(self.motion_ranges) == slots, "each slot needs a range of motion")
        largest = max(abs(self.background_bias), self.sure_margin)
        require(largest <= tick_bound, "a threshold is larger than any score")


def motion_shift(channels: int) -> int:
    """Motion sums the change of that many channels, scaled down to about that of three."""
    return max(channels.bit_length() - 2, 0)
