"""Converts a table's numbers to milli-g and milli-rad/s, and turns the device's axes to match the board's."""

import numpy as np

from tinymgm.reading.columns import vectors
from tinymgm.reading.options import Options
from tinymgm.reading.table import TextTable
from tinymgm.signals.gravity import MG_PER_UNIT, holds_gravity, sizes, unit_shown
from tinymgm.signals.names import acceleration_names
from tinymgm.signals.recording import LARGEST_VALUE, Recording, default_channels
from tinymgm_codegen.errors import InputError

_MRAD_PER_UNIT = {"rad/s": 1000.0, "mrad/s": 1.0, "deg/s": 1000 * np.pi / 180, "mdeg/s": np.pi / 180}


def plan_conversion(
    table: TextTable, columns: list[int], head: np.ndarray, rate_hz: float, options: Options
) -> tuple[Recording, np.ndarray]:
    """A recording with the unit and names of these columns, and the matrix that turns their values into its samples.

    `head` holds their first rows of values.
    """
    defaults = default_channels(len(columns), options.unit or "mg")
    names = [(table.names and table.names[column]) or name for column, name in zip(columns, defaults, strict=True)]
    matrix = np.eye(len(columns))
    if options.axes is not None and (options.unit == "raw" or len(columns) < 3):
        raise InputError("--axes needs three axes of acceleration; order raw channels with --channels")
    if options.unit == "raw":
        return Recording(head, rate_hz, "raw", tuple(names)), matrix
    matrix[:3] *= _mg_per_value(table, columns[:3], head[:, :3], rate_hz, options)
    gravity = table.meanings[columns[0]].gravity
    if gravity is None:
        gravity = holds_gravity(head[:, :3] * matrix[0, 0], rate_hz)
    if gravity is False:
        table.notes.append("the acceleration holds no gravity")
    gyroscope = next(iter(vectors(table, "gyroscope")), [])
    names[:3] = acceleration_names(names[:3])
    for index, column in enumerate(columns[3:], 3):
        if column in gyroscope and names[index] not in options.expected:
            unit = table.meanings[column].unit or table.format.gyroscope_unit or ""
            names[index] = f"g{table.meanings[column].axis}{'_mrad_s' if unit in _MRAD_PER_UNIT else ''}"
            matrix[index] *= _MRAD_PER_UNIT.get(unit, 1)
            if unit not in _MRAD_PER_UNIT:
                table.notes.append("the gyroscope's unit is not stated, so its values are taken as they are")
    if options.axes is not None:
        for start in range(0, len(columns) - 2, 3):
            vector = slice(start, start + 3)
            is_unnamed = names[vector] == list(defaults[vector]) or not table.names
            is_acceleration = start == 0 or columns[vector] in vectors(table, "acceleration", "linear", "gravity")
            if is_acceleration or is_unnamed or columns[vector] in vectors(table, "gyroscope", "other"):
                # A reflection reverses the sense of turns, so a gyroscope changes sign once more, as with --mirror.
                handedness = 1 if is_acceleration else round(np.linalg.det(options.axes))
                matrix[:, vector] = handedness * matrix[:, vector] @ options.axes
    return Recording(head, rate_hz, "mg", tuple(names), gravity=gravity), matrix


def _mg_per_value(table: TextTable, columns: list[int], values: np.ndarray, rate_hz: float, options: Options) -> float:
    """The unit is the header's, else the user's, else the recording app's, else the one that gravity shows.

    Where the values plainly do not fit the header's unit, the user's is believed instead.
    """
    first, units = table.meanings[columns[0]], {table.meanings[column].unit for column in columns} - {None}
    if len(units) > 1 or units & {*_MRAD_PER_UNIT}:
        raise InputError(f"{table.title(*columns)} are not acceleration in one unit; give --unit raw or --channels")
    stated, given = first.unit if first.unit in MG_PER_UNIT else None, options.unit
    size, steady = sizes(values, rate_hz)
    at_rest = steady if steady > 0.9 * size else 0  # the magnitude, if it is nearly constant, as gravity is
    shown = None if first.sensor == "linear" else unit_shown(values, rate_hz)
    plain = unit_shown(values, rate_hz, plainly=True)

    def are_counts(unit: str) -> bool:
        """Whole numbers that rest far from 1 g are a sensor's counts. Under 50 mg is what removing gravity leaves."""
        mg = at_rest * MG_PER_UNIT[unit]
        return len(values) >= rate_hz and not (values % 1).any() and (50 < mg < 600 or mg > 1900)

    if counts_per_g := options.counts_per_g or (None if given else table.format.counts_per_g):
        if (
            not stated
            or plain not in (None, stated)
            or size * MG_PER_UNIT[stated] > LARGEST_VALUE
            or are_counts(stated)
        ):
            if (g := at_rest / counts_per_g) and not 0.75 < g < 1.4:
                table.notes.append(f"gravity measures {g:.2g} g at {counts_per_g:g} counts per g; check --counts-per-g")
            return 1000 / counts_per_g
        table.notes.append(f"the file says {stated}, so --counts-per-g is not used")
    if "counts" in units:
        raise InputError(f"{table.title(*columns)} are sensor counts; give --counts-per-g N, or --unit raw")
    said = stated or (shown if shown == table.format.unit else None)
    unit = given if given and given == shown else said or given or table.format.unit or shown
    if unit is None:
        usual = f" (the usual size is {size:.4g})" if size else ""
        raise InputError(
            f"does not state its unit, and gravity does not show it{usual}; "
            "give --unit g, mg or m/s2, --counts-per-g N for sensor counts, or --unit raw"
        )
    if given and given != unit:
        table.notes.append(f"the file says {unit}, so --unit {given} is not used")
    if not (stated or given or table.format.unit):
        table.notes.append(f"took the unit for {unit}, as gravity shows; --unit overrides")
    if size * MG_PER_UNIT[unit] > LARGEST_VALUE:
        raise InputError(
            f"values of about {size:.0f} are far too large for {unit}; check --unit, or give --counts-per-g N"
        )
    if plain not in (None, unit):
        if unit != given:
            raise InputError(f"says {unit}, but gravity shows {plain}; give --unit {plain}, or mend the file")
        table.notes.append(f"read as {unit}, though gravity points to {plain}; check --unit")
    elif not stated and are_counts(unit):
        raise InputError(
            f"in {unit}, its values would be a steady {at_rest * MG_PER_UNIT[unit] / 1000:.2g} g, so they look like "
            f"sensor counts; give --counts-per-g N (gravity measures about {at_rest:.0f}; for true {unit}, "
            f"N is {1000 / MG_PER_UNIT[unit]:g})"
        )
    return MG_PER_UNIT[unit]
