"""The series that `mine` works on, at even steps, made from a file, a recording, a pandas object or an array."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tinymgm.reading import Recording, is_series, read_series
from tinymgm.reading.convert import as_recording
from tinymgm.reading.options import parse_options
from tinymgm.reading.places import find_files
from tinymgm.reading.reader import read_files
from tinymgm.signals.gravity import MG_PER_UNIT
from tinymgm.signals.names import meaning
from tinymgm.signals.recording import AXES
from tinymgm_codegen.errors import InputError

SLOWEST_MOTION_HZ = 5
LARGEST_VALUE = 1e100  # Larger values would overflow in the sums of their powers.


@dataclass(frozen=True, eq=False)
class Trace:
    values: np.ndarray  # float (steps, channels)
    channels: tuple[str, ...]
    stamps: np.ndarray  # one for each step: seconds if there is a rate, else dates or numbers
    rate_hz: float | None = None  # None unless the values are a sensor's samples
    unit: str = "raw"
    path: Path | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self) < 3:
            raise InputError(f"{self.name}: has {len(self)} values, and a state takes 3; give a longer series")
        if not np.abs(self.values).max() < LARGEST_VALUE:
            raise InputError(f"{self.name}: has a value past {LARGEST_VALUE:g}; mend it, or rescale the series")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return str(self.path or "the series")

    @property
    def is_motion(self) -> bool:
        return (self.rate_hz or 0) >= SLOWEST_MOTION_HZ and (self.unit == "mg" or len(self.channels) >= 3)

    @cached_property
    def main_index(self) -> int:
        """The index of the main channel: a table's first column of values, or the sensor's channel that moves most."""
        return int(self.values.std(axis=0).argmax()) if self.rate_hz else 0

    @cached_property
    def main(self) -> np.ndarray:
        return np.ascontiguousarray(self.values[:, self.main_index])

    def when(self, step: int) -> str:
        stamp = self.stamps[step]
        if isinstance(stamp, np.datetime64):
            return str(np.datetime_as_string(stamp, unit="auto"))
        if isinstance(stamp, str):
            return stamp
        return f"{stamp:.1f} s" if self.rate_hz else f"{stamp:.15g}"

    def lasting(self, steps: float) -> str:
        return f"{round(steps / self.rate_hz, 3):.4g} s" if self.rate_hz else f"{steps:.10g} steps"


def as_trace(data: Any, rate_hz: float | None = None, unit: str | None = None, **file_options: Any) -> Trace:
    if isinstance(data, str | os.PathLike):
        return _from_file(Path(data), rate_hz, unit, **file_options)
    if any(option is not None for option in file_options.values()):
        raise InputError("channels, axes, counts_per_g and label_column are for files; pass just the columns to mine")
    if isinstance(data, list | tuple) and data and all(isinstance(item, Recording) for item in data):
        return _joined(list(data))
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, Recording) or rate_hz is not None or unit not in (None, "raw"):
        return _joined([as_recording(data, rate_hz, unit or "raw")])
    return _from_steps(data)


def _from_file(
    path: Path, rate_hz: float | None, unit: str | None, channels: Any = None, **sensor_options: Any
) -> Trace:
    if rate_hz is None and unit in (None, "raw") and set(sensor_options.values()) <= {None} and is_series(path):
        series = read_series(path, channels)
        if not any(meaning(name).axis and meaning(name).unit in MG_PER_UNIT for name in series.names):
            return Trace(series.values, series.names, series.stamps, path=path, notes=series.notes)
        channels = channels or len(series.names)
    files = [replace(each, marks=None, label_doubt=None) for each in find_files([path])]
    recordings = read_files(files, parse_options(rate_hz, unit, channels, **sensor_options))
    return _joined(recordings, path if path.suffix.lower() == ".zip" else None)


def _joined(recordings: list[Recording], archive: Path | None = None) -> Trace:
    """Joins the recordings of one file end to end. Each sample keeps its time in that file."""
    first = recordings[0]
    if len({(each.source, each.rate_hz, each.unit, each.channels) for each in recordings}) > 1:
        raise InputError(f"{first.name} and {recordings[-1].name} are separate recordings; mine one file at a time")
    channels = first.channels[:3] if first.unit == "mg" else first.channels
    notes = dict.fromkeys(note for each in recordings for note in each.notes)
    joined = [f"its {len(recordings)} parts are mined end to end"] if len(recordings) > 1 else []
    return Trace(
        np.concatenate([each.samples[:, : len(channels)] for each in recordings], dtype=float),
        channels,
        np.concatenate([each.start_s + np.arange(len(each)) / each.rate_hz for each in recordings]),
        first.rate_hz,
        first.unit,
        archive or (Path(first.source) if first.source else None),
        (*notes, *joined),
    )


def _from_steps(data: Any) -> Trace:
    dates = None
    if isinstance(data, pd.DataFrame):
        if {meaning(str(name)).axis for name in data.columns} >= set(AXES):
            raise InputError("the columns are a sensor's axes; give rate_hz and unit")
        dated = data.select_dtypes(["datetime", "datetimetz"]).columns
        data = data.set_index(dated[0]) if len(dated) else data
        if isinstance(data.index, pd.DatetimeIndex):
            data = data.sort_index(kind="stable")
            dates = data.index.tz_localize(None).to_numpy()
    checked = as_recording(data, 1, "raw")
    return Trace(checked.samples.astype(float), checked.channels, np.arange(len(checked)) if dates is None else dates)
