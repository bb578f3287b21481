"""The user's options for reading: what a file may not say itself, such as its rate and unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from tinymgm.signals.arrays import check_rate, check_unit
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_CHANNELS
from tinymgm_codegen.model.signal import Signal

Channels = int | str | Sequence[str] | None


@dataclass(frozen=True)
class Options:
    rate_hz: float | None = None
    unit: str | None = None
    channels: int | tuple[str, ...] | None = None
    axes: np.ndarray | None = None  # the matrix for --axes: `sample @ axes` turns the file's x, y, z into the board's
    expected: tuple[str, ...] = ()  # the channels of the model that will score the recordings
    counts_per_g: float | None = None
    # Whether to add gravity to the acceleration, where an app saved them separately. False for a model that was
    # trained without gravity.
    adds_gravity: bool = True
    needs_labels: bool = False
    label_column: str | None = None
    nothing_between: bool = False  # whether nothing happens in rows without a label, rather than something unknown


def parse_options(
    rate_hz: float | None = None,
    unit: str | None = None,
    channels: Channels = None,
    axes: str | None = None,
    signal: Signal | None = None,
    counts_per_g: float | None = None,
    label_column: int | str | None = None,
    unlabelled: str | None = None,
) -> Options:
    if unlabelled not in (None, "unknown", "nothing"):
        raise InputError(f"--unlabelled must be unknown or nothing, not {unlabelled!r}")
    if not isinstance(label_column, int | str | None):
        raise InputError(f"--label-column takes a column's name, or its number from 1, not {label_column!r}")
    if counts_per_g is not None and not (isinstance(counts_per_g, Real) and 1e-6 < float(counts_per_g) < 1e12):
        raise InputError(f"--counts-per-g must be a positive number, such as 16384, not {counts_per_g!r}")
    if counts_per_g and (unit or (signal and signal.unit == "raw")):
        raise InputError("--counts-per-g takes the place of --unit, and is not for models of raw values; leave one out")
    if unit is None and signal and signal.unit == "raw":
        unit = "raw"
    if unit is not None:
        check_unit(unit)
    return Options(
        None if rate_hz is None else check_rate(rate_hz),
        unit,
        None if channels is None else _parse_channels(channels),
        None if axes is None else _parse_axes(axes),
        signal.channels if signal else (),
        counts_per_g,
        not signal or signal.gravity is not False,
        label_column=None if label_column is None else str(label_column),
        nothing_between=unlabelled == "nothing",
    )


def _parse_channels(channels: int | str | Sequence[str]) -> int | tuple[str, ...]:
    if isinstance(channels, str):
        channels = int(channels) if re.fullmatch(r"\d{1,9}", channels) else channels.rstrip(",").split(",")
    parsed = tuple(str(name).strip() for name in channels) if isinstance(channels, Sequence) else 0
    parsed = int(channels) if isinstance(channels, Integral) else parsed
    if not 1 <= (parsed if isinstance(parsed, int) else len(parsed)) <= MAX_CHANNELS:
        raise InputError(f"--channels takes from 1 to {MAX_CHANNELS} channels, as a count or as names")
    return parsed


def _parse_axes(axes: str) -> np.ndarray:
    parts = str(axes).lower().replace(" ", "").split(",")
    if sorted(re.sub(r"^[-+]", "", part) for part in parts) != ["x", "y", "z"]:
        raise InputError(f"--axes needs x, y and z once each, as in --axes=-y,x,z, not {axes}")
    matrix = np.zeros((3, 3))
    for target, part in enumerate(parts):
        matrix["xyz".index(part[-1]), target] = -1 if part[0] == "-" else 1
    return matrix
