"""One unbroken stretch of motion."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

AXES = ("x", "y", "z")
LARGEST_VALUE = 32767  # A model's input has 16 bits.


class Mark(NamedTuple):
    """A labelled span of a recording, in seconds from that recording's first sample."""

    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly spaced samples. Unless `unit` is "raw", the first three channels are acceleration in milli-g."""

    samples: np.ndarray  # shaped (samples, channels); usually floats, but a caller's integers may be kept as they are
    rate_hz: float
    unit: Literal["mg", "raw"]
    channels: tuple[str, ...]
    label: str | None = None
    subject: str | None = None
    source: str = ""  # the path of the file, or other origin, to name in messages
    gravity: bool | None = None  # whether the acceleration includes gravity; None where that is not known
    notes: tuple[str, ...] = ()  # sentences for the user about what was inferred in reading, such as the unit
    start_s: float = 0.0  # when the recording starts, counted from the first sample of its file
    # The take's number within the file. If gaps in time split a take into several recordings, all have its number.
    take: int | None = None
    held_out: bool = False  # whether it was in a test/ folder beside a train/ folder
    # What happens in the recording, and when. Whatever is not marked is nothing. None if nobody has marked it.
    marks: tuple[Mark, ...] | None = None
    reviewed: bool = False  # whether it is a clip whose label the user gave in `review`
    day: str | None = None  # the date on which it begins, such as 2027-01-02, if its times show that

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.samples, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def name(self) -> str:
        return self.source or "the recording"


def default_channels(count: int, unit: str) -> tuple[str, ...]:
    """Names for unnamed channels: x, y, z, channel4 and so on, or channel1, channel2 and so on if `unit` is "raw".

    Channels with these names are matched to a model's channels by position.
    """
    axes = () if unit == "raw" else AXES[:count]
    return (*axes, *(f"channel{number + 1}" for number in range(len(axes), count)))
