"""The settings of the repetition counter, firmware/scorer/mgm_counter.h."""

from typing import Annotated

from msgspec import Meta, Struct

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_RATE_HZ, MIN_COUNTER_RATE_HZ

COUNTER_CHANNELS = 3
TICK_SECONDS = 0.12
MAX_TICK_SAMPLES = round(MAX_RATE_HZ * TICK_SECONDS)
FULL_WEIGHT = 128
STEADY_WINDOWS = 4


class Counter(Struct, frozen=True, forbid_unknown_fields=True):
    tick_samples: Annotated[int, Meta(ge=1, le=MAX_TICK_SAMPLES)]  # summed into one of the counter's own ticks
    # The counter ignores a smoothed change in the samples up to this size, in their own unit.
    dead_band: Annotated[int, Meta(ge=0, le=32_767)] = 12
    # Repetitions are credited to a class only once decisions with a label outnumber unknown ones by this many. If it
    # is 0, every repetition adds to the overall count, and no class has a count of its own.
    steady: Annotated[int, Meta(ge=0, le=40)] = 0

    @property
    def arguments(self) -> tuple[int, int, int]:
        """What mgm_counter_push takes after the sample: tick_samples, shift and dead_band."""
        # The shift brings a tick's sum of samples under 8 times their mean, so that the counter's 32 bits suffice.
        shift = max(self.tick_samples.bit_length() - 3, 0)
        return self.tick_samples, shift, self.dead_band * FULL_WEIGHT * self.tick_samples >> shift


def counter_for(rate_hz: float, windows: bool = True) -> Counter:
    if not MIN_COUNTER_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(
            f"cannot count repetitions at {rate_hz:g} Hz; record at {MIN_COUNTER_RATE_HZ} to {MAX_RATE_HZ} Hz"
        )
    return Counter(round(rate_hz * TICK_SECONDS), steady=STEADY_WINDOWS if windows else 1)
