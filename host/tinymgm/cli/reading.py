"""The options and the file reading shared by all commands that take recordings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import note, progress

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording
    from tinymgm_codegen.model.signal import Signal

# The options for reading, each with its keyword in `tinymgm.read`.
READING_SETTINGS = {
    "rate": "rate_hz",
    "unit": "unit",
    "counts-per-g": "counts_per_g",
    "channels": "channels",
    "axes": "axes",
    "label-column": "label_column",
    "unlabelled": "unlabelled",
}

labels_option = click.option(
    "--labels",
    type=click.Choice(["folders", "names"]),
    help="Where the labels are, if both folders and file names could be.",
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --rate, --unit and the like to a command. It gets them as `reading`, a dict of `tinymgm.read`'s keywords."""

    @click.option("--rate", "rate_hz", type=float, metavar="HZ", help="Samples per second, for files that don't say.")
    @click.option(
        "--unit",
        type=click.Choice(["g", "mg", "m/s2", "raw"]),
        help="For files that don't say. With raw, channels are not axes in space.",
    )
    @click.option("--counts-per-g", type=float, metavar="N", help="For files of sensor counts: how many make 1 g.")
    @click.option("--channels", metavar="NAMES|COUNT", help="Columns to read. Default: the three acceleration axes.")
    @click.option("--axes", metavar="X,Y,Z", help="The file's axes that are the board's x, y and z: --axes=-y,x,z.")
    @click.option("--label-column", metavar="NAME|NUMBER", help="The column that holds the labels.")
    @click.option(
        "--unlabelled",
        type=click.Choice(["unknown", "nothing"]),
        help="What happens in rows without a label. Default: unknown, so they are left out.",
    )
    @wraps(command)
    def with_reading(*arguments: Any, **options: Any) -> Any:
        reading = {name: options.pop(name) for name in READING_SETTINGS.values()}
        return command(*arguments, reading=reading, **options)

    return with_reading


def read_all(paths: Iterable[str | Path], reading: dict[str, Any], **how: Any) -> "list[Recording]":
    """`tinymgm.reading.labelled.read_all`, printing its notes."""
    from tinymgm.reading import labelled

    return labelled.read_all(paths, reading, note=note, **how)


def stream_all(
    paths: Iterable[str | Path],
    reading: dict[str, Any],
    notes: list[tuple[str, str]],
    signal: "Signal | None" = None,
    marks: bool = False,
) -> "Iterator[Iterator[Recording]]":
    """Read in bounded memory: for each recording, yield an iterator over its consecutive parts.

    What was inferred is added to `notes` as (file, text), for the caller to give to `say_notes`.
    Only with `marks` is NAME.marks.csv used, and its recording is then read whole.
    """
    from tinymgm.reading.options import parse_options
    from tinymgm.reading.places import find_files
    from tinymgm.reading.reader import read_in_pieces

    options = parse_options(**reading, signal=signal)
    sources = find_files(map(Path, paths))
    if not marks:
        sources = [replace(each, marks=None) if each.marks and each.marks.rows is None else each for each in sources]
    total, done = sum(source.size for source in sources) or 1, 0

    def advance_by(characters: int) -> None:
        nonlocal done
        done += characters
        advance(min(done / total, 1))

    with progress("Reading") as advance:
        for source in sources:
            found: list[str] = []
            yield from read_in_pieces(source, options, found, advance_by)
            notes += [(str(source.path), text) for text in found]


def say_notes(notes: Iterable[tuple[str, str]]) -> None:
    """Print notes that are given as (file, text). Each kind is printed once, however many files it is about."""
    from tinymgm.reading.labelled import tell_notes

    tell_notes(notes, note)
