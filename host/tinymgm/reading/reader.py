"""Reads the recordings at a path, either whole or a part at a time."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal

import numpy as np

from tinymgm.reading.clock import Clock
from tinymgm.reading.cutting import Cutter
from tinymgm.reading.documents import open_table
from tinymgm.reading.marking import labels_as_marks, marked
from tinymgm.reading.options import Channels, Options, parse_options
from tinymgm.reading.places import find_files
from tinymgm.reading.sources import RecordingFile
from tinymgm.reading.table import TextTable
from tinymgm.reading.wide import one_sample_a_row
from tinymgm.signals.names import people_named
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError


def read(
    path: str | os.PathLike[str],
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    channels: Channels = None,
    axes: str | None = None,
    counts_per_g: float | None = None,
    labels: Literal["folders", "names"] | None = None,
    part: Literal["train", "test", "all"] = "train",
    label_column: int | str | None = None,
    unlabelled: Literal["unknown", "nothing"] | None = None,
) -> list[Recording]:
    """The recordings in a file, zip or folder, evenly spaced and in milli-g.

    Give `rate_hz` for files that don't state their rate, and `unit` ("g", "mg" or "m/s2") or `counts_per_g` for those
    that don't state their unit; `unit="raw"` leaves values as they are. `channels` are names or a count, by default the
    three axes of acceleration. `axes="-y,x,z"` takes the file's -y as x, and its x as y. `labels` settles whether
    folders or file names are the labels, and `part` chooses between train/ and test/ where the path holds both.
    `label_column` is a name, or a number from 1. With `unlabelled="nothing"`, labelled rows become marks. Each
    recording's `notes` tell what was inferred, and its `marks` are those of the table NAME.marks.csv beside it.
    """
    if labels not in (None, "folders", "names") or part not in ("train", "test", "all"):
        raise InputError('labels must be "folders" or "names", and part "train", "test" or "all"')
    files = find_files([Path(path)], labels)
    if part != "all" and any(each.held_out for each in files):
        note = f'only the {part} part was read; part="train", "test" or "all" chooses'
        files = [replace(each, notes=(*each.notes, note)) for each in files if each.held_out == (part == "test")]
    options = parse_options(rate_hz, unit, channels, axes, None, counts_per_g, label_column, unlabelled)
    return read_files(files, options)


def read_files(files: Iterable[RecordingFile], options: Options) -> list[Recording]:
    recordings = []
    for file in files:
        notes: list[str] = []
        found = list(map(_joined, read_in_pieces(file, options, notes)))
        if file.label_doubt and not any(each.label or each.marks is not None for each in found):
            raise InputError(f"{file.path}: {file.label_doubt}")
        recordings += [replace(each, notes=tuple(dict.fromkeys(notes))) for each in found]
    return _with_one_name_a_person(recordings)


def read_in_pieces(
    file: RecordingFile, options: Options, notes: list[str], on_read: Callable[[int], None] | None = None
) -> Iterator[Iterator[Recording]]:
    """Yields each of the file's recordings as an iterator of its successive parts, so that memory stays bounded.

    A file with marks is read whole, and each of its recordings is one part.
    Sentences about what was inferred, such as the unit, are in `notes` once the last part has been read.
    """
    notes += file.notes
    if file.reviewed:  # The clip came from the board, so options that adapt other files to the board are not for it.
        count = len(options.channels) if isinstance(options.channels, tuple) else options.channels
        options = replace(options, axes=None, channels=count, counts_per_g=None, label_column=None)
    clocks: list[Clock] = []

    def parts() -> Iterator[Recording]:
        """Each part is read within this one generator, so that an error anywhere in the file is explained."""
        with open_table(file, on_read, options.label_column) as table:
            if rewritten := one_sample_a_row(table, options):
                notes.extend(table.notes)
                table = TextTable(io.StringIO(rewritten), None, None, None)
            cutter = Cutter(table, file, options)
            clocks.append(cutter.clock)
            yield from cutter.parts()
            notes.extend(table.notes)

    found = (pieces for _, pieces in groupby(parts(), lambda part: part.start_s))
    if not (file.marks or options.nothing_between):
        return found
    recordings = list(map(_joined, found))
    if file.marks:
        recordings = marked(recordings, file.marks, clocks[0], options.nothing_between, notes)
    elif not all(each.label for each in recordings):
        recordings = labels_as_marks(recordings)
    return (iter([each]) for each in recordings)


def _joined(pieces: Iterator[Recording]) -> Recording:
    first, *others = pieces
    return replace(first, samples=np.concatenate([each.samples for each in (first, *others)])) if others else first


def _with_one_name_a_person(recordings: list[Recording]) -> list[Recording]:
    """Gives each person one spelling. If Ada and ada were two, a model could be tested on someone it trained on."""
    names = people_named([each.subject for each in recordings])
    return [
        each
        if name == each.subject
        else replace(each, subject=name, notes=(*each.notes, f"took the subject {each.subject!r} for {name!r}"))
        for each, name in zip(recordings, names, strict=True)
    ]
