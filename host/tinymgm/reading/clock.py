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

SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
# The lowest and highest likely sample rates. They are less than 1000 times apart, so at most one of s, ms, us and ns
# can give a column of times a rate between them.
_USUAL_RATES_HZ = (1.1, 900)
# A guessed unit of time that makes an accelerometer slower than this is doubtful: the rate may be 1000 times higher.
_SLOWEST_MOTION_HZ = 4
_UNIX_SECONDS = (9e8, 3e9)
_LONG_GAP_S = 1.0
_FASTEST_SENSOR_HZ = 30_000


@dataclass
class Clock:
    """How the times that a file shows relate to its samples."""

    rate_hz: float
    unit_s: float = 0  # how many seconds a step of 1 in the time column stands for
    long_gap_s: float = _LONG_GAP_S
    batched: bool = True  # True if the times are missing, or tell only when samples arrived in batches
    overruled: bool = False  # True if the rate is not that of the times
    times: "Times | None" = None  # None if the file has no times that show its rate
    first_s: float = 0  # the time of the first sample

    def seconds(self, stamps: list[float | str]) -> np.ndarray:
        """Seconds from the first sample, for values of the time column, or else samples' numbers. NaN for others."""
        texts = pd.Series(stamps, dtype=object).astype(str)
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
        if not self.times:
            return numbers / self.rate_hz
        if self.times.dated and np.isnan(numbers).all():
            return seconds_of(texts.str.replace("\n", " ").to_numpy(object), self.times.with_day) - self.first_s
        # Dates that are given as numbers are Unix times in milliseconds.
        return numbers * (1e-3 if self.times.dated else self.unit_s) - self.first_s

    def day(self, start_s: float) -> str | None:
        """The date of the sample at `start_s`, such as 2027-01-02, if the times show it."""
        unix_s = self.first_s + start_s
        return str(np.datetime64(int(unix_s), "s"))[:10] if _UNIX_SECONDS[0] < unix_s < _UNIX_SECONDS[1] else None


class Times:
    """Reads a time column, block after block."""

    def __init__(self, table: TextTable, column: int) -> None:
        self.column, self.title = column, table.title(column)
        self.dated = table.kinds[column] == "date"
        examples = table.head.frame[column][:20].dropna().tolist() if self.dated else []
        self.with_day = any(map(starts_with_the_year, examples))
        self._latest = np.nan
        # Some loggers write the time since the row before. Such a column says so, and does not rise.
        self._adds_up = False
        if not self.dated and re.search(r"diff|delta|\bdt\b|step|interval", words(self.title)):
            self._adds_up = bool(np.mean(np.diff(self(table.head), prepend=-np.inf) > 0) < 0.75)

    def __call__(self, rows: Rows) -> np.ndarray:
        """Each row's time, or NaN if it has none. Dates give seconds, and numbers stay in the column's own unit."""
        if not self.dated:
            times = rows.numbers([self.column])[:, 0]
            if self._adds_up:
                totals = np.nancumsum(np.r_[self._latest, times])[1:]
                self._latest, times = totals[-1], np.where(np.isnan(times), np.nan, totals)
            return times
        times = seconds_of(rows.frame[self.column].to_numpy(object, na_value=""), self.with_day)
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


def finest_time_column(table: TextTable, channels: list[int]) -> Times | None:
    """The best time column: one that rises, is no mere row counter, changes most often, and has a known unit."""
    merits = {}
    for column in (each for each in time_columns(table) if each not in channels):
        times = Times(table, column)(table.head)
        steps = np.diff(times[~np.isnan(times)])
        if steps.any():
            advances = np.sum(steps < 0) <= 0.25 * np.sum(steps > 0)
            known = table.kinds[column] == "date" or table.meanings[column].unit in SECONDS_PER_UNIT
            merits[column] = (advances, known or np.median(steps) != 1, np.count_nonzero(steps), known)
    best = max(merits, key=merits.__getitem__, default=None)
    if best is not None and not merits[best][0]:
        raise InputError(f"the times in {table.title(best)} do not rise; sort the rows, oldest first")
    return None if best is None else Times(table, best)


def find_clock(table: TextTable, times: Times | None, head: np.ndarray, options: Options) -> Clock:
    """The rate that the file shows or, failing that, the user's. `head` holds the times of the first rows."""
    given_hz, steps = options.rate_hz, np.diff(head)
    # Times that repeat, and then change only once, are too coarse to give a rate.
    if times and np.sum(steps > 0) > (steps == 0).any():
        clock = replace(_timed_clock(table, times, steps, float(np.median(head)), options), times=times)
    else:
        clock = Clock(_stated_rate(table, given_hz))
    try:
        check_rate(clock.rate_hz)
    except InputError as error:
        raise InputError(f"{error}; check the unit of its times") from None
    if given_hz and abs(given_hz / clock.rate_hz - 1) > 0.02:
        table.notes.append(f"the file shows {clock.rate_hz:.4g} Hz, so --rate {given_hz:g} is not used")
    return clock


