"""Turns a table's usable rows into readings: samples as the file gives them, with their times and labels."""

from dataclasses import dataclass

import numpy as np

from tinymgm.reading.clock import finest_time_column
from tinymgm.reading.columns import channel_columns, value_columns
from tinymgm.reading.options import Options
from tinymgm.reading.sources import RecordingFile
from tinymgm.reading.split_gravity import missing_gravity
from tinymgm.reading.table import Rows, TextTable
from tinymgm.signals.names import sensor_named
from tinymgm_codegen.errors import InputError


@dataclass(frozen=True)
class Readings:
    values: np.ndarray
    times: np.ndarray  # in the time column's own unit; zeros if there is no such column
    keys: np.ndarray  # each reading's label, subject and take, as text, but only those that the table has columns for
    paragraphs: np.ndarray  # for each reading, how many blank lines and repeated headers lie above it in the table

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: slice | np.ndarray) -> "Readings":
        return Readings(*(field[index] for field in vars(self).values()))

    def after(self, other: "Readings") -> "Readings":
        return Readings(*map(np.concatenate, zip(vars(other).values(), vars(self).values(), strict=True)))

    def renamed(self) -> np.ndarray:
        return np.r_[False, (self.keys[1:] != self.keys[:-1]).any(axis=1)]

    def repeats(self, held: bool) -> np.ndarray:
        """Which rows repeat the one before, in both time and values.

        Set `held` for an app that writes the last acceleration again whenever another sensor reports. A row is then a
        repeat if its acceleration is unchanged, whatever its time.
        """
        candidates = np.r_[False, (np.diff(self.times) == 0) | held]
        if not candidates.any():
            return candidates
        values = self.values[:, : 3 if held else None]
        return candidates & np.r_[False, (values[1:] == values[:-1]).all(axis=1)] & ~self.renamed()


class Selection:
    """Chooses which columns of a table to read. Calling it with a block of the table's rows gives their Readings."""

    def __init__(self, table: TextTable, file: RecordingFile, options: Options) -> None:
        self._table = table
        self.channels = channel_columns(table, options)
        self.times = finest_time_column(table, self.channels)
        self._sensor = _accelerometer_rows(table)
        self.keys = _key_columns(table)
        if file.marks:
            self.keys.pop("label", None)
        elif "label" not in self.keys:
            self.keys |= _label_by_another_name(table, file, options, self._sensor and self._sensor[0])
        as_they_are = options.unit == "raw" or isinstance(options.channels, tuple) or not options.adds_gravity
        self.gravity = None if as_they_are else missing_gravity(table, file, self.channels[:3])
        self._last_value = max(value_columns(table) + self.channels)
        self.usable = self._paragraphs = 0

    def __call__(self, rows: Rows) -> Readings:
        values = rows.numbers(self.channels)
        if self.gravity:
            values[:, :3] += self.gravity(rows)
        times = self.times(rows) if self.times else np.zeros(len(rows))
        usable = ~(np.isnan(values @ np.ones(len(self.channels)) + times) | rows.misshapen(self._last_value))
        ours = np.full(len(rows), True) if self._sensor is None else rows.texts(self._sensor[0]) == self._sensor[1]
        if self.times and not usable.all():
            ours &= ~rows.only_other_cells(self.channels, self.times.column)
        dividers = self._table.skip(rows, ~usable & ours)
        kept = np.flatnonzero(usable & ours)
        keys = np.array([rows.texts(column) for column in self.keys.values()], object).reshape(-1, len(rows)).T
        paragraphs = self._paragraphs + np.searchsorted(dividers, kept)
        self._paragraphs += len(dividers)
        self.usable += len(kept)
        if len(kept) < len(rows):
            values, times, keys = values[kept], times[kept], keys[kept]
        return Readings(values, times, keys, paragraphs)


def _key_columns(table: TextTable) -> dict[str, int]:
    """The columns whose change starts a new recording."""
    keys = {role: found for role in ("label", "subject", "take") if (found := table.columns(role))}
    # A column called just "label" beats one called "activity".
    return {role: min(found, key=lambda column: table.title(column).lower() != role) for role, found in keys.items()}


def _label_by_another_name(
    table: TextTable, file: RecordingFile, options: Options, sensor_column: int | None
) -> dict[str, int]:
    """Finds a label column that is not named as one, and returns {"label": column} or {}.

    A text column is taken if it is the only likely one, and either nothing else labels the file or the table has no
    header. Otherwise a note tells the user which text columns are not used.
    """
    columns = [at for at in table.columns("value", kind="text") if not table.meanings[at].axis and at != sensor_column]
    texts = {column: (cells := table.head.texts(column))[cells != ""] for column in columns}
    # A likely label column changes, but on under a fifth of the rows. Failing that, one that is constant in the first
    # block will do if the file is longer, since it may change further on.
    changes = {column: np.count_nonzero(cells[1:] != cells[:-1]) for column, cells in texts.items()}
    likely = [column for column, count in changes.items() if 0 < count < len(texts[column]) / 5]
    if not likely and table.goes_on and not file.spare_label:
        likely = [column for column, count in changes.items() if count == 0]
    unnamed = not table.names and len(likely) == 1 and len(set(texts[likely[0]])) > 1
    titles = table.title(*(likely or texts))
    if len(likely) == 1 and (unnamed or not file.label):
        if options.needs_labels and file.spare_label and not unnamed:
            raise InputError(
                f"its label could be {file.spare_label!r} or in {titles}; "
                "give --label-column, --labels folders or --labels names"
            )
        table.notes.append(f"took {titles} for the label")
        return {"label": likely[0]}
    if texts:
        table.notes.append(f"the text in {titles} is not used; if it holds the labels, give --label-column")
    return {}


def _accelerometer_rows(table: TextTable) -> tuple[int, str] | None:
    """The column that names each row's sensor, and the accelerometer's name in it. None unless sensors are mixed."""
    for column in table.columns("sensor") + table.columns("value", kind="text"):
        named = table.meanings[column].role == "sensor"
        sensors = {name: sensor_named(name) for name in sorted(set(table.head.texts(column)) - {""})[:100]}
        found = [name for name, sensor in sensors.items() if sensor == "acceleration" and "calib" not in name.lower()]
        found = [name for name in found if "total" in name.lower()] or found
        if len(found) == 1 and len(sensors) > 1 and (named or "gyroscope" in sensors.values()):
            table.notes.append(f"read only the rows of {found[0]}")
            return column, found[0]
        if named and len(sensors) > 1:
            raise InputError(f"mixes the rows of {len(sensors)} sensors; keep those of one accelerometer")
    return None
