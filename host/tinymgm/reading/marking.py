"""Pairs tables of marks with their recordings, and places each mark in the recording that it falls in."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, compress
from pathlib import Path, PurePath

import numpy as np

from tinymgm.reading.clock import Clock
from tinymgm.reading.marks import NEEDS, holds_marks, read_rows
from tinymgm.reading.sources import (
    NO_RECORDING,
    MarkRow,
    MarkTable,
    RecordingFile,
    abridged,
    explained,
    files_under,
    is_acceleration,
    single_file,
    stem_of,
)
from tinymgm.signals.recording import Mark, Recording
from tinymgm_codegen.errors import InputError

_LEEWAY_S = 1.0  # A mark that lies further than this outside its file shows that its times are misread.


def with_marks(found: list[list[RecordingFile]]) -> list[list[RecordingFile]]:
    """Takes the files under each path, and moves each table of marks among them into its recording's `marks`.

    A recording brings the table beside it, and a table brings its recordings, even if they were not among the paths.
    """
    tables = {each.path: each for each in chain(*found) if _is_named_as_marks(each.path) or holds_marks(each)}
    groups = [[each for each in files if each.path not in tables] for files in found]
    listed = {_absolute(_whole(each.path)) for each in chain(*groups)}
    by_name = _by_name(map(PurePath, listed))
    on_disk = cache(lambda folder: _by_name(at for at in Path(folder).glob("*.*") if not NO_RECORDING.search(at.name)))
    paired: dict[str, MarkTable] = {}

    def beside(path: PurePath) -> list[PurePath]:
        return on_disk(_name(path)[0]).get(_name(path), [])

    def pair(recording: PurePath, table: MarkTable) -> None:
        if (other := paired.setdefault(_absolute(recording), table)) is not table:
            raise InputError(f"{recording}: has marks in both {other.file.path} and {table.file.path}; keep one table")

    for files, group in zip(found, groups, strict=True):
        for file in (each for each in files if tables.get(each.path) is each):
            for path, table in _recordings_of(file, by_name.get(_name(file.path)) or beside(file.path), listed):
                if path in tables:
                    raise InputError(f"{file.path}: names {path}, which is a table of marks and not a recording")
                pair(path, table)
                if _absolute(path) not in listed:
                    named = files_under(Path(path)) if path.suffix.lower() == ".zip" else [single_file(Path(path))]
                    group += [replace(each, place=(*file.place[:-1], path.name)) for each in named]
    for each in chain(*groups):
        if _absolute(path := _whole(each.path)) not in paired:
            for other in filter(_is_named_as_marks, beside(path)):
                pair(path, MarkTable(single_file(Path(path.with_name(other.name)))))
        each.marks = paired.get(_absolute(path))
    return groups


def _absolute(path: PurePath) -> str:
    return os.path.normpath(Path(path).absolute())  # Links are not followed, since a table goes by the link's name.


def _is_named_as_marks(path: PurePath) -> bool:
    return stem_of(path.name).lower().endswith(".marks")


def _whole(path: PurePath) -> PurePath:
    """The file that a table would name: an app's zipped export, rather than the file of acceleration in it."""
    return path.parent if path.parent.suffix.lower() == ".zip" and is_acceleration(path) else path


def _name(path: PurePath) -> tuple[str, str]:
    """What a recording and its table have in common: their folder, and NAME."""
    return _absolute(path.parent), stem_of(path.name).casefold().removesuffix(".marks")


def _by_name(paths: Iterable[PurePath]) -> dict[tuple[str, str], list[PurePath]]:
    named = defaultdict(list)
    for path in paths:
        named[_name(path)].append(path)
    return named


def _recordings_of(
    file: RecordingFile, namesakes: list[PurePath], listed: set[str]
) -> Iterator[tuple[PurePath, MarkTable]]:
    beside = [path.name for path in namesakes if path.name != file.path.name and not _is_named_as_marks(path)]
    if len(beside) > 1:
        raise InputError(f"{file.path}: could be the marks of {abridged(beside)}; rename all but one")
    if beside:
        yield file.path.with_name(beside[0]), MarkTable(file)
        return
    tables = read_rows(file)
    if "" in tables or not tables:
        raise InputError(f"{file.path}: holds marks, but no recording beside it has its name; {NEEDS}")
    for name, rows in tables.items():
        path = PurePath(os.path.normpath(file.path.parent / name.replace("\\", "/")))
        if _absolute(path) not in listed and all(row.is_stamp for row in rows):  # Label Studio keeps no folders.
            same = [each for each in map(PurePath, listed) if each.name == name]
            path = same[0] if len(same) == 1 else path
        yield path, MarkTable(file, tuple(rows))


