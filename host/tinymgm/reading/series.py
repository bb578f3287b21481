"""Reads a series: a table of values by date or step number, such as prices. The values are not converted."""

import os
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from tinymgm.reading.columns import columns_named, time_columns, value_columns
from tinymgm.reading.dates import parsed, possible_dates
from tinymgm.reading.documents import open_table
from tinymgm.reading.options import Channels, parse_options
from tinymgm.reading.sources import single_file
from tinymgm.reading.table import TextTable
from tinymgm_codegen.errors import InputError


@dataclass(frozen=True, eq=False)
class Series:
    values: np.ndarray  # float64 (steps, columns), oldest first
    names: tuple[str, ...]
    # The time of each step: datetime64, float64 for numbered steps, or the text as written if the dates are unclear.
    stamps: np.ndarray
    notes: tuple[str, ...] = ()


def is_series(path: str | os.PathLike[str]) -> bool:
    """Whether the file is a table for `read_series`, rather than a sensor's recording for `read`."""
    path = Path(path)
    if path.is_dir() or path.suffix.lower() == ".zip" or single_file(path).suffix in (".json", ".ts"):
        return False
    with open_table(single_file(path)) as table:
        values = value_columns(table)
    if table.format.tool or len({table.meanings[column].axis for column in values} - {None}) == 3:
        return False
    dates = [table.head.texts(column)[0] for column in time_columns(table) if table.kinds[column] == "date"]
    return len(values) < 3 or bool(table.names) or any(":" not in date for date in dates)


def read_series(path: str | os.PathLike[str], channels: Channels = None) -> Series:
    """Reads a table as a series with one step a row. `channels` are names or a count; by default, all the values."""
    wanted = parse_options(channels=channels).channels
    with open_table(single_file(Path(path))) as table:
        available = value_columns(table)
        columns = columns_named(table, wanted) if isinstance(wanted, tuple) else available[:wanted]
        if not columns or (isinstance(wanted, int) and wanted > len(columns)):
            raise InputError(f"has {len(available)} columns of values; choose among them with --channels")
        clocks = [column for column in time_columns(table) + table.columns("index") if column not in columns]
        dates = [column for column in clocks if table.kinds[column] == "date"][:2]
        all_values, all_stamps = [], []
        for rows in table.blocks():
            values = rows.numbers(columns)
            if dates:
                stamps = rows.texts(dates[0]) + (" " + rows.texts(dates[1]) if _apart(table, dates) else "")
                stamped = np.array([table.dialect.kind(stamp) == "date" for stamp in stamps])
            else:
                stamps = rows.numbers(clocks[:1])[:, 0] if clocks else np.zeros(len(rows))
                stamped = ~np.isnan(stamps)
            usable = stamped & ~np.isnan(values).any(axis=1) & ~rows.misshapen(max(columns))
            table.skip(rows, ~usable)
            all_values.append(values[usable])
            all_stamps.append(stamps[usable])
        values, stamps = np.concatenate(all_values), np.concatenate(all_stamps)
        notes = table.damage_notes(len(values), tolerated=1)
    if clocks and not dates and table.meanings[clocks[0]].role == "value":
        notes.append(f"took {table.title(clocks[0])} for the steps; --channels overrides")
    compact = not dates and bool(((stamps > 10_000_000) & (stamps < 30_000_000) & (stamps % 1 == 0)).all())
    if compact and not np.isnat(days := parsed(stamps.astype(int).astype(str).astype(object), "%Y%m%d")).any():
        stamps, order = days, np.argsort(days, kind="stable")
    elif dates:
        stamps, order = _dated(stamps, str(path))
    else:
        # Rows are reversed if their step numbers only fall. They are not sorted, as numbers such as months start again.
        stamps = stamps if clocks else np.arange(len(values), dtype=float)
        order = np.arange(len(stamps))[:: -1 if (np.diff(stamps) < 0).all() else 1]
    if (np.diff(order) < 0).any():
        notes.append("rows were sorted, oldest first")
    return Series(values[order], tuple(map(table.title, columns)), stamps[order], tuple(notes))


def _apart(table: TextTable, dates: list[int]) -> bool:
    """Whether `dates` are two columns, of which the first holds the day and the second the time of day."""
    examples = [max(table.head.texts(column)[:20], key=len) for column in dates]
    return len(dates) == 2 and ":" not in examples[0] and ":" in examples[1][:3]


def _dated(texts: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The texts parsed as dates, and the indices that sort them. Texts whose dates stay unclear are returned unparsed.

    If either the day or the month could come first, the format under which the rows are already in order is chosen.
    """
    readings = possible_dates(texts)
    if not readings:
        return texts, np.arange(len(texts))
    steps = [np.diff(dates).astype(np.int64) for dates in readings]
    readings = list(compress(readings, [(step >= 0).all() or (step <= 0).all() for step in steps])) or readings
    orders = [np.argsort(dates, kind="stable") for dates in readings]
    if not np.array_equal(orders[0], orders[-1]):
        raise InputError(
            f"{name}: the rows are out of order, and a date such as {texts[0]} may have its day or its month first; "
            "write dates as YYYY-MM-DD"
        )
    return (readings[0] if np.array_equal(readings[0], readings[-1]) else texts), orders[0]
