"""Parses a column of dates or times of day, with pandas."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

DAY_S = 86_400
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d[ T_]+\d\d?:\d\d:\d\d", re.IGNORECASE)
# Rewrites that bring other spellings nearer to ISO 8601, which pandas reads by far the quickest.
_TOWARDS_ISO = (
    (re.compile(r"(:\d\d:\d\d)[,:]|(:\d\d),"), r"\1\2."),
    (re.compile(r" ?(?:utc|gmt)", re.IGNORECASE), ""),
    (re.compile(r"\n(?=\d+:\d\d\.)"), "\n00:"),  # 01:02.5 is minutes and seconds.
    (re.compile(r"(?<=\d)[t_] *(?=\d)"), " "),
)
_DAY = re.compile(r"\n(?:[^:\n]*[ T_])?(?=\d+:)")
_SOME_DAY = "\n1970-01-01 "
# ISO 8601 has no PM, but a zone that is twelve hours behind has the same effect.
_FROM_TWELVE_HOURS = ((" 12:", " 00:"), (" PM", "PM"), (" AM", "AM"), ("PM", "-12:00"), ("AM", "+00:00"))


def starts_with_the_year(text: str) -> bool:
    return _YEAR_FIRST.match(text) is not None


def parsed(texts: np.ndarray, spelling: str) -> np.ndarray:
    """The texts as datetime64, in UTC if they have a zone. NaT for any that is not spelled so."""
    return pd.to_datetime(texts, format=spelling, utc=True, errors="coerce", cache=False).tz_localize(None).to_numpy()


def seconds_of(texts: np.ndarray, with_day: bool) -> np.ndarray:
    """Each text in seconds: a Unix time if `with_day`, else the time since midnight. NaN for an unreadable text.

    With `with_day`, the dates must start with the year.
    """
    column = "\n" + "\n".join(texts)
    for pattern, replacement in _TOWARDS_ISO:
        if pattern.search(column, 0, 1000):
            column = pattern.sub(replacement, column)
    if not with_day:
        column = _DAY.sub(_SOME_DAY, column)
    if re.search(r"\d ?[ap]m", column[:1000], re.IGNORECASE):
        column = column.upper()
        for old, new in _FROM_TWELVE_HOURS:
            column = column.replace(old, new)
    texts = np.array(column.split("\n")[1:], object)
    spans = parsed(texts, "ISO8601") - np.datetime64(0, "s")
    seconds = spans / np.timedelta64(1, "s")
    # A stopwatch may pass 24 hours, or 60 minutes, which no time of day does.
    if late := [] if with_day else [at for at in np.flatnonzero(np.isnat(spans)) if texts[at].count(":") == 2]:
        seconds[late] = pd.to_timedelta([text.split()[-1] for text in texts[late]], errors="coerce").total_seconds()
    return seconds


def possible_dates(texts: np.ndarray) -> list[np.ndarray]:
    """The texts as dates, once for each spelling that fits them all, such as day first and month first."""

    def fitting(*spellings: str | None) -> list[np.ndarray]:
        tried = (parsed(texts, each) for each in dict.fromkeys(spellings) if each)
        return [dates for dates in tried if not np.isnat(dates).any()]

    with warnings.catch_warnings(action="ignore"):  # pandas warns that the day may come first; both ways are tried.
        guesses = [guess_datetime_format(texts[0], dayfirst=dayfirst) for dayfirst in (False, True)]
        if texts[0][:4].isdigit():
            return fitting("ISO8601") or fitting(guesses[0]) or fitting("mixed")
        short_years = [mark.join(parts) for mark in "/.-" for parts in (("%m", "%d", "%y"), ("%d", "%m", "%y"))]
        return fitting(*guesses, *short_years) or (fitting("mixed") if any(map(str.isalpha, texts[0])) else [])