def marked(
    recordings: list[Recording], table: MarkTable, clock: Clock, nothing_between: bool, notes: list[str]
) -> list[Recording]:
    """The recordings of one file, with the table's marks.

    `mine`'s table says nothing of its unnamed rows. So its named ones are cut out, unless `nothing_between` is set.
    """
    with explained(table.file.path):
        every_row = _rows_for(table, recordings[0].source) if table.rows is None else table.rows
        rows = _named(every_row, notes)
        times = _in_seconds(rows, recordings[-1], clock, notes)
    partial = any(row.regime is not None for row in every_row) and not nothing_between
    subjects = {row.subject for row in rows if row.subject}
    result, placed = [], np.zeros(len(rows), bool)
    for recording in recordings:
        spans, length_s = times - recording.start_s, len(recording) / recording.rate_hz
        within = (spans[:, 0] < length_s - 1e-6) & ((spans[:, 1] > 1e-6) | (spans[:, 0] >= 0))
        placed |= within
        found = list(zip(compress(rows, within), spans[within].clip(0, length_s).round(6).tolist(), strict=True))
        if partial:
            result += [part for row, span in found if len(part := _cut_out(recording, row, *span))]
        else:
            marks = tuple(sorted({Mark(start_s, end_s, row.label) for row, (start_s, end_s) in found}))
            subject = recording.subject or (min(subjects) if len(subjects) == 1 else None)
            result.append(replace(recording, label=None, marks=marks, subject=subject))
    if not result:
        raise InputError(f"{table.file.path}: no row has any samples between its times")
    if not placed.all():
        lost = [row.where for row in compress(rows, ~placed)]
        notes.append(f"left out of {table.file.path.name}, since no samples lie there: {abridged(lost)}")
    return result


def _rows_for(table: MarkTable, source: str) -> tuple[MarkRow, ...]:
    tables = read_rows(table.file)
    ours = [name for name in tables if len(tables) == 1 or _name(PurePath(name))[1] == _name(table.file.path)[1]]
    if len(ours) != 1:
        raise InputError(f"does not say which of its marks are those of {source}; {NEEDS}")
    return tuple(tables[ours[0]])


def _named(rows: tuple[MarkRow, ...], notes: list[str]) -> list[MarkRow]:
    """The rows that have a label. A row without one takes that of its regime's other rows, if they agree."""
    names: dict[str | None, set[str]] = defaultdict(set)
    for row in rows:
        if row.label and row.regime:
            names[row.regime].add(row.label)
    agreed = {regime: min(labels) for regime, labels in names.items() if len(labels) == 1}
    filled = [row._replace(label=row.label or agreed.get(row.regime, "")) for row in rows]
    unnamed = [row.where if names[row.regime] else f"regime {row.regime}" for row in filled if not row.label]
    if rows and len(unnamed) == len(rows):
        raise InputError("no regime has a name yet; fill in the label on one row of each")
    if unnamed:
        notes.append(f"left out, for want of a label: {abridged(list(dict.fromkeys(unnamed)))}")
    return [row for row in filled if row.label]


def _in_seconds(rows: list[MarkRow], last: Recording, clock: Clock, notes: list[str]) -> np.ndarray:
    """Each row's start and end, in seconds from the first sample of the file whose `last` recording is given."""
    length_s = last.start_s + len(last) / last.rate_hz

    def outside(times: np.ndarray) -> np.ndarray:
        return ~((times[:, 0] < length_s + _LEEWAY_S) & (times[:, 1] > -_LEEWAY_S) & (times[:, 0] <= times[:, 1]))

    title = clock.times.title if clock.times else "the numbers of samples"
    edges = [edge for row in rows for edge in (row.start, row.end)]
    if rows and rows[0].is_stamp:
        times = clock.seconds(edges).reshape(-1, 2)
        notes.append(f"took Label Studio's times for {title}")
    else:
        times = np.array(edges, float).reshape(-1, 2)
        if rows and clock.first_s > 0.1 and not outside(times - clock.first_s).any():
            fits = not outside(times).any()
            times = times if fits else times - clock.first_s
            notes.append(f"took the marks' times {'from the first sample, not ' * fits}for those in {title}")
    if (strays := outside(times)).any():
        raise InputError(
            f"{rows[int(strays.argmax())].where}: {last.source} lasts {length_s:.6g} s, and has no samples at "
            "that time; check the times, which count from its first sample, and the rate"
        )
    return times


def _cut_out(recording: Recording, row: MarkRow, start_s: float, end_s: float) -> Recording:
    start, end = round(start_s * recording.rate_hz), round(end_s * recording.rate_hz)
    return replace(
        recording,
        samples=recording.samples[start:end],
        label=row.label,
        subject=row.subject or recording.subject,
        start_s=recording.start_s + start / recording.rate_hz,
        take=int(row.where.removeprefix("line ")),
    )


def labels_as_marks(recordings: list[Recording]) -> list[Recording]:
    """Joins the recordings that a file's label column cut apart, and makes a mark of each that has a label."""
    runs: list[list[Recording]] = []
    for before, each in zip([None, *recordings], recordings, strict=False):
        goes_on = before and before.label != each.label and before.subject == each.subject
        if not (before and goes_on and each.start_s - before.start_s - len(before) / each.rate_hz < _LEEWAY_S):
            runs.append([])
        runs[-1].append(each)
    joined = []
    for run in runs:
        edges = (np.cumsum([0, *map(len, run)]) / run[0].rate_hz).tolist()
        marks = tuple(Mark(edges[at], edges[at + 1], each.label) for at, each in enumerate(run) if each.label)
        joined.append(replace(run[0], samples=np.concatenate([each.samples for each in run]), label=None, marks=marks))
    return joined
