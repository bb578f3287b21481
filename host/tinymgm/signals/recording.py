"""One unbroken stretch of motion."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

AXES = ("x", "y", "z")


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly spaced samples. Unless `unit` is "raw", the first three channels are acceleration in milli-g."""

    samples: np.ndarray  # (n, channels); floats, but whole numbers that a caller passed are not copied
    rate_hz: float
    unit: Literal["mg", "raw"]
    channels: tuple[str, ...]
    label: str | None = None
    subject: str | None = None
    source: str = ""  # the path of the file, or other origin, to name in messages
    gravity: bool | None = None  # whether the acceleration includes gravity; None where that is not known
    notes: tuple[str, ...] = ()  # sentences for the user about what was inferred in reading, such as the unit
    start_s: float = 0.0  # when the recording starts, counted from the first sample of its file
    take: int | None = None  # The take's number within the file. Recordings that gaps cut from one take share it.
    held_out: bool = False  # whether it was in a test/ folder beside a train/ folder

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.samples, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def name(self) -> str:
        return self.source or "the recording"


def default_channels(count: int, unit: str) -> tuple[str, ...]:
    """Names for channels that have none: x, y, z (unless raw), channel4 and so on. They are matched by position."""
    axes = () if unit == "raw" else AXES[:count]
    return (*axes, *(f"channel{number + 1}" for number in range(len(axes), count)))
