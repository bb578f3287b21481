"""Converts dates and times of day to seconds, for a whole column at once.

Rows that differ only in their digits have one shape, such as "00/00/0000 00:00:00.000 PM". A column has few shapes, so
each shape is parsed once, to find where its hours, minutes and so on lie. NumPy then reads those digits in all rows.
"""

import re

import numpy as np

DAY_S = 86_400

_CLOCK = (
    rb"(?P<hours>0+):(?P<minutes>00)(?::(?P<seconds>00))?(?:[.,:](?P<fraction>0+))?\s*(?P<half>[AaPp](?=\.?[Mm]))?"
    rb"[A-Za-z. ]*(?:(?P<sign>[-+])(?P<zone_hours>00):?(?P<zone_minutes>00)?)?"
)
_TIME_OF_DAY = re.compile(_CLOCK)
_YEAR_FIRST = re.compile(rb"(?P<year>0000)[-/.](?P<month>00)[-/.](?P<day>00)[ Tt_]+(?=00?:00:00)" + _CLOCK)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def starts_with_the_year(text: bytes) -> bool:
    return _YEAR_FIRST.match(text.translate(_DIGITS_TO_ZERO)) is not None


def seconds_of(texts: np.ndarray, with_day: bool) -> np.ndarray:
    """Each text in seconds: a Unix time if `with_day`, else the time since midnight. NaN for an unreadable text.

    With `with_day`, the dates must start with the year.
    """
    content = np.ascontiguousarray(texts).tobytes()
    digits = np.frombuffer(content, np.uint8).reshape(len(texts), -1)
    shapes = np.frombuffer(content.translate(_DIGITS_TO_ZERO), texts.dtype)
    # Sorting only the rows where the shape changes is far quicker than sorting them all.
    changes = np.flatnonzero(np.r_[True, shapes[1:] != shapes[:-1]])
    distinct, numbers = np.unique(shapes[changes], return_inverse=True)
    numbers = numbers.repeat(np.diff(changes, append=len(texts)))
    groups = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    seconds = np.full(len(texts), np.nan)
    for shape, rows in zip(distinct.tolist(), groups, strict=True):
        if found := _YEAR_FIRST.match(shape) if with_day else _TIME_OF_DAY.search(shape):
            seconds[rows] = _seconds(found, digits if len(distinct) == 1 else digits[rows])
    return seconds


def _seconds(shape: re.Match[bytes], digits: np.ndarray) -> np.ndarray:
    def number(name: str) -> np.ndarray:
        start, end = shape.span(name)
        return (digits[:, start:end] - ord("0")) @ 10.0 ** np.arange(end - start)[::-1]

    hours = number("hours")
    if shape["half"]:
        hours = hours % 12 + 12 * (shape["half"] in b"Pp")
    if shape["fraction"] and not shape["seconds"]:  # 01:02.5 is minutes and seconds.
        seconds = 60 * hours + number("minutes")
    else:
        seconds = 3600 * hours + 60 * number("minutes") + number("seconds")
    seconds -= (3600 * number("zone_hours") + 60 * number("zone_minutes")) * (-1 if shape["sign"] == b"-" else 1)
    if "year" in shape.re.groupindex:
        months = (12 * (number("year") - 1970) + number("month") - 1).astype(np.int64).astype("datetime64[M]")
        seconds += DAY_S * (months.astype("datetime64[D]").astype(np.int64) + number("day") - 1)
    return seconds + number("fraction") / 10.0 ** len(shape["fraction"] or b"")
