"""Cuts a table's rows into recordings, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from tinymgm.reading.clock import Clock, Times, finest_time_column, timed_clock, untimed_clock
from tinymgm.reading.columns import channel_columns, channels_per_sample, value_columns
from tinymgm.reading.names import sensor_named
from tinymgm.reading.options import Options
from tinymgm.reading.recording import Recording
from tinymgm.reading.spacing import Spacer
from tinymgm.reading.table import Rows, Table
from tinymgm.reading.units import plan_conversion
from tinymgm_codegen.errors import InputError

_LONGEST_STEP_BACK = 3  # periods; more is a clock that starts again


@dataclass(frozen=True)
class Readings:
    """The usable rows of a block."""

    values: np.ndarray
    times: np.ndarray  # in the column's unit; zeros without one
    keys: np.ndarray  # label, subject and take, as text
    paragraphs: np.ndarray  # rises at each blank line

    def __getitem__(self, index: slice | np.ndarray) -> "Readings":
        return Readings(*(field[index] for field in vars(self).values()))

    def after(self, other: "Readings") -> "Readings":
        return Readings(*map(np.concatenate, zip(vars(other).values(), vars(self).values(), strict=True)))

    def same_as_before(self, channels: int | None = None) -> np.ndarray:
        return np.r_[False, (self.values[1:, :channels] == self.values[:-1, :channels]).all(axis=1)]

    def repeats(self) -> np.ndarray:
        """Rows that were written twice."""
        same_time = np.r_[False, np.diff(self.times) == 0]
        return same_time & self.same_as_before() if same_time.any() else same_time

    def renamed(self) -> np.ndarray:
        return np.r_[False, (self.keys[1:] != self.keys[:-1]).any(axis=1)]


class Cutter:
    """Everything is inferred from the table's head, so the size of later blocks changes nothing."""

    def __init__(self, table: Table, label: str | None, options: Options, notes: list[str]) -> None:
        if table.format.refusal:
            raise InputError(f"{table.name}: {table.format.refusal}")
        self._table, self._notes = table, notes
        self._per_sample = channels_per_sample(table, options)
        if self._per_sample:
            self._columns = value_columns(table)
            self._count = (
                int(options.channels or len(options.expected) or 0) if not isinstance(options.channels, tuple) else 0
            )
            self._count = min(self._count or (self._per_sample if options.unit == "raw" else 3), self._per_sample)
            notes.append(f"took each row for one recording, with {self._per_sample} values a sample")
        else:
            self._columns = channel_columns(table, options, notes)
            self._count = len(self._columns)
        time_column = None if self._per_sample else finest_time_column(table)
        self._times = None if time_column is None else Times(table, time_column)
        self._keys = _key_columns(table, notes)
        self._sensor = _accelerometer_rows(table, notes)
        self._usable = self._paragraphs = 0
        self._head = self._readings(table.head)
        table.damage_notes(self._usable)
        self._clock = self._find_clock(options.rate_hz)
        self._by_paragraph = bool(self._per_sample) or (
            self._times is None
            and not table.format.unbroken
            and np.mean(np.diff(self._head.paragraphs, prepend=0) > 0) < 0.5
        )
        if self._usable > 20 and self._head.renamed().mean() > 0.5 and not self._per_sample:
            raise InputError(
                f"{table.name}: the label or subject changes on most rows; keep each recording's rows together"
            )
        rate_hz = self._clock.rate_hz
        self._convert = plan_conversion(table, self._columns[: self._count], self._head.values, rate_hz, options, notes)
        unit = "raw" if options.unit == "raw" else "mg"
        label = None if "label" in self._keys else label
        self._blank = Recording(
            np.empty(0), rate_hz, unit, self._convert.names, label, None, table.name, self._convert.gravity
        )

    def _find_clock(self, given_hz: float | None) -> Clock:
        if self._times is None:
            return replace(untimed_clock(self._table, given_hz, self._notes), tick_s=0, bursts=True)
        head = self._head
        repeated = head.same_as_before(3) if self._table.format.holds_values else head.repeats()
        return timed_clock(self._table, self._times.column, head.times[~repeated], given_hz, self._notes)

    def _readings(self, rows: Rows) -> Readings:
        values = rows.numbers(self._columns)
        times = self._times(rows) if self._times else np.zeros(len(rows))
        usable = ~(np.isnan(values.sum(axis=1) + times) | rows.overfull)
        ours = True if self._sensor is None else rows.texts(self._sensor[0]) == self._sensor[1]
        dividers = self._table.skip(rows, ~usable & ours)
        kept = np.flatnonzero(usable & ours)
        keys = np.array([rows.texts(column) for column in self._keys.values()], object).reshape(-1, len(rows)).T
        paragraphs = self._paragraphs + np.searchsorted(dividers, kept)
        self._paragraphs += len(dividers)
        self._usable += len(kept)
        if len(kept) < len(rows):
            values, times, keys = values[kept], times[kept], keys[kept]
        if not self._per_sample:
            return Readings(values, times, keys, paragraphs)
        by_row = Readings(values[:, :0], times, keys, rows.first_line + kept)
        by_sample = by_row[np.arange(len(kept)).repeat(len(self._columns) // self._per_sample)]
        return replace(by_sample, values=values.reshape(-1, self._per_sample)[:, : self._count])

    def _runs(self) -> Iterator[tuple[bool, Readings]]:
        """Unbroken readings, and whether they start a recording."""
        clock = self._clock
        latest = self._head[:0]
        repeats = gaps = 0
        for block in chain([self._head], map(self._readings, self._table.rest())):
            block = block.after(latest)
            if len(block.values) == len(latest.values):
                continue
            kept = np.ones(len(block.values), bool)
            if self._table.format.holds_values and self._times:
                kept = ~block.same_as_before(3) | block.renamed()
            elif not clock.bursts:
                kept = ~block.repeats() | block.renamed()
            if not kept.all():
                repeats += np.count_nonzero(~kept)
                block = block[kept]
            steps = np.diff(block.times, prepend=block.times[0]) * clock.tick_s
            jumps = (steps > clock.long_gap_s * 1.001) | (steps < -_LONGEST_STEP_BACK / clock.rate_hz)
            starts = block.renamed()
            gaps += np.count_nonzero(jumps & ~starts)
            starts |= jumps
            if self._by_paragraph:
                starts[1:] |= np.diff(block.paragraphs) > 0
            starts[0] = not len(latest.values)
            for start, end in pairwise(sorted({len(latest.values), *np.flatnonzero(starts).tolist(), len(starts)})):
                yield bool(starts[start]), block[start:end]
            latest = block[-1:]
        self._notes += self._table.damage_notes(self._usable)
        if repeats:
            self._notes.append(f"dropped {repeats} rows that repeat the one before")
        if gaps:
            self._notes.append(f"split at {gaps} long gap{'s' * int(gaps > 1)} or jump{'s' * int(gaps > 1)} in time")

    def pieces(self) -> Iterator[tuple[int, Recording]]:
        """Each recording in one or more pieces, with its number in the file."""
        clock, origin = self._clock, self._head.times[0]
        recording, spacer = self._blank, None
        number = length = 0
        interpolated = False
        for starts, run in chain(self._runs(), [(True, self._head[:0])]):
            if starts and spacer:
                samples = spacer.finish()
                yield number, replace(recording, samples=self._convert(samples))
                number, length, interpolated = number + 1, length + len(samples), interpolated or spacer.interpolated
            if not len(run.values):
                break
            times = (run.times - origin) * clock.tick_s
            if starts or not spacer:
                names = {
                    role: self._table.check_label(key) or None
                    for role, key in zip(self._keys, run.keys[0], strict=True)
                }
                start_s = max(float(times[0]), recording.start_s + length / clock.rate_hz)
                label = names.get("label", self._blank.label)
                recording = replace(recording, label=label, subject=names.get("subject"), start_s=start_s)
                spacer, length = Spacer(clock, self._count), 0
            if len(samples := spacer.push(times, run.values)):
                length += len(samples)
                yield number, replace(recording, samples=self._convert(samples))
        if interpolated:
            self._notes.append(f"the times are uneven, so samples were interpolated to {clock.rate_hz:.4g} Hz")


def _key_columns(table: Table, notes: list[str]) -> dict[str, int]:
    """The columns whose change starts a new recording."""
    keys = {role: found for role in ("label", "subject", "take") if (found := table.columns(role))}
    texts = [index for index, kind in enumerate(table.kinds) if kind == "text"]
    if not table.names and len(texts) == 1 and len(set(table.head.texts(texts[0]))) > 2:
        notes.append(f"took {table.title(texts[0])} for the label")
        keys["label"] = texts
    # A column called just "label" beats one called "activity".
    return {role: min(found, key=lambda column: table.title(column).lower() != role) for role, found in keys.items()}


def _accelerometer_rows(table: Table, notes: list[str]) -> tuple[int, str] | None:
    """Where several sensors share the columns: the column that tells them apart, and the accelerometer's name."""
    for column, kind in enumerate(table.kinds):
        named = table.meanings[column].role == "sensor"
        if not named and (kind != "text" or table.meanings[column].role != "value"):
            continue
        sensors = {name: sensor_named(name) for name in sorted(set(table.head.texts(column)) - {""})[:100]}
        found = [name for name, sensor in sensors.items() if sensor == "acceleration" and "calib" not in name.lower()]
        found = [name for name in found if "total" in name.lower()] or found
        if len(found) == 1 and len(sensors) > 1 and (named or "gyroscope" in sensors.values()):
            notes.append(f"read only the rows of {found[0]}")
            return column, found[0]
        if named and len(sensors) > 1:
            raise InputError(f"{table.name}: mixes the rows of {len(sensors)} sensors; keep those of one accelerometer")
    return None
