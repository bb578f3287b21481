"""What a model expects as input."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tinymgm_codegen.limits import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ

Unit = Literal["g", "mg", "m/s2", "raw"]


class Signal(Struct, frozen=True, forbid_unknown_fields=True):
    """A model's input: int16 samples, whose first three channels are x, y and z in milli-g unless `unit` is "raw"."""

    rate_hz: Annotated[float, Meta(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)]
    unit: Unit  # the unit in which Python callers give plain arrays of samples
    channels: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_CHANNELS)]
    # For each channel, the factor that turns a recording's value into the scorer's integer; 1 for channels in milli-g.
    scales: tuple[Annotated[float, Meta(ge=1e-30, le=1e30)], ...]
    gravity: bool | None = None  # whether the training data included gravity; None where that cannot be told
    peak: Annotated[int, Meta(ge=0, le=32768)] = 0  # the largest magnitude in training's first three channels
    # Directions of gravity seen in training, as (x, y, z) in milli-g. Input far from all may have its axes swapped.
    postures: tuple[tuple[int, int, int], ...] = ()

    def __post_init__(self) -> None:
        if len(self.scales) != len(self.channels):
            raise ValueError("each channel needs one scale")

    @property
    def spatial(self) -> bool:
        """Whether the channels, taken three at a time, are x, y and z along the device's axes."""
        return self.unit != "raw" and len(self.channels) >= 3

    @property
    def motion_channels(self) -> int:
        """How many channels, counting from the first, a tick's motion is summed over."""
        return 3 if self.spatial else len(self.channels)
