"""The options and the file reading shared by all commands that take recordings."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import note, progress
from tinymgm_codegen.errors import InputError

if TYPE_CHECKING:
    from tinymgm.signals.recording import Recording
    from tinymgm_codegen.model.signal import Signal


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
    @wraps(command)
    def with_reading(*arguments: Any, **options: Any) -> Any:
        reading = {name: options.pop(name) for name in ("rate_hz", "unit", "channels", "axes", "counts_per_g")}
        return command(*arguments, reading=reading, **options)

    return with_reading


def read_all(
    paths: Iterable[str | Path],
    reading: dict[str, Any],
    *,
    labelled: bool = False,
    signal: "Signal | None" = None,
    labels: str | None = None,
    with_held_out: bool = False,
) -> "list[Recording]":
    """Read the recordings, and print what was inferred about them.

    With `signal`, which describes a model's input, the channels that the model takes are read.
    With `labelled`, a file without a label is an error, and a test/ folder is left out unless `with_held_out` is set.
    """
    from tinymgm.reading.options import parse_options
    from tinymgm.reading.places import find_files
    from tinymgm.reading.reader import read_files

    files = find_files(map(Path, paths), labels)
    if not labelled:
        files = [replace(each, label_doubt=None) for each in files]
    elif not with_held_out and (held_out := [each for each in files if each.held_out]):
        say_notes(
            (str(each.path), "kept for testing, and not learned; tinymgm evaluate tests on it") for each in held_out
        )
        files = [each for each in files if not each.held_out]
    recordings = read_files(files, replace(parse_options(**reading, signal=signal), needs_labels=labelled))
    say_notes((recording.source, text) for recording in recordings for text in recording.notes)
    if labelled:
        recordings = _labelled(recordings, {str(each.path): each.spare_label for each in files})
        _warn_of_near_twins({str(each.label) for each in recordings})
    return recordings


def stream_all(
    paths: Iterable[str | Path], reading: dict[str, Any], notes: list[tuple[str, str]], signal: "Signal | None" = None
) -> "Iterator[Iterator[Recording]]":
    """Read in bounded memory: for each recording, yield an iterator over its consecutive parts.

    What was inferred is added to `notes` as (file, text), for the caller to give to `say_notes`.
    """
    from tinymgm.reading.options import parse_options
    from tinymgm.reading.places import find_files
    from tinymgm.reading.reader import read_in_pieces

    options = parse_options(**reading, signal=signal)
    sources = find_files(map(Path, paths))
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
    """Print notes that are given as (file, text). Each text is printed once, however many files it is about."""
    sources = defaultdict(list)
    for source, text in dict.fromkeys(notes):
        sources[text].append(source)
    for text, (first, *others) in sources.items():
        note(f"{first}{f' and {len(others)} more' if others else ''}: {text}")


def _labelled(recordings: "list[Recording]", spare_labels: dict[str, str | None]) -> "list[Recording]":
    with_labels = {each.source for each in recordings if each.label is not None}
    if not with_labels:
        for each in recordings:
            if not spare_labels.get(each.source):
                raise _no_label(each.source)
        note("Each recording is labelled with the name of its file or folder.")
        return [replace(each, label=spare_labels[each.source]) for each in recordings]
    unlabelled = [each for each in recordings if each.label is None]
    for each in unlabelled:
        if each.source not in with_labels:
            raise _no_label(each.source)
    say_notes((each.source, "rows without a label are left out") for each in unlabelled)
    return [each for each in recordings if each.label is not None]


def _warn_of_near_twins(labels: set[str]) -> None:
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[unicodedata.normalize("NFKC", label).casefold().strip(" .")].append(label)
    for twins in spellings.values():
        if len(twins) > 1 and len(twins[0]) > 1:
            note(f"{' and '.join(map(repr, twins))} are separate classes; if they are one, spell them alike.")


def _no_label(source: str) -> InputError:
    return InputError(
        f"{source}: has no label; put it in a folder named after its label and give the folder above that, "
        "name it LABEL.anything.csv, or fill in a label column"
    )
