"""Converts a table's numbers to milli-g and milli-rad/s, and turns the device's axes to match the board's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tinymgm.reading.columns import vectors
from tinymgm.reading.options import Options
from tinymgm.reading.table import TextTable
from tinymgm.signals.gravity import MG_PER_UNIT, holds_gravity, sizes, unit_shown
from tinymgm.signals.names import acceleration_names
from tinymgm.signals.recording import default_channels
from tinymgm.signals.units import LARGEST_VALUE, doubt_about
from tinymgm_codegen.errors import InputError

_MRAD_PER_UNIT = {"rad/s": 1000.0, "mrad/s": 1.0, "deg/s": 1000 * np.pi / 180, "mdeg/s": np.pi / 180}


@dataclass(frozen=True)
class Conversion:
    unit: Literal["mg", "raw"]
    names: tuple[str, ...]
    factors: np.ndarray
    order: np.ndarray
    gravity: bool | None = None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values.take(self.order, axis=1) * self.factors

    def count_too_large(self, samples: np.ndarray) -> int:
        """How many converted samples have a value in milli-g or milli-rad/s that does not fit 16 bits."""
        if self.unit == "raw" or max(samples.max(), -samples.min()) <= LARGEST_VALUE + 1:
            return 0
        fixed = [index < 3 or name.endswith("_mrad_s") for index, name in enumerate(self.names)]
        return int((np.abs(samples[:, fixed]) > LARGEST_VALUE + 1).any(axis=1).sum())


def plan_conversion(
    table: TextTable, columns: list[int], head: np.ndarray, rate_hz: float, options: Options, notes: list[str]
) -> Conversion:
    """Works out the names, units and order of the channels in `columns`. `head` holds their first rows of values."""
    defaults = default_channels(len(columns), options.unit or "mg")
    names = [(table.names and table.names[column]) or name for column, name in zip(columns, defaults, strict=True)]
    factors, order = np.ones(len(columns)), np.arange(len(columns))
    if options.axes is not None and (options.unit == "raw" or len(columns) < 3):
        raise InputError("--axes needs three axes of acceleration; order raw channels with --channels")
    if options.unit == "raw":
        return Conversion("raw", tuple(names), factors, order)
    factors[:3] = _mg_per_value(table, columns[:3], head, rate_hz, options, notes)
    gravity = table.meanings[columns[0]].gravity
    if gravity is None:
        gravity = holds_gravity(head[:, :3] * factors[:3], rate_hz)
    if gravity is False:
        notes.append("the acceleration holds no gravity")
    gyroscope = next(iter(vectors(table, "gyroscope")), [])
    names[:3] = acceleration_names(names[:3])
    for index, column in enumerate(columns[3:], 3):
        if column in gyroscope and names[index] not in options.expected:
            unit = table.meanings[column].unit or table.format.gyroscope_unit or ""
            names[index] = f"g{table.meanings[column].axis}{'_mrad_s' if unit in _MRAD_PER_UNIT else ''}"
            factors[index] = _MRAD_PER_UNIT.get(unit, 1)
            if unit not in _MRAD_PER_UNIT:
                notes.append("the gyroscope's unit is not stated, so its values are taken as they are")
    if options.axes is not None:
        for start in range(0, len(columns) - 2, 3):
            vector = slice(start, start + 3)
            is_unnamed = names[vector] == list(defaults[vector]) or not table.names
            is_acceleration = start == 0 or columns[vector] in vectors(table, "acceleration", "linear", "gravity")
            if is_acceleration or is_unnamed or columns[vector] in vectors(table, "gyroscope", "other"):
                # A reflection reverses the sense of turns, so a gyroscope changes sign once more, as with --mirror.
                handedness = 1 if is_acceleration else round(np.linalg.det(options.axes))
                order[vector] = start + np.abs(options.axes).argmax(axis=0)
                factors[vector] = handedness * factors[vector] @ options.axes
    return Conversion("mg", tuple(names), factors, order, gravity)


def _mg_per_value(
    table: TextTable, columns: list[int], head: np.ndarray, rate_hz: float, options: Options, notes: list[str]
) -> float:
    meanings = [table.meanings[column] for column in columns]
    units = {each.unit for each in meanings} - {None}
    titles = ", ".join(map(table.title, columns))
    if len(units) > 1 or units & {*_MRAD_PER_UNIT}:
        raise InputError(f"{table.name}: {titles} are not acceleration in one unit; give --unit raw or --channels")
    stated = meanings[0].unit if meanings[0].unit in MG_PER_UNIT else None
    counts_per_g = options.counts_per_g or (None if options.unit else table.format.counts_per_g)
    values = head[:, :3] if len(columns) == 3 else None  # With under three axes, gravity cannot reveal the unit.
    if counts_per_g and not stated:
        steady_g = _steady_size(values, rate_hz) / counts_per_g
        if steady_g and not 0.75 < steady_g < 1.4:
            notes.append(f"gravity measures {steady_g:.2g} g at {counts_per_g:g} counts per g; check --counts-per-g")
        return 1000 / counts_per_g
    if "counts" in units:
        raise InputError(f"{table.name}: {titles} are sensor counts; give --counts-per-g N, or --unit raw")
    shown = unit_shown(values, rate_hz) if values is not None and meanings[0].sensor != "linear" else None
    unit = _choose_unit(table, stated, shown, values, rate_hz, options, notes)
    if values is None:
        return MG_PER_UNIT[unit]
    doubt = doubt_about(unit, values, rate_hz)
    # If the values do not fit the header's unit, the user's --counts-per-g is believed instead.
    if counts_per_g and (doubt or _looks_like_counts(values, rate_hz, unit)):
        return 1000 / counts_per_g
    if counts_per_g:
        notes.append(f"the file says {unit}, so --counts-per-g is not used")
    if doubt and doubt.too_large:
        raise InputError(f"{table.name}: {doubt.too_large}; check --unit, or give --counts-per-g N")
    if doubt and unit != options.unit:
        raise InputError(
            f"{table.name}: says {unit}, but gravity shows {doubt.shown}; give --unit {doubt.shown}, or mend the file"
        )
    if doubt:
        notes.append(f"read as {unit}, though gravity points to {doubt.shown}; check --unit")
    elif not stated and _looks_like_counts(values, rate_hz, unit):
        size = _steady_size(values, rate_hz)
        raise InputError(
            f"{table.name}: in {unit}, its values would be a steady {size * MG_PER_UNIT[unit] / 1000:.2g} g, so they "
            f"look like sensor counts; give --counts-per-g N (gravity measures about {size:.0f}; for true {unit}, "
            f"N is {1000 / MG_PER_UNIT[unit]:g})"
        )
    return MG_PER_UNIT[unit]


def _choose_unit(
    table: TextTable,
    stated: str | None,
    shown: str | None,
    values: np.ndarray | None,
    rate_hz: float,
    options: Options,
    notes: list[str],
) -> str:
    """The acceleration's unit: the header's (`stated`), else the user's, else the recording app's, else `shown`.

    `shown` is the unit in which the values hold 1 g of gravity. If it equals the user's unit, it beats the header's.
    """
    given, usual = options.unit, table.format.unit
    if usual and usual == shown:
        stated = stated or usual
    if given and (not stated or given in (stated, shown)):
        return given
    if given:
        notes.append(f"the file says {stated}, so --unit {given} is not used")
    if unit := stated or usual:
        return unit
    if shown is None:
        size = "" if values is None else f" (the usual size is {sizes(values, rate_hz)[0]:.4g})"
        raise InputError(
            f"{table.name}: does not state its unit, and gravity does not show it{size}; "
            "give --unit g, mg or m/s2, --counts-per-g N for sensor counts, or --unit raw"
        )
    notes.append(f"took the unit for {shown}, as gravity shows; --unit overrides")
    return shown


def _steady_size(values: np.ndarray | None, rate_hz: float) -> float:
    """The acceleration's magnitude, in the file's unit, if it is nearly constant, as gravity is at rest. If not, 0."""
    size, steady = (0, 0) if values is None else sizes(values, rate_hz)
    return steady if steady > 0.9 * size else 0


def _looks_like_counts(values: np.ndarray, rate_hz: float, unit: str) -> bool:
    """Whether the values look like a sensor's counts: whole numbers with a steady magnitude far from 1 g in `unit`.

    A magnitude below 50 mg does not count, since an app that removes gravity can leave that much bias.
    """
    steady_mg = _steady_size(values, rate_hz) * MG_PER_UNIT[unit]
    return len(values) >= rate_hz and not (values % 1).any() and (50 < steady_mg < 600 or steady_mg > 1900)
