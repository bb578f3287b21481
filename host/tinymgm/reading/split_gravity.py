"""Adds gravity back where a phone or watch keeps it apart from the rest of the acceleration.

A board's accelerometer measures their sum, so the sum is what a model must learn.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tinymgm.reading.clock import Times, finest_time_column
from tinymgm.reading.columns import vectors
from tinymgm.reading.documents import open_table
from tinymgm.reading.sources import RecordingFile
from tinymgm.reading.table import Rows, TextTable
from tinymgm.signals.gravity import MG_PER_UNIT
from tinymgm_codegen.errors import InputError

_ON_APPLE = "on Apple devices this app reverses all three axes, unless standardised; --axes=-x,-y,-z undoes that"
GravityOfRows = Callable[[Rows], np.ndarray]


def missing_gravity(table: TextTable, file: RecordingFile, axes: list[int]) -> GravityOfRows | None:
    """A function that gives, for a block of rows, the gravity to add to the acceleration in the columns `axes`.

    Returns None if those columns already include gravity, or if no gravity is found to add.
    """
    if axes not in vectors(table, "acceleration", "linear", None) or table.meanings[axes[0]].gravity:
        return None
    if columns := next(iter(vectors(table, "gravity")), None):
        factor = _factor(table, columns[0], table, axes[0])
        where, gravity = table.title(*columns), lambda rows: factor * rows.numbers(columns)
    elif file.gravity and (found := _from_another_file(table, axes[0], file.gravity)):
        where, gravity = file.gravity.path.name, found
    else:
        return None
    if _includes(table.head.numbers(axes), gravity(table.head)):
        return None
    table.notes.append(f"added gravity from {where}, since a board's sensor measures the sum")
    if table.format.tool == "Sensor Logger":
        table.notes.append(_ON_APPLE)
    # Mark the columns as including gravity, even if they are named "linear acceleration", which means without gravity.
    for column in axes:
        table.meanings[column] = replace(table.meanings[column], sensor="acceleration", gravity=True)
    return gravity


def _from_another_file(table: TextTable, axis: int, file: RecordingFile) -> GravityOfRows | None:
    our_times = finest_time_column(table, [axis])
    if our_times is None or not (table.format.gravity_apart or table.meanings[axis].sensor == "linear"):
        return None
    with open_table(file) as other:
        columns = next(iter(vectors(other, "gravity", "acceleration", None)), None)
        if not columns or our_times.title not in other.names:
            raise InputError(f"has no x, y, z and {our_times.title}; export the recording again")
        their_times = Times(other, other.names.index(our_times.title))
        known = np.concatenate([np.column_stack([their_times(rows), rows.numbers(columns)]) for rows in other.blocks()])
        if not len(known := known[~np.isnan(known).any(axis=1)]):
            raise InputError("holds no samples; export the recording again")
    times, *values = np.ascontiguousarray(known[np.argsort(known[:, 0], kind="stable")].T)
    margin = 10 * np.ptp(times) / len(times)  # The two sensors may start and stop a few samples apart.

    def gravity(rows: Rows) -> np.ndarray:
        at = our_times(rows)
        at[(at < times[0] - margin) | (at > times[-1] + margin)] = np.nan
        return _factor(other, columns[0], table, axis) * np.column_stack(
            [np.interp(at, times, axis) for axis in values]
        )

    return gravity


def _factor(source: TextTable, column: int, target: TextTable, axis: int) -> float:
    """The factor that converts gravity to the acceleration's unit. It is 1 unless both units are stated."""
    theirs, ours = source.meanings[column].unit, target.meanings[axis].unit
    return MG_PER_UNIT[theirs] / MG_PER_UNIT[ours] if theirs in MG_PER_UNIT and ours in MG_PER_UNIT else 1.0


def _includes(acceleration: np.ndarray, gravity: np.ndarray) -> bool:
    """Whether `acceleration` already includes `gravity`.

    Motion averages out along the direction of gravity, so what is left in that direction is gravity or nothing.
    """
    known = ~np.isnan(acceleration + gravity).any(axis=1) & gravity.any(axis=1)
    if not known.any():
        return not np.isnan(gravity).all()
    acceleration, gravity = acceleration[known], gravity[known]
    along = np.sum(acceleration * gravity)
    share = along / np.sum(gravity**2)
    alignment = along / max(np.linalg.norm(acceleration) * np.linalg.norm(gravity), 1e-30)
    in_g_beside_m_s2 = 0.08 < abs(share) < 0.15 and abs(alignment) > 0.7
    return bool(abs(share) > 0.5 or in_g_beside_m_s2)
