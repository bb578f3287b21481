"""A folder's files with their labels, and where another take belongs among them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

from tinymgm.folder.settings import READING, keywords, read_settings
from tinymgm.reading.options import Options, parse_options
from tinymgm.reading.places import find_files
from tinymgm.reading.plain import label_to_name, name_to_label
from tinymgm.reading.sources import NoRecordingsError, RecordingFile
from tinymgm.signals.recording import Mark, Recording


def options_of(folder: Path) -> Options:
    reading = {name: value for name, value in read_settings(folder).items() if name in READING and name != "labels"}
    return parse_options(**keywords(reading))


def files_of(folder: Path) -> list[RecordingFile]:
    """Each file with the label that its place gives it in training. A folder that is empty or absent has none."""
    try:
        files = find_files([folder], read_settings(folder).get("labels")) if folder.exists() else []
    except NoRecordingsError:
        return []
    if any(each.label for each in files if not each.reviewed):
        return files
    return [replace(each, label=each.label or each.spare_label) for each in files]


def on_disk(path: PurePath) -> Path:
    """The file that holds `path`: itself, or the zip that it is in."""
    return next((each for each in Path(path).parents if each.is_file()), Path(path))


def marks_in(recordings: list[Recording]) -> list[Mark]:
    """The marks of one file's recordings, with their times from the file's first sample."""
    pairs = ((each.start_s, mark) for each in recordings for mark in each.marks or ())
    return [Mark(offset_s + start_s, offset_s + end_s, label) for offset_s, (start_s, end_s, label) in pairs]


def take_place(folder: Path, files: Iterable[RecordingFile], label: str) -> Path:
    """The path of a label's first take: in a folder of its own, if that is how the other takes lie."""
    name = label_to_name(label)
    for file in files:
        parents = on_disk(file.path).relative_to(folder).parts[:-1]
        labels = list(map(name_to_label, parents))
        if file.label in labels and not (file.held_out or file.reviewed):
            return folder.joinpath(*parents[: labels.index(str(file.label))], name, f"{name}.001.csv")
    return folder / f"{name}.001.csv"


def with_label(folder: Path, path: Path, old: str | None, new: str) -> Path | None:
    """The path with `new` wherever its folders or its name start with the label `old`. None if they nowhere do."""
    parts = [part.partition(".") for part in path.relative_to(folder).parts]
    names = [(label_to_name(new) if name_to_label(first) == old else first) + dot + rest for first, dot, rest in parts]
    return folder.joinpath(*names) if any(name_to_label(first) == old for first, _, _ in parts) else None
