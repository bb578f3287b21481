"""From a path to recordings."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from tinymgm.reading.gravity import holds_gravity
from tinymgm.reading.options import Channels, Options, parse_options
from tinymgm.reading.recording import AXES, Recording
from tinymgm.reading.sources import find_sources
from tinymgm_codegen.errors import InputError


def read(
    path: str | os.PathLike[str],
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    channels: Channels = None,
    axes: str | None = None,
) -> list[Recording]:
    """The recordings in a file, zip or folder."""
    return read_with(Path(path), parse_options(rate_hz, unit, channels, axes))


def read_with(path: Path, options: Options) -> list[Recording]:
    recordings = []
    for source in find_sources(path, []):
        with source.text() as text:
            table = pd.read_csv(text, dtype={"label": str, "subject": str}, keep_default_na=False)
        if not {"time_s", "x_mg", "y_mg", "z_mg"} <= set(table):
            raise InputError(f"{source.path}: needs the header time_s,x_mg,y_mg,z_mg")
        keys = table.reindex(columns=["label", "subject"], fill_value="")
        for _, rows in table.groupby((keys != keys.shift()).any(axis=1).cumsum()):
            samples = rows[["x_mg", "y_mg", "z_mg"]].to_numpy(float)
            rate = float(f"{1 / np.median(np.diff(rows['time_s'])):.5g}")
            label, subject = keys.loc[rows.index[0]]
            gravity = holds_gravity(samples, rate)
            recordings.append(
                Recording(samples, rate, "mg", AXES, label or source.label, subject or None, str(source.path), gravity)
            )
    return recordings
