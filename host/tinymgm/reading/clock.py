"""A table's times, and the rate that they show."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tinymgm.reading.columns import time_columns
from tinymgm.reading.table import Rows, Table
from tinymgm.signals.arrays import check_rate
from tinymgm_codegen.errors import InputError

_SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
_USUAL_RATES_HZ = (1.1, 900)  # less than a factor of 1000, so that only one unit fits
_UNIX_SECONDS = (9e8, 3e9)
_LONG_GAP_S = 1.0
_DAY_S = 86_400
_HOUR = re.compile(rb"(\d+):(\d\d)(?::(\d\d))?(?:[.,:](\d+))?\s*([AaPp])?")


@dataclass(frozen=True)
class Clock:
    rate_hz: float
    tick_s: float = 0  # of the numbers in the time column
    long_gap_s: float = _LONG_GAP_S
    bursts: bool = True  # the times, if any, tell when samples arrived, not when they were taken


class Times:
    """Reads a time column, block after block."""

    def __init__(self, table: Table, column: int) -> None:
        self.column = column
        self.dated = table.kinds[column] == "date"
        examples = table.head.dates(column)[:20].tolist() if self.dated else []
        self._iso = any(re.match(rb"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?![,:]|.*[A-Y])", text) for text in examples)
        self._latest = np.nan

    def __call__(self, rows: Rows) -> np.ndarray:
        """In seconds if dated, else in the column's own unit; NaN where there is no time."""
        if not self.dated:
            return rows.numbers([self.column])[:, 0]
        if self._iso:
            return _unix_seconds(rows.dates(self.column))
        # The time of day is enough, which spares guessing whether the day or the month comes first.
        times = np.array([_time_of_day(text) for text in rows.dates(self.column).tolist()])
        known = ~np.isnan(times)
        if known.any():
            steps = np.nan_to_num(np.diff(times[known], prepend=self._latest))
            times[known] += _DAY_S * np.cumsum(np.ceil(-steps / _DAY_S - 0.5).clip(0))
            self._latest = times[known][-1]
        return times


