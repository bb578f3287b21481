"""From a table's numbers to milli-g and milli-rad/s in the board's frame."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tinymgm.reading.columns import vectors
from tinymgm.reading.options import Options
from tinymgm.reading.table import Table
from tinymgm.signals.gravity import MG_PER_UNIT, holds_gravity, sizes, unit_shown
from tinymgm.signals.names import acceleration_names
from tinymgm.signals.recording import default_channels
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


def plan_conversion(
    table: Table, columns: list[int], head: np.ndarray, rate_hz: float, options: Options, notes: list[str]
) -> Conversion:
    """`head` holds the first values of `columns`."""
    defaults = default_channels(len(columns), options.unit or "mg")
    names = [(table.names and table.names[column]) or name for column, name in zip(columns, defaults, strict=True)]
    factors, order = np.ones(len(columns)), np.arange(len(columns))
    if options.axes is not None and (options.unit == "raw" or len(columns) < 3):
        raise InputError("--axes needs three axes of acceleration; order raw channels with --channels")
    if options.unit == "raw":
        return Conversion("raw", tuple(names), factors, order)
    factors[:3] = MG_PER_UNIT[_acceleration_unit(table, columns[:3], head, rate_hz, options.unit, notes)]
    gravity = table.meanings[columns[0]].gravity
    if gravity is None:
        gravity = holds_gravity(head[:, :3] * factors[:3], rate_hz, whole_file=True)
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
            if start == 0 or not table.names or columns[vector] in vectors(table, "gyroscope", "other", "linear"):
                order[vector] = start + np.abs(options.axes).argmax(axis=0)
                factors[vector] = factors[vector] @ options.axes
    return Conversion("mg", tuple(names), factors, order, gravity)


def _acceleration_unit(
    table: Table, columns: list[int], head: np.ndarray, rate_hz: float, given: str | None, notes: list[str]
) -> str:
    """What the file states, unless gravity belies it; else what the user gives; else what gravity shows."""
    meanings = [table.meanings[column] for column in columns]
    units = {each.unit for each in meanings} - {None}
    if len(units) > 1 or units & {*_MRAD_PER_UNIT, "counts"}:
        titles = ", ".join(map(table.title, columns))
        raise InputError(f"{table.name}: {titles} are not acceleration in one unit; give --unit raw or --channels")
    stated = meanings[0].unit if meanings[0].unit in MG_PER_UNIT else table.format.unit
    size, steady = sizes(head, rate_hz) if len(columns) == 3 else (0, 0)
    shown = unit_shown(head, rate_hz) if len(columns) == 3 and meanings[0].sensor != "linear" else None
    if stated and given and stated != given and shown != given:
        notes.append(f"the file says {stated}, so --unit {given} is not used")
    unit = given if given and (not stated or shown == given) else stated
    if unit is None and shown is None:
        usual = f" (the usual size is {size:.4g})" if size else ""
        raise InputError(
            f"{table.name}: does not state its unit, and gravity does not show it{usual}; "
            "give --unit g, mg or m/s2, or --unit raw for sensor counts"
        )
    if unit is None:
        notes.append(f"took the unit for {shown}, as gravity shows; --unit overrides")
        return str(shown)
    belied = shown not in (None, unit) and steady > 0.7 * size and len(head) >= rate_hz
    if belied and unit != given:
        raise InputError(f"{table.name}: says {unit}, but gravity shows {shown}; give --unit {shown}, or mend the file")
    if belied:
        notes.append(f"read as {unit}, though gravity points to {shown}; check --unit")
    if size * MG_PER_UNIT[unit] > 32767:
        raise InputError(f"{table.name}: values of about {size:.0f} are far too large for {unit}; check --unit")
    return unit
