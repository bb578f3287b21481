"""Reads a table's time column, and works out the sample rate from it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tinymgm.reading.columns import time_columns
from tinymgm.reading.dates import DAY_S, seconds_of, starts_with_the_year
from tinymgm.reading.options import Options
from tinymgm.reading.table import Rows, TextTable
from tinymgm.signals.arrays import check_rate
from tinymgm.signals.names import words
from tinymgm_codegen.errors import InputError

_SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
# The lowest and highest likely sample rates. They are less than 1000 times apart, so at most one of s, ms, us and ns
# can give a column of times a rate between them.
_USUAL_RATES_HZ = (1.1, 900)
# A guessed unit of time that makes an accelerometer slower than this is doubtful: the rate may be 1000 times higher.
_SLOWEST_MOTION_HZ = 4
_UNIX_SECONDS = (9e8, 3e9)
_LONG_GAP_S = 1.0
_FASTEST_SENSOR_HZ = 30_000


@dataclass(frozen=True)
class Clock:
    rate_hz: float
    unit_s: float = 0  # how many seconds a step of 1 in the time column stands for
    long_gap_s: float = _LONG_GAP_S
    batched: bool = True  # True if the times are missing, or tell only when samples arrived in batches
    overruled: bool = False  # True if the rate is not that of the times


@dataclass(frozen=True)
class Timeline:
    """How the times that a file shows relate to its samples."""

    title: str  # the name of the time column; "" if there is none, so that times are the numbers of samples
    unit_s: float
    first_s: float  # the time of the first sample
    dated: bool = False
    with_day: bool = False

    def seconds(self, stamps: list[float | str]) -> np.ndarray:
        """Seconds from the first sample, for values of the time column. NaN for any that cannot be one."""
        texts = pd.Series(stamps, dtype=object).astype(str)
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
        if self.dated and np.isnan(numbers).all():
            return seconds_of(texts.str.replace("\n", " ").to_numpy(object), self.with_day) - self.first_s
        # Dates that are given as numbers are Unix times in milliseconds.
        return numbers * (1e-3 if self.dated else self.unit_s) - self.first_s

    def day(self, start_s: float) -> str | None:
        """The date of the sample at `start_s`, such as 2027-01-02, if the times show it."""
        unix_s = self.first_s + start_s
        return str(np.datetime64(int(unix_s), "s"))[:10] if _UNIX_SECONDS[0] < unix_s < _UNIX_SECONDS[1] else None


class Times:
    """Reads a time column, block after block."""

    def __init__(self, table: TextTable, column: int) -> None:
        self.column = column
        self.dated = table.kinds[column] == "date"
        examples = table.head.dates(column)[:20].tolist() if self.dated else []
        self.with_day = any(map(starts_with_the_year, examples))
        self._latest = np.nan
        # Some loggers write the time since the row before. Such a column says so, and does not rise.
        self._adds_up = False
        if not self.dated and re.search(r"diff|delta|\bdt\b|step|interval", words(table.title(column))):
            self._adds_up = bool(np.mean(np.diff(self(table.head), prepend=-np.inf) > 0) < 0.75)

    def __call__(self, rows: Rows) -> np.ndarray:
        """Each row's time, or NaN if it has none. Dates give seconds, and numbers stay in the column's own unit."""
        if not self.dated:
            times = rows.numbers([self.column])[:, 0]
            if self._adds_up:
                totals = np.nancumsum(np.r_[self._latest, times])[1:]
                self._latest, times = totals[-1], np.where(np.isnan(times), np.nan, totals)
            return times
        times = seconds_of(rows.dates(self.column), self.with_day)
        if self.with_day:
            return times
        # Of a date that does not start with the year, only the time of day is read, which spares guessing whether the
        # day or the month comes first. A step back of over 12 hours means that midnight has passed, so a day is added.
        known = ~np.isnan(times)
        if known.any():
            steps = np.nan_to_num(np.diff(times[known], prepend=self._latest))
            times[known] += DAY_S * np.cumsum(np.ceil(-steps / DAY_S - 0.5).clip(0))
            self._latest = times[known][-1]
        return times


def finest_time_column(table: TextTable, channels: list[int]) -> int | None:
    """The best time column: one that rises, is no mere row counter, changes most often, and has a known unit."""
    merits = {}
    for column in (each for each in time_columns(table) if each not in channels):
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


def untimed_clock(table: TextTable, given_hz: float | None, notes: list[str]) -> Clock:
    stated = re.search(table.format.rate, table.banner, re.MULTILINE) if table.format.rate else None
    if stated:
        return _overruling(Clock(_checked(float(stated["hz"].replace(",", ".")), table)), given_hz, notes)
    if given_hz is None and (nominal_hz := table.format.nominal_rate_hz):
        notes.append(f"took the rate for {nominal_hz:g} Hz, which {table.format.tool} aims for; --rate overrides")
        return Clock(nominal_hz)
    if given_hz is not None:
        return Clock(given_hz)
    for column in table.columns("time"):
        if table.kinds[column] == "text":
            example = max(table.head.texts(column)[:9])[:40]
            raise InputError(
                f"{table.name}: the times in {table.title(column)}, such as {example!r}, are not understood; "
                "write them as plain numbers or like 2027-01-02 14:10:05.123, or give --rate HZ"
            )
    raise InputError(f"{table.name}: has no times that show its rate; give --rate HZ")


def timed_clock(table: TextTable, column: int, times: np.ndarray, options: Options, notes: list[str]) -> Clock:
    steps, given_hz = np.diff(times), options.rate_hz
    forward = steps[steps > 0]
    # Times that repeat, and then change only once, are too coarse to give a rate.
    if len(forward) < (2 if (steps == 0).any() else 1):
        return untimed_clock(table, given_hz, notes)
    usual = float(np.minimum(steps[steps >= 0], np.quantile(forward, 0.95, method="lower")).mean())
    unit = "s" if table.kinds[column] == "date" else table.meanings[column].unit
    guess, certain = _guess_unit(float(np.median(times)), usual)
    too_fast = unit in _SECONDS_PER_UNIT and _SECONDS_PER_UNIT[unit] * usual < 1e-4 and not given_hz
    if too_fast and unit != guess and (certain or guess == "s"):
        raise InputError(
            f"{table.name}: {table.title(column)} says {unit}, but looks like {guess}; rename it, or give --rate HZ"
        )
    if unit not in _SECONDS_PER_UNIT:
        unit = guess
        if given_hz and not (certain or (unit and unit == table.format.time_unit)):
            unit_s = 1 / (given_hz * usual)
            found = _measured(steps * unit_s, unit_s)
            if unit and all(abs(unit_s / seconds - 1) > 0.1 for seconds in _SECONDS_PER_UNIT.values()):
                notes.append(
                    f"read at --rate {given_hz:g}, which does not fit {table.title(column)} if that is in {unit}"
                )
            return Clock(given_hz, unit_s * found.rate_hz / given_hz, found.long_gap_s, found.batched)
        if unit is None:
            raise InputError(
                f"{table.name}: {table.title(column)} rises by {usual:.4g} a row, in an unknown unit; give --rate HZ"
            )
        slow_hz = 1 / (usual * _SECONDS_PER_UNIT[unit])
        if slow_hz < _SLOWEST_MOTION_HZ and options.unit != "raw" and not (certain or unit == table.format.time_unit):
            raise InputError(
                f"{table.name}: {table.title(column)} has no unit, so the rate could be {slow_hz:.4g} Hz or "
                f"{1000 * slow_hz:.4g} Hz; give --rate HZ"
            )
        notes.append(f"took {table.title(column)} for times in {unit}")
    clock = _measured(steps * _SECONDS_PER_UNIT[unit], _SECONDS_PER_UNIT[unit])
    _checked(clock.rate_hz, table)
    if clock.batched and given_hz:
        return replace(clock, rate_hz=given_hz, overruled=True)
    if clock.batched:
        notes.append(f"the times come in batches; took their average, {clock.rate_hz:.4g} Hz; --rate overrides")
    return _overruling(clock, given_hz, notes)


def _guess_unit(time: float, step: float) -> tuple[str | None, bool]:
    """Guesses the unit of times from a typical time and step, and says whether the guess is certain.

    The guess is certain if, in that unit, `time` is a Unix time from 1998 to 2065. Failing that, the guess is the unit
    that gives a rate within _USUAL_RATES_HZ, or None.
    """
    rates = {unit: 1 / (step * seconds) for unit, seconds in _SECONDS_PER_UNIT.items() if seconds <= 1}
    usual = next((unit for unit, hz in rates.items() if _USUAL_RATES_HZ[0] < hz < _USUAL_RATES_HZ[1]), None)
    unix = next((unit for unit in rates if _UNIX_SECONDS[0] < time * _SECONDS_PER_UNIT[unit] < _UNIX_SECONDS[1]), None)
    # A board's microseconds since its start can look like Unix seconds. Read as seconds, they give far too low a rate.
    if unix and (not usual or _USUAL_RATES_HZ[0] < rates[unix] < _FASTEST_SENSOR_HZ):
        return unix, True
    return usual, False


def _measured(steps: np.ndarray, unit_s: float) -> Clock:
    long_gap_s = max(_LONG_GAP_S, 5 * float(np.median(steps[steps > 0])))
    steps = steps[(steps <= long_gap_s) & (steps >= -long_gap_s / 20)]
    if np.mean(steps < 0.1 * steps.mean()) > 0.25:
        # The samples arrived in batches. The rate is measured from the start of the first batch to that of the last.
        starts = np.flatnonzero(steps > steps.mean())
        period = steps[starts[0] + 1 : starts[-1] + 1].mean() if len(starts) > 1 else steps.mean()
        return Clock(_rate(period), unit_s, long_gap_s, batched=True)
    median = float(np.median(steps))
    steady = np.quantile(steps, 0.1) > 0.8 * median
    steps = steps[steps < (1.6 if steady else 5) * median]  # Longer steps are lost samples, not a slower rate.
    # The median step is not led astray by a stall, but it is by rounded times: at 104 Hz with four decimals, it gives
    # 104.17. So it is used only if its error adds up to less than the steps' spread or, for a round rate, to a sample.
    spread, is_round = float(np.ptp(steps)), _rate(median) == float(f"{1 / median:.2g}")
    error = abs(steps.sum() - median * len(steps))
    holds = error <= max(2 * spread, is_round * median * min(1, 0.005 * len(steps)))
    rate_hz = _rate(median if holds else steps.mean(), spread / steps.sum())
    return Clock(rate_hz, unit_s, min(long_gap_s, 200 / rate_hz), batched=False)


def _rate(period_s: float, doubt: float = 0) -> float:
    """The rate with the fewest digits, from three to five, that the times allow. `doubt` is a share of the rate."""
    rate_hz = 1 / max(period_s, 1e-12)
    rounded = [float(f"{rate_hz:.{digits}g}") for digits in (3, 4, 5)]
    return next((each for each in rounded if abs(each / rate_hz - 1) <= doubt), rounded[-1])


def _checked(rate_hz: float, table: TextTable) -> float:
    try:
        return check_rate(rate_hz)
    except InputError as error:
        raise InputError(f"{table.name}: {error}; check the unit of its times") from None


def _overruling(clock: Clock, given_hz: float | None, notes: list[str]) -> Clock:
    if given_hz and abs(given_hz / clock.rate_hz - 1) > 0.02:
        notes.append(f"the file shows {clock.rate_hz:.4g} Hz, so --rate {given_hz:g} is not used")
    return clock
