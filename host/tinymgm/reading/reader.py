"""Reads the recordings at a path, either whole or a part at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from tinymgm.reading.cutting import Cutter
from tinymgm.reading.documents import open_table
from tinymgm.reading.labelling import is_labelling, labelled_spans
from tinymgm.reading.options import Channels, Options, parse_options
from tinymgm.reading.places import find_files
from tinymgm.reading.sources import RecordingFile, files_under, single_file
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
) -> list[Recording]:
    """The recordings in a file, zip or folder, evenly spaced and in milli-g.

    Give `rate_hz` for files that don't state their rate, and `unit` ("g", "mg" or "m/s2") or `counts_per_g` for those
    that don't state their unit; `unit="raw"` leaves values as they are. `channels` are names or a count, by default the
    three axes of acceleration. `axes="-y,x,z"` takes the file's -y as x, and its x as y. `labels` settles whether
    folders or file names are the labels, and `part` chooses between train/ and test/ where the path holds both. Each
    recording's `notes` tell what was inferred.
    """
    if labels not in (None, "folders", "names") or part not in ("train", "test", "all"):
        raise InputError('labels must be "folders" or "names", and part "train", "test" or "all"')
    files = find_files([Path(path)], labels)
    if part != "all" and any(each.held_out for each in files):
        note = f'only the {part} part was read; part="train", "test" or "all" chooses'
        files = [replace(each, notes=(*each.notes, note)) for each in files if each.held_out == (part == "test")]
    return read_files(files, parse_options(rate_hz, unit, channels, axes, counts_per_g=counts_per_g))


def read_files(files: Iterable[RecordingFile], options: Options) -> list[Recording]:
    recordings = []
    for file in files:
        found = _whole(file, options)
        if file.label_doubt and not any(each.label for each in found):
            raise InputError(f"{file.path}: {file.label_doubt}")
        recordings += found
    return _with_one_name_a_person(recordings)


def read_in_pieces(
    file: RecordingFile, options: Options, notes: list[str], on_read: Callable[[int], None] | None = None
) -> Iterator[Iterator[Recording]]:
    """Yields each of the file's recordings as an iterator of its successive parts, so that memory stays bounded.

    Sentences about what was inferred, such as the unit, are added to `notes` until the last part has been read.
    """
    notes += file.notes
    with open_table(file, on_read) as table:
        notes += table.notes
        if not is_labelling(table):
            yield from Cutter(table, file, options, notes).recordings()
        elif file.labelled_elsewhere:
            raise InputError(f"{table.name}: is a labelling table, where a recording is needed")
        else:
            for span in labelled_spans(table, lambda path: _named_in_table(path, options), notes):
                yield iter([replace(span, held_out=file.held_out)])


def _named_in_table(path: Path, options: Options) -> list[Recording]:
    files = files_under(path) if path.suffix.lower() == ".zip" else [single_file(path)]
    return [each for file in files for each in _whole(replace(file, labelled_elsewhere=True), options)]


def _whole(file: RecordingFile, options: Options) -> list[Recording]:
    notes: list[str] = []
    recordings = []
    for first, *others in read_in_pieces(file, options, notes):
        samples = np.concatenate([first.samples, *(piece.samples for piece in others)]) if others else first.samples
        recordings.append(replace(first, samples=samples))
    return [replace(each, notes=tuple(dict.fromkeys([*each.notes, *notes]))) for each in recordings]


def _with_one_name_a_person(recordings: list[Recording]) -> list[Recording]:
    """Gives each person one spelling. If Ada and ada were two, a model could be tested on someone it trained on."""
    names = people_named([each.subject for each in recordings])
    return [
        each
        if name == each.subject
        else replace(each, subject=name, notes=(*each.notes, f"took the subject {each.subject!r} for {name!r}"))
        for each, name in zip(recordings, names, strict=True)
    ]