def _stated_rate(table: TextTable, given_hz: float | None) -> float:
    if table.format.rate and (stated := re.search(table.format.rate, table.banner, re.MULTILINE)):
        return float(stated["hz"].replace(",", "."))
    if given_hz:
        return given_hz
    if nominal_hz := table.format.nominal_rate_hz:
        table.notes.append(f"took the rate for {nominal_hz:g} Hz, which {table.format.tool} aims for; --rate overrides")
        return nominal_hz
    for column in table.columns("time", kind="text"):
        raise InputError(
            f"the times in {table.title(column)}, such as {max(table.head.texts(column)[:9])[:40]!r}, are not "
            "understood; write them as plain numbers or like 2027-01-02 14:10:05.123, or give --rate HZ"
        )
    raise InputError("has no times that show its rate; give --rate HZ")


def _timed_clock(table: TextTable, times: Times, steps: np.ndarray, typical: float, options: Options) -> Clock:
    given_hz, title = options.rate_hz, times.title
    usual = float(np.minimum(steps[steps >= 0], np.quantile(steps[steps > 0], 0.95, method="lower")).mean())
    unit = "s" if times.dated else table.meanings[times.column].unit
    guess, certain = _guess_unit(typical, usual)
    too_fast = unit in SECONDS_PER_UNIT and SECONDS_PER_UNIT[unit] * usual < 1e-4 and not given_hz
    if too_fast and unit != guess and (certain or guess == "s"):
        raise InputError(f"{title} says {unit}, but looks like {guess}; rename it, or give --rate HZ")
    if unit not in SECONDS_PER_UNIT:
        unit, certain = guess, certain or bool(guess and guess == table.format.time_unit)
        if given_hz and not certain:
            unit_s = 1 / (given_hz * usual)
            found = _measured(steps, unit_s)
            if unit and all(abs(unit_s / seconds - 1) > 0.1 for seconds in SECONDS_PER_UNIT.values()):
                table.notes.append(f"read at --rate {given_hz:g}, which does not fit {title} if that is in {unit}")
            return replace(found, rate_hz=given_hz, unit_s=unit_s * found.rate_hz / given_hz)
        if unit is None:
            raise InputError(f"{title} rises by {usual:.4g} a row, in an unknown unit; give --rate HZ")
        hz = 1 / (usual * SECONDS_PER_UNIT[unit])
        if hz < _SLOWEST_MOTION_HZ and options.unit != "raw" and not certain:
            raise InputError(
                f"{title} has no unit, so the rate could be {hz:.4g} Hz or {1000 * hz:.4g} Hz; give --rate HZ"
            )
        table.notes.append(f"took {title} for times in {unit}")
    clock = _measured(steps, SECONDS_PER_UNIT[unit])
    if clock.batched and given_hz:
        return replace(clock, rate_hz=given_hz, overruled=True)
    if clock.batched:
        table.notes.append(f"the times come in batches; took their average, {clock.rate_hz:.4g} Hz; --rate overrides")
    return clock


def _guess_unit(time: float, step: float) -> tuple[str | None, bool]:
    """Guesses the unit of times from a typical time and step, and says whether the guess is certain.

    The guess is certain if, in that unit, `time` is a Unix time from 1998 to 2065. Failing that, the guess is the unit
    that gives a rate within _USUAL_RATES_HZ, or None.
    """
    rates = {unit: 1 / (step * seconds) for unit, seconds in SECONDS_PER_UNIT.items() if seconds <= 1}
    usual = next((unit for unit, hz in rates.items() if _USUAL_RATES_HZ[0] < hz < _USUAL_RATES_HZ[1]), None)
    unix = next((unit for unit in rates if _UNIX_SECONDS[0] < time * SECONDS_PER_UNIT[unit] < _UNIX_SECONDS[1]), None)
    # A board's microseconds since its start can look like Unix seconds. Read as seconds, they give far too low a rate.
    if unix and (not usual or _USUAL_RATES_HZ[0] < rates[unix] < _FASTEST_SENSOR_HZ):
        return unix, True
    return usual, False


def _measured(steps: np.ndarray, unit_s: float) -> Clock:
    steps = steps * unit_s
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
