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
    source: str = ""  # for messages
    gravity: bool | None = None  # whether the acceleration holds it; None where that is not known
    notes: tuple[str, ...] = ()  # what was inferred
    start_s: float = 0.0  # since the first sample of its file
    take: int | None = None  # its number within the file. The parts of a take that gaps have cut share one.
    held_out: bool = False  # whether it was in a test/ folder beside a train/ folder

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.samples, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def name(self) -> str:
        return self.source or "the recording"


def default_channels(count: int, unit: str) -> tuple[str, ...]:
    """Names for channels that have none. They match any other name."""
    axes = () if unit == "raw" else AXES[:count]
    return (*axes, *(f"channel{number + 1}" for number in range(len(axes), count)))
