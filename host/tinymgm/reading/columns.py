"""Which columns of a table are its times and its channels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tinymgm.reading.options import Options
from tinymgm.reading.sources import abridged
from tinymgm.reading.table import TextTable
from tinymgm.signals.gravity import MG_PER_UNIT, unit_shown
from tinymgm.signals.recording import AXES, default_channels
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_CHANNELS

_GYROSCOPE_AXES = ("gx", "gy", "gz")
_SHORTEST_WINDOW_ROW = 48


def time_columns(table: TextTable) -> list[int]:
    """The columns that could be times: those named so, dates, and first or last columns that rise steadily."""
    found = sorted(table.columns("time", kind="number") + table.columns("time", "value", "index", kind="date"))
    values = table.columns("value", kind="number")
    if len(values) >= _SHORTEST_WINDOW_ROW or (found and table.names):
        return found
    for column in dict.fromkeys(values[:3] + values[-1:]):
        spare = len(values) > 3 or (len(values) > 1 and not found and column == values[0])
        if spare and not table.meanings[column].axis and _rises(table, column):
            found.append(column)
            values.remove(column)
    return found


def _rises(table: TextTable, column: int) -> bool:
    values = table.head.numbers([column])[:, 0]
    steps = np.diff(values := values[~np.isnan(values)])
    if len(steps) and values.min() > 1e9:  # No sensor's values all exceed 1e9, but Unix times do.
        return True
    usual = np.median(steps) if len(steps) > 1 else 0
    # A sensor's values may happen to rise for a while, so a short column must rise evenly.
    jitter = 0.6 if len(steps) > 50 else 0.25
    return bool(usual > 0 and np.mean(steps > 0) > 0.9 and np.mean(np.abs(steps - usual) < jitter * usual) > 0.7)


def value_columns(table: TextTable) -> list[int]:
    others = time_columns(table) + [0] * (table.names[:1] == [""])  # pandas writes its row numbers without a name.
    found = [at for at in table.columns("value") if table.kinds[at] == "number" or table.meanings[at].axis]
    return [column for column in found if column not in others]


def vectors(table: TextTable, *sensors: str | None) -> list[list[int]]:
    """The [x, y, z] columns of each sensor whose kind, such as "gyroscope", is in `sensors`. None means unknown."""
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for index, meaning in enumerate(table.meanings):
        if meaning.axis and meaning.sensor in sensors:
            groups[meaning.vector].setdefault(meaning.axis, index)
    return [[group[axis] for axis in AXES] for group in groups.values() if len(group) == 3]


def _accelerations(table: TextTable) -> list[list[int]]:
    found = vectors(table, "acceleration") or vectors(table, None) or vectors(table, "linear")
    return [each for each in found if re.match(r"g ?f", table.meanings[each[0]].vector)] or found


def columns_named(table: TextTable, names: Sequence[str]) -> list[int]:
    found = [_column_named(table, name) for name in names]
    if None in found:
        raise InputError(f"has no column {names[found.index(None)]}; {_choice(table)}")
    return [column for column in found if column is not None]


def _column_named(table: TextTable, name: str) -> int | None:
    """Finds a column by its name or number, or by its axis, such as x or gx."""
    if (column := table.column_named(name)) is not None:
        return column
    for aliases, found in ((AXES, _accelerations(table)), (_GYROSCOPE_AXES, vectors(table, "gyroscope"))):
        if len(found) == 1 and (alias := name.lower().removesuffix("_mrad_s")) in aliases:
            return found[0][aliases.index(alias)]
    along = [column for column, each in enumerate(table.meanings) if each.axis == name]
    return along[0] if len(along) == 1 else None


def _choice(table: TextTable) -> str:
    titles = [table.title(column).removeprefix("column ") for column in value_columns(table)]
    return f"choose with --channels from: {', '.join(titles) if len(titles) < 20 else abridged(titles)}"


def channel_columns(table: TextTable, options: Options) -> list[int]:
    wanted, expected = options.channels, options.expected
    named = expected != default_channels(len(expected), options.unit or "mg")
    if wanted is None and named and None not in (_column_named(table, name) for name in expected):
        wanted = expected
    if isinstance(wanted, tuple):
        return columns_named(table, wanted)
    available = value_columns(table)
    count = wanted or (len(available) if options.unit == "raw" else len(expected) or 3)
    # A vibration sensor may have one axis, or two.
    if not (wanted or expected) and all(table.meanings[at].unit in MG_PER_UNIT or options.unit for at in available):
        table.notes += [f"has only {len(available)} of the three axes"] * (len(available) < count)
        count = min(count, len(available))
    if count > MAX_CHANNELS:
        raise InputError(f"has more than {MAX_CHANNELS} channels; {_choice(table)}")
    if not 0 < count <= len(available):
        way_out = "for other than three axes of acceleration, give --unit raw or --channels"
        way_out = f"the model takes the channels {', '.join(expected)}" if expected else way_out
        raise InputError(f"has {len(available)} columns of values, not the {count or 1} needed; {way_out}")
    if options.unit != "raw" and len(available) >= 3:
        first = list(chain(_acceleration(table, available), *vectors(table, "gyroscope")))
        available = first + [column for column in available if column not in first]
    return available[:count]


def _acceleration(table: TextTable, available: list[int]) -> list[int]:
    found = _accelerations(table)
    if len(found) > 1:
        raise InputError(f"holds several accelerometers; give --unit raw, or {_choice(table)}")
    unnamed = not found and not any(table.meanings[column].axis for column in available)
    if unnamed and len(available) > 3:  # A column that never changes, such as a device's number, is no axis.
        available = [at for at in available if np.nan_to_num(np.diff(table.head.numbers([at])[:, 0])).any()]
    if unnamed and not len(available) % 3:
        # Without names, each sensor has three columns side by side. Of several sensors, gravity shows the right one.
        found = [available[start : start + 3] for start in range(0, len(available), 3)]
        if len(found) > 1:
            found = [each for each in found if unit_shown(np.nan_to_num(table.head.numbers(each)), rate_hz=25)]
        table.notes += [f"took {table.title(*each)} for x, y, z; --channels overrides" for each in found]
    if len(found) != 1:
        raise InputError(f"no columns are clearly x, y and z of acceleration; give --unit raw, or {_choice(table)}")
    return found[0]
