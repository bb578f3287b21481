"""The settings of the ways to decide. Lengths of time are in ticks, and motions and thresholds are per tick."""

import struct
from typing import Annotated, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from tinymgm_codegen.model.arrays import require

UNKNOWN = -1
# Places in a row of evidence: the count of ticks and the motion come first, and then the scorer's columns.
TICKS, MOTION, FIRST_COLUMN = range(3)
MOTION_CAP = 32_767
AS_TRAINED = 50  # the default sensitivity, and the confidence of a class that only just beats the background
LEAK_SHIFT = 3  # a spotting model's sums lose an eighth on every tick

Span = Annotated[int, Meta(ge=1, le=32_768)]
Motion = Annotated[int, Meta(ge=0, le=MOTION_CAP)]


class WaySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a way to decide, whose logic is in `tinymgm.reference.ways.NAME` and in mgm_NAME.h."""

    name: ClassVar[str]
    number: ClassVar[int]  # stands for the way in the model's bytes and in mgm_ways.h
    layout: ClassVar[str]  # the struct module's format for the settings in the model's bytes

    def packed(self) -> bytes:
        return struct.pack(self.layout, *astuple(self))

    def words(self, columns: int, slots: int) -> int:
        """The 32-bit words of RAM that the way needs for itself, given the number of columns and of slots."""
        return 2 * columns  # two copies of the total, from which a span's evidence is found by subtraction


class Windows(WaySettings, frozen=True, tag="windows"):
    """Decide every `hop` ticks, on the last two hops."""

    name, number, layout = "windows", 0, ""

    hop: Span

    def packed(self) -> bytes:
        return b""  # the hop is in the header, as every tick needs it

    @property
    def longest(self) -> int:
        return 2 * self.hop


class Bursts(WaySettings, frozen=True, tag="gestures"):  # The tag is its name in model files.
    """Decide on each burst of ticks with at least `motion`, once `gap` calmer ones have ended it."""

    name, number, layout = "bursts", 1, "<4H"

    motion: Motion
    gap: Span
    shortest: Span
    longest: Span


class Spotting(WaySettings, frozen=True, tag="spotting"):
    """Give an event when the best lead has peaked `wait` ticks ago, and then none for at least `quiet` ticks."""

    name, number, layout = "spotting", 2, "<2H"

    wait: Span
    quiet: Span

    def words(self, columns: int, slots: int) -> int:
        return 2 + slots  # the latest peak in the lead, the highest peak, and each slot's lead summed over time

    @property
    def longest(self) -> int:
        """The longest span, in effect: spotting's leaky sums never exceed a plain sum of this many ticks."""
        return 1 << LEAK_SHIFT


class Decider(Struct, frozen=True, forbid_unknown_fields=True):
    """A way to decide, and its thresholds.

    The answer is unknown if the background, with its bias, outscores the best class, or if the motion is outside that
    class's range.
    """

    spans: Windows | Bursts | Spotting
    motion_ranges: tuple[tuple[Motion, Motion], ...]  # for each slot, the least and the most motion per tick
    background_bias: Annotated[int, Meta(ge=-(2**29), le=2**29)] = 0
    # Without this lead over the next class and the background, a change of label waits for a second window.
    sure_margin: Annotated[int, Meta(ge=0, le=2**29)] = 0
    # The lead over the background that is worth one point of confidence. With 0, the model's temperature sets it.
    confidence_step: Annotated[int, Meta(ge=0, le=2**29)] = 0

    def with_slots(self, slots: int) -> "Decider":
        """A copy with that many slots. New slots accept any motion, as their classes are yet to be taught."""
        return replace(self, motion_ranges=(self.motion_ranges + ((0, MOTION_CAP),) * slots)[:slots])

    def check(self, slots: int, tick_bound: int) -> None:
        require(len(self.motion_ranges) == slots, "each slot needs a range of motion")
        largest = max(abs(self.background_bias), self.sure_margin, AS_TRAINED * self.confidence_step)
        require(largest <= tick_bound, "a threshold is larger than any score")


def motion_shift(channels: int) -> int:
    """How far the summed change of that many channels is shifted down, to be about as large as that of three."""
    return max(channels.bit_length() - 2, 0)
