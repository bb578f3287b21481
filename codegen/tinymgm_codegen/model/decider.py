"""The settings of the ways to decide. Lengths of time are in ticks, and motions and thresholds are per tick."""

import struct
from typing import Annotated, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from tinymgm_codegen.model.arrays import require

UNKNOWN = -1
# Indices into the columns of evidence: the count of ticks, the motion, and the first of the scorer's own columns.
TICKS, MOTION, FIRST_COLUMN = range(3)
MOTION_CAP = 32_767
AS_TRAINED = 50  # the default sensitivity, and the confidence of a lead that only just reaches the trained threshold
LEAK_SHIFT = 3  # Spotting's sums of evidence leak: on every tick they lose 1 / 2^LEAK_SHIFT of their value.

Span = Annotated[int, Meta(ge=1, le=32_768)]
Motion = Annotated[int, Meta(ge=0, le=MOTION_CAP)]


class WaySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The settings of a way to decide. Its logic is in `tinymgm.reference.ways.<name>` and in mgm_<name>.h."""

    name: ClassVar[str]
    number: ClassVar[int]  # identifies this way to decide in the model's bytes and in mgm_ways.h
    layout: ClassVar[str]  # the struct module's format for the settings in the model's bytes
    counts_events: ClassVar[bool] = False  # whether each event is a repetition; if not, turns of the motion are counted
    # Whether it follows a bank's x, y and z from tick to tick. Such a way is taught paths, and the others are taught
    # counts of cells.
    follows_paths: ClassVar[bool] = False

    def packed(self) -> bytes:
        return struct.pack(self.layout, *astuple(self))

    def words(self, columns: int, slots: int) -> int:
        """The 32-bit words of RAM that the way needs for itself, given the number of columns and of slots."""
        return 2 * columns  # two copies of the total, from which a span's evidence is found by subtraction


class Windows(WaySettings, frozen=True, tag="windows"):
    """Decide every `hop` ticks, on the last two hops."""

    name, number, layout = "windows", 0, "<I"

    hop: Span
    # Two windows in a row change the label. To make it unknown takes this many more.
    patience: Annotated[int, Meta(ge=0, le=100)] = 0

    def packed(self) -> bytes:
        return struct.pack(self.layout, self.patience) if self.patience else b""  # The hop is in the header instead.

    @property
    def longest(self) -> int:
        return 2 * self.hop


class Bursts(WaySettings, frozen=True, tag="bursts"):
    """Decide once on each burst: ticks whose motion is at least `motion`, ended by `gap` calmer ticks in a row."""

    name, number, layout = "bursts", 1, "<4H"

    motion: Motion
    gap: Span
    shortest: Span
    longest: Span


class Spotting(WaySettings, frozen=True, tag="spotting"):
    """Give an event `wait` ticks after the best lead peaks. No other peak begins for `quiet` ticks after a sure one."""

    name, number, layout = "spotting", 2, "<2H"
    counts_events = follows_paths = True

    wait: Annotated[int, Meta(ge=1, le=32_767)]
    quiet: Annotated[int, Meta(ge=1, le=32_767)]

    def words(self, columns: int, slots: int) -> int:
        return 2 + slots  # one each for the lead's latest peak, its highest peak, and each slot's summed lead

    @property
    def longest(self) -> int:
        """The span, in ticks, to allow for in overflow checks. A leaking sum holds at most this many ticks' worth."""
        return 1 << LEAK_SHIFT


class Decider(Struct, frozen=True, forbid_unknown_fields=True):
    """A way to decide, and its thresholds.

    The answer is unknown if the background, with its bias, outscores the best class, or if the motion is outside that
    class's range.
    """

    way: Windows | Bursts | Spotting
    motion_ranges: tuple[tuple[Motion, Motion], ...]  # for each slot, the least and the most motion per tick
    background_bias: Annotated[int, Meta(ge=-(2**29), le=2**29)] = 0
    # A new label is taken at once if its score per tick beats every other, the background's too, by this much.
    # Otherwise the change of label waits for a second window.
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
    """The right shift, in bits, that makes a motion summed over `channels` about as large as one summed over three."""
    return max(channels.bit_length() - 2, 0)
