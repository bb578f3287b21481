"""Reads a labelling table: the CSV file that `mine` writes, in which the user gives each regime a label."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from tinymgm.reading.sources import abridged
from tinymgm.reading.table import TextTable
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError

HEADER = ("recording", "start_s", "end_s", "regime", "label")


@dataclass(frozen=True)
class _Span:
    line: int
    recording: str
    start_s: float
    end_s: float
    regime: str
    label: str
    subject: str


def is_labelling(table: TextTable) -> bool:
    return set(HEADER) <= {name.lower() for name in table.names}


def labelled_spans(table: TextTable, read: Callable[[Path], list[Recording]], notes: list[str]) -> Iterator[Recording]:
    """Yields the stretches of recordings that the table's rows name, each with its label.

    A row without a label takes the one on its regime's other rows. If those have none, or disagree, it is left out.
    """
    spans = list(_spans(table))
    names = defaultdict(set)
    for span in spans:
        if span.label and span.regime:
            names[span.recording, span.regime].add(span.label)
    read = cache(read)
    unnamed = []
    for span in spans:
        shared = names[span.recording, span.regime]
        label = span.label or (min(shared) if len(shared) == 1 else None)
        if label is None:
            unnamed.append(f"regime {span.regime}" if not shared else f"line {span.line}")
            continue
        recordings = read(Path(table.name).parent / span.recording.replace("\\", "/"))
        parts = [part for recording in recordings if len(part := _part(recording, span))]
        if not parts:
            raise InputError(f"{table.name}: line {span.line}: {span.recording} has no samples between those times")
        yield from (replace(part, label=label, subject=span.subject or part.subject) for part in parts)
    if len(unnamed) == len(spans):
        raise InputError(f"{table.name}: no regime has a name yet; fill in the label on one row of each")
    if unnamed:
        notes.append(f"left out, for want of a label: {abridged(list(dict.fromkeys(unnamed)))}")


def _spans(table: TextTable) -> Iterator[_Span]:
    columns = {name.lower(): index for index, name in enumerate(table.names)}
    for rows in table.blocks():
        times = rows.numbers([columns["start_s"], columns["end_s"]])
        texts = [
            rows.texts(columns[name]) if name in columns else [""] * len(rows)
            for name in ("recording", "regime", "label", "subject")
        ]
        for index, (path, regime, label, subject) in enumerate(zip(*texts, strict=True)):
            line, (start_s, end_s) = rows.first_line + index, times[index]
            if not path and np.isnan(times[index]).all():
                continue
            if not path or not start_s <= end_s or rows.overfull[index]:
                raise InputError(
                    f"{table.name}: line {line} needs a recording, a start_s, a later end_s, and quotes around any "
                    "label with a comma"
                )
            yield _Span(line, path, start_s, end_s, regime, table.check_label(label), subject)


def _part(recording: Recording, span: _Span) -> Recording:
    start, end = (max(0, round((time - recording.start_s) * recording.rate_hz)) for time in (span.start_s, span.end_s))
    start_s = recording.start_s + start / recording.rate_hz
    return replace(recording, samples=recording.samples[start:end], start_s=start_s, take=span.line)
