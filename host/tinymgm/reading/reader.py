"""From a path to recordings, whole or in pieces."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tinymgm.reading.cutting import Cutter
from tinymgm.reading.documents import as_table
from tinymgm.reading.labelling import is_labelling, labelled_spans
from tinymgm.reading.options import Channels, Options, parse_options
from tinymgm.reading.sources import Source, file_source, find_sources
from tinymgm.reading.table import Table
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError


def read(
    path: str | os.PathLike[str],
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    channels: Channels = None,
    axes: str | None = None,
) -> list[Recording]:
    """The recordings in a file, zip or folder, evenly spaced and in milli-g.

    `rate_hz` and `unit` ("g", "mg" or "m/s2") are for files that don't say; `unit="raw"` leaves values as they are.
    `channels` are names or a count, by default the three axes of acceleration. `axes="-y,x,z"` turns them.
    Each recording's `notes` tell what was inferred.
    """
    return read_with(Path(path), parse_options(rate_hz, unit, channels, axes))


def read_with(path: Path, options: Options) -> list[Recording]:
    return [recording for source in find_sources(path) for recording in _whole(source, options)]


def read_in_pieces(
    source: Source, options: Options, notes: list[str], on_read: Callable[[int], None] | None = None
) -> Iterator[Iterator[Recording]]:
    """For each recording its pieces, in bounded memory. `notes` is complete once all have been taken."""
    notes += source.notes
    with source.text() as text:
        name = str(source.path)
        table = Table(as_table(source, text), name, on_read)
        if not is_labelling(table):
            yield from Cutter(table, source.label, options, notes).recordings()
        elif source.labelled_elsewhere:
            raise InputError(f"{name}: is a labelling table, where a recording is needed")
        else:
            for span in labelled_spans(table, lambda path: _named_in_table(path, options), notes):
                yield iter([span])


def _named_in_table(path: Path, options: Options) -> list[Recording]:
    sources = find_sources(path) if path.suffix.lower() == ".zip" else [file_source(path)]
    return [each for source in sources for each in _whole(replace(source, labelled_elsewhere=True), options)]


def _whole(source: Source, options: Options) -> list[Recording]:
    notes: list[str] = []
    recordings = []
    for first, *others in read_in_pieces(source, options, notes):
        samples = np.concatenate([first.samples, *(piece.samples for piece in others)]) if others else first.samples
        recordings.append(replace(first, samples=samples))
    return [replace(each, notes=tuple(dict.fromkeys([*each.notes, *notes]))) for each in recordings]