def _unix_seconds(texts: np.ndarray) -> np.ndarray:
    texts = np.where(np.strings.str_len(texts) < len("YYYY-MM-DD hh:mm:ss"), b"", texts)
    try:
        with warnings.catch_warnings(action="ignore"):  # that time zones are turned into UTC
            dates = texts.astype("datetime64[us]")
    except ValueError:
        # NumPy is several times quicker, but gives up on a block with one damaged date.
        parsed = pd.to_datetime(np.strings.decode(texts, errors="replace"), format="ISO8601", utc=True, errors="coerce")
        dates = parsed.tz_localize(None).to_numpy("datetime64[us]")
    return (dates - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _time_of_day(text: bytes) -> float:
    found = _HOUR.search(text)
    if not found:
        return np.nan
    hours, minutes, seconds, fraction, half = found.groups()
    if fraction and not seconds:
        hours, minutes, seconds = 0, hours, minutes
    hour = int(hours) % 12 + 12 * (half in b"Pp") if half else int(hours)
    return 3600 * hour + 60 * int(minutes) + float((seconds or b"0") + b"." + (fraction or b"0"))


def finest_time_column(table: Table) -> int | None:
    """Of those that advance, and do not merely count, the one with the most distinct times, then a known unit."""
    merits = {}
    for column in time_columns(table):
        times = Times(table, column)(table.head)
        steps = np.diff(times[~np.isnan(times)])
        if steps.any():
            advances = np.sum(steps < 0) <= 0.25 * np.sum(steps > 0)
            known = table.kinds[column] == "date" or table.meanings[column].unit in _SECONDS_PER_UNIT
            merits[column] = (advances, known or np.median(steps) != 1, np.count_nonzero(steps), known)
    best = max(merits, key=merits.__getitem__, default=None)
    if best is not None and not merits[best][0]:
        raise InputError(f"{table.name}: the times in {table.title(best)} do not rise; sort the rows, oldest first")
    return best


def untimed_clock(table: Table, given_hz: float | None, notes: list[str]) -> Clock:
    stated = re.search(table.format.rate, table.banner, re.MULTILINE) if table.format.rate else None
    if stated:
        return _overruling(Clock(_checked(float(stated[1]), table)), given_hz, notes)
    if given_hz is None:
        raise InputError(f"{table.name}: has no times that show its rate; give --rate HZ")
    return Clock(given_hz)


def timed_clock(table: Table, column: int, times: np.ndarray, given_hz: float | None, notes: list[str]) -> Clock:
    steps = np.diff(times)
    forward = steps[steps > 0]
    # Stamps that change only once are too coarse to count by.
    if len(forward) < (2 if (steps == 0).any() else 1):
        return untimed_clock(table, given_hz, notes)
    usual = float(np.minimum(steps[steps >= 0], np.quantile(forward, 0.95, method="lower")).mean())
    unit = "s" if table.kinds[column] == "date" else table.meanings[column].unit
    guess, certain = _guess_unit(float(np.median(times)), usual)
    if unit in _SECONDS_PER_UNIT and unit != guess and certain and _SECONDS_PER_UNIT[unit] * usual < 1e-4:
        raise InputError(f"{table.name}: {table.title(column)} says {unit}, but its times are in {guess}; rename it")
    if unit not in _SECONDS_PER_UNIT:
        unit = guess
        if given_hz and not (certain or (unit and unit == table.format.time_unit)):
            tick_s = 1 / (given_hz * usual)
            found = _measured(steps * tick_s, tick_s)
            if unit and abs(tick_s / _SECONDS_PER_UNIT[unit] - 1) > 0.1:
                notes.append(
                    f"read at --rate {given_hz:g}, which does not fit {table.title(column)} if that is in {unit}"
                )
            return Clock(given_hz, tick_s * found.rate_hz / given_hz, found.long_gap_s, found.bursts)
        if unit is None:
            raise InputError(
                f"{table.name}: {table.title(column)} rises by {usual:.4g} a row, in an unknown unit; give --rate HZ"
            )
        notes.append(f"took {table.title(column)} for times in {unit}")
    clock = _measured(steps * _SECONDS_PER_UNIT[unit], _SECONDS_PER_UNIT[unit])
    _checked(clock.rate_hz, table)
    if clock.bursts and given_hz:
        return Clock(given_hz, clock.tick_s, clock.long_gap_s, bursts=True)
    if clock.bursts:
        notes.append(f"the times come in bursts; took their average, {clock.rate_hz:.4g} Hz; --rate overrides")
    return _overruling(clock, given_hz, notes)


def _guess_unit(time: float, step: float) -> tuple[str | None, bool]:
    """The unit that gives a usual rate, and whether that is certain: ticks are whole, and Unix times are unique."""
    units = {unit: seconds for unit, seconds in _SECONDS_PER_UNIT.items() if seconds <= 1}
    usual = [unit for unit, seconds in units.items() if _USUAL_RATES_HZ[0] < 1 / (step * seconds) < _USUAL_RATES_HZ[1]]
    unix = [unit for unit, seconds in units.items() if _UNIX_SECONDS[0] < time * seconds < _UNIX_SECONDS[1]]
    return next(iter(usual + unix), None), usual == ["s"] or (bool(unix) and usual in ([], unix))


def _measured(steps: np.ndarray, tick_s: float) -> Clock:
    long_gap_s = max(_LONG_GAP_S, 5 * float(np.median(steps[steps > 0])))
    steps = steps[(steps <= long_gap_s) & (steps >= -long_gap_s / 20)]
    if np.mean(steps < 0.1 * steps.mean()) > 0.25:
        # From the start of one burst to the start of another.
        starts = np.flatnonzero(steps > steps.mean())
        period = steps[starts[0] + 1 : starts[-1] + 1].mean() if len(starts) > 1 else steps.mean()
        return Clock(_rate(period), tick_s, long_gap_s, bursts=True)
    median = float(np.median(steps))
    steady = np.quantile(steps, 0.1) > 0.8 * median
    steps = steps[steps < (1.6 if steady else 5) * median]  # lost samples do not slow the clock
    # The median is the nominal step, unless times are rounded so coarsely that it drifts from them.
    drifts = abs(steps.mean() - median) > median * min(0.005, 1 / len(steps))
    rate_hz = _rate(steps.mean() if drifts else median)
    return Clock(rate_hz, tick_s, min(long_gap_s, 200 / rate_hz), bursts=False)


def _rate(period_s: float) -> float:
    return float(f"{1 / max(period_s, 1e-12):.5g}")


def _checked(rate_hz: float, table: Table) -> float:
    try:
        return check_rate(rate_hz)
    except InputError as error:
        raise InputError(f"{table.name}: {error}; check the unit of its times") from None


def _overruling(clock: Clock, given_hz: float | None, notes: list[str]) -> Clock:
    if given_hz and abs(given_hz / clock.rate_hz - 1) > 0.02:
        notes.append(f"the file shows {clock.rate_hz:.4g} Hz, so --rate {given_hz:g} is not used")
    return clock
