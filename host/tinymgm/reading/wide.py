"""Rewrites a table in which each row is a whole recording, so that each row is one sample."""

import re
from collections import defaultdict
from itertools import chain

import numpy as np

from tinymgm.reading.columns import time_columns, value_columns
from tinymgm.reading.options import Options
from tinymgm.reading.table import TextTable
from tinymgm.signals.names import meaning
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_CHANNELS, MAX_DOCUMENT_BYTES

_FEWEST_SAMPLES = 8  # Fewer numbered sets of x, y and z may be several sensors, as on a glove.
_WIDEST_SAMPLE = 47  # No logger writes more unnamed values for one sample.


def one_sample_a_row(table: TextTable, options: Options) -> str | None:
    """The table as text with a column of recordings' numbers, or None if its rows are samples already."""
    columns = value_columns(table)
    if options.unit == "raw" and len(columns) <= MAX_CHANNELS:
        return None
    names, columns = (_numbered if table.names else _interleaved)(table, columns, options)
    if not names:
        return None
    table.notes.append(f"took each row for one recording, with {len(names)} values a sample")
    keys = sorted({*table.columns("label", "subject"), *(at for at, kind in enumerate(table.kinds) if kind == "text")})
    titles = [table.title(key) if table.meanings[key].role == "value" else table.meanings[key].role for key in keys]
    lines, good, size = ["\t".join([*names, *titles, "recording"])], 0, 0
    for rows in table.blocks():
        if (size := size + len(rows.text)) > MAX_DOCUMENT_BYTES:
            raise InputError(f"a file of this kind may have {MAX_DOCUMENT_BYTES >> 20} MiB; split it")
        unusable = np.full(len(rows), True)
        for index, cells in enumerate(map(table.dialect.cells, rows.lines)):
            # Without a header, a recording may have any length. A label at the end of its row is still at the end.
            more = 0 if table.names else len(cells) - len(table.kinds)
            cells += [""] * (len(table.kinds) - len(cells)) * bool(table.names)
            values = [cells[at] for at in (columns if table.names else range(columns[0], columns[-1] + more + 1))]
            while values and not values[-1]:
                values.pop()
            if len(values) > len(names) and not len(values) % len(names) and table.dialect.kind(values[0]) == "number":
                texts = (cells[max(key + more * (key > columns[0]), 0)].replace('"', '""') for key in keys)
                ending = [*(f'"{text}"' for text in texts), str(good := good + 1)]
                lines += ["\t".join(values[at : at + len(names)] + ending) for at in range(0, len(values), len(names))]
                unusable[index] = False
        table.skip(rows, unusable)
    table.notes += table.damage_notes(good)
    return "\n".join([*lines, ""])


def _numbered(table: TextTable, columns: list[int], options: Options) -> tuple[list[str], list[int]]:
    """For a header such as ax0, ay0, az0, ax1: the channels' names, and their columns sample by sample."""
    channels = defaultdict(list)
    for column in columns:
        channels[re.sub(r"\[\d+\]|[ _.-]?(?<![/^]s)(?<!\^)\d+", "", table.names[column], count=1)].append(column)
    longest = max(map(len, channels.values()), default=0)
    names = [name for name, found in channels.items() if len(found) == longest]
    has_axes = {meaning(name).axis for name in names} >= set("xyz")
    is_one_channel = longest > MAX_CHANNELS and not isinstance(options.channels, tuple)
    # A row with a time is one sample, of a suit or a skeleton.
    if longest < _FEWEST_SAMPLES or not (has_axes or is_one_channel) or time_columns(table):
        return [], []
    by_sample = zip(*(channels[name] for name in names), strict=True)
    return [name or "channel1" for name in names], list(chain(*by_sample))


def _interleaved(table: TextTable, columns: list[int], options: Options) -> tuple[list[str], list[int]]:
    """The same for a table without a header, whose rows run x y z x y z."""
    if len(columns) < 3 * _FEWEST_SAMPLES or isinstance(options.channels, tuple):
        return [], []
    values = table.head.numbers(columns)[:50]
    counts = [count for count in dict.fromkeys((options.channels or 3, 3, 6, 9, 1)) if len(columns) % count == 0]
    # With the right `count`, values that lie `count` columns apart are successive ones of a channel, and differ least.
    change = {count: np.nansum(np.abs(values[:, count:] - values[:, :-count])) for count in counts}
    best = min(count for count in counts if change[count] <= 1.25 * min(change.values()))
    if len(columns) <= _WIDEST_SAMPLE and best != 3:
        return [], []
    if best < (options.channels or (1 if options.unit == "raw" else 3)):
        raise InputError(
            "its long rows do not run x y z x y z; if each is a recording of one channel, give "
            "--unit raw --rate HZ, and if it has a number for its label, --label-column"
        )
    return [f"channel{number + 1}" for number in range(best)], columns
