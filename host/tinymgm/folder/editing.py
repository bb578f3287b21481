"""Relabelling, removing, marking and adding recordings, as one `Change` that can be undone.

A label that a file gets from its name or its folder is changed by moving the file. Any other edit writes the file's
recordings anew as plain takes, and the original goes to the bin.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tinymgm.folder.changes import Change, free_path
from tinymgm.folder.files import files_of, marks_in, on_disk, options_of, take_place, with_label
from tinymgm.folder.settings import SETTINGS_FILE, read_settings, updated_text
from tinymgm.reading.marks import marks_csv, marks_path
from tinymgm.reading.plain import label_to_name, name_to_label, plain_csv
from tinymgm.reading.reader import read_files
from tinymgm.reading.sources import RecordingFile, is_acceleration, single_file
from tinymgm.signals.bursts import find_bursts
from tinymgm.signals.recording import Mark, Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import check_label
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

Times = tuple[float, float]  # a start and an end, in seconds from a file's first sample


@contextmanager
def editing(folder: Path, what: str) -> Iterator["Editor"]:
    """If the edits in the block would change any label but those that they mean to, they are taken back."""
    with Change(folder, what) as change:
        editor = Editor(change)
        yield editor
        editor.keep_labels()


class Editor:
    def __init__(self, change: Change) -> None:
        self.change, self._folder = change, change.folder
        self._files = {str(each.path): each for each in files_of(self._folder)}
        # The label that each file, or each folder of an app's export, must have in the end.
        self._wanted = {Path(source): each.label for source, each in self._files.items()}

    def relabel(self, source: str, label: str | None, times: Times | None = None, old: str | None = None) -> None:
        """Give a file a label, or remove it if that is None.

        Only part of the file is meant if there are `times`, those of a repetition or a mark, or if it has more labels
        than the `old` one.
        """
        file = self._find(source)
        if label is not None:
            check_label(label)
        # A file that cannot be read can still be removed.
        bare = self._read(replace(file, label=None)) if label or times or old else []
        if marks := marks_in(bare):
            chosen = [mark for mark in marks if old in (None, mark.label)]
            if times:
                chosen = [min(chosen, key=lambda mark: abs(mark.start_s + mark.end_s - sum(times)))]
            relabelled = [mark._replace(label=label) for mark in chosen] if label else []
            self.set_marks(source, [*(set(marks) - set(chosen)), *relabelled])
        elif any(each.label or _span(each, times) != (0, len(each)) for each in bare):
            self._rewrite(file, label, times, old)
        elif label:
            self._move(file, label)
        else:
            self._remove(file)

    def rename(self, old: str, new: str | None, sources: Iterable[str]) -> None:
        """Rename a class in the files that hold it. None removes it."""
        for source in sources:
            self.relabel(source, new, old=old)

    def ignore(self, label: str, ignored: bool = True) -> None:
        labels = list(read_settings(self._folder).get("ignore", ()))
        if ignored != (label in labels):
            self.set({"ignore": [each for each in labels if each != label] + [label] * ignored or None})

    def set(self, settings: Mapping[str, Any]) -> None:
        """Change the folder's settings. None takes one out."""
        self.change.write(self._folder / SETTINGS_FILE, updated_text(self._folder, settings))

    def set_marks(self, source: str, marks: list[Mark]) -> None:
        for mark in marks:
            check_label(mark.label)
        self._remove_marks(self._find(source))
        self.change.write(marks_path(self._unit(self._find(source), whole_export=False)), marks_csv(marks))

    def add_take(self, recording: Recording) -> None:
        self._write([recording], take_place(self._folder, self._files.values(), str(recording.label)))

    def add_files(self, files: Mapping[str, Path]) -> list[Recording]:
        """Copy in the files, which are given by name, and return their recordings. Raises if one cannot be read."""
        paths: dict[Path, Path] = {}
        for name in sorted(files, key=lambda name: ".marks." in name):
            path = self._folder / ".".join(label_to_name(name_to_label(part)) for part in name.split(".") if part)
            # A table of marks follows its recording, which may have been given a free name.
            tables = {marks_path(asked): marks_path(given) for asked, given in paths.items()}
            paths[path] = tables.get(path, path) if ".marks." in name else free_path(path)
            self.change.write(paths[path], files[name].read_bytes())
        listed, added = files_of(self._folder), dict[object, RecordingFile]()
        for path in paths.values():
            own = [each for each in listed if path in (on_disk(each.path), each.marks and each.marks.file.path)]
            if not own:
                raise InputError(f"{path}: is no recording, or is one that the folder has already")
            added |= {each.path: each for each in own}
        return read_files(added.values(), options_of(self._folder))

    def keep_labels(self) -> None:
        # A name such as punch.csv is a label only beside others like it, so it may have to become punch.001.csv.
        for file in files_of(self._folder):
            path = Path(file.path)
            if (label := self._wanted.get(path)) and not (file.label or file.marks) and path.exists():
                self._wanted[target := free_path(path.with_name(f"{label_to_name(label)}.001{path.suffix}"))] = label
                self.change.move(path, target)
        had_tests = any(each.held_out for each in self._files.values())  # A class's folder must not become test/.
        for file in files_of(self._folder):
            label = self._wanted.get(Path(file.path)) or self._wanted.get(Path(file.path).parent)
            if label and not file.marks and (label != file.label or (file.held_out and not had_tests)):
                raise InputError(
                    f"{file.path}: would not have the label {label} in a folder that is laid out like this one, so "
                    "nothing was changed; choose another name, or move the files yourself"
                )

    def _find(self, source: str) -> RecordingFile:
        if source not in self._files:
            raise InputError(f"{source}: is no longer in the folder, so nothing was changed")
        return self._files[source]

    def _unit(self, file: RecordingFile, whole_export: bool = True) -> Path:
        """What moves as one: the file, or the zip or folder in which an app exported it with its other sensors."""
        path = on_disk(file.path)
        if whole_export and is_acceleration(path) and path.parent != self._folder:
            path = path.parent
        if path != file.path and sum(Path(source).is_relative_to(path) for source in self._files) > 1:
            raise InputError(f"{path}: holds several recordings, which cannot be changed there; unpack it")
        return path

    def _move(self, file: RecordingFile, label: str) -> None:
        source, place = self._unit(file), take_place(self._folder, self._files.values(), label)
        named = place.with_name(f"{label_to_name(label)}.{source.name}")
        target = free_path(with_label(self._folder, source, file.label, label) or named)
        self.change.move(source, target)
        self._wanted[target] = label

    def _remove(self, file: RecordingFile) -> None:
        self._remove_marks(file)
        self.change.remove(self._unit(file))
        self._wanted.pop(Path(file.path))

    def _remove_marks(self, file: RecordingFile) -> None:
        tables = [each.marks.file.path for each in self._files.values() if each.marks]
        if file.marks and tables.count(file.marks.file.path) > 1:
            raise InputError(f"{file.marks.file.path}: holds the marks of other recordings too; change it yourself")
        if file.marks:
            self.change.remove(Path(file.marks.file.path))

    def _rewrite(self, file: RecordingFile, new: str | None, times: Times | None, old: str | None) -> None:
        takes = defaultdict(list)
        for recording in self._read(file):
            for part in _cut(recording, new, times) if old in (None, recording.label) else [recording]:
                takes[part.take, part.label, part.subject].append(part)
        self._remove(file)
        for (_, label, _), parts in takes.items():
            place = take_place(self._folder, self._files.values(), label) if label else self._folder / "unlabelled.csv"
            if label and (like := with_label(self._folder, self._unit(file), file.label, label)):
                place = like if like.suffix == ".csv" else like.with_name(place.name)
            self._write(parts, place)

    def _read(self, file: RecordingFile) -> list[Recording]:
        """The file's recordings with their own axes, and with a gyroscope's channels too if it has any."""
        file, options = replace(file, label_doubt=None), replace(options_of(self._folder), axes=None)
        with suppress(InputError):
            wide = read_files([file], replace(options, channels=6))
            if all(each.channels[3:] == GYROSCOPE_CHANNELS for each in wide):
                return wide
        return read_files([file], options)

    def _write(self, parts: list[Recording], place: Path) -> None:
        """Write the parts as one take, with a gap in its times wherever something was taken out."""
        path, first = free_path(place), parts[0]
        times = np.concatenate([each.start_s - first.start_s + np.arange(len(each)) / each.rate_hz for each in parts])
        self.change.write(path, plain_csv(replace(first, samples=np.vstack([each.samples for each in parts])), times))
        self._wanted[path] = first.label
        again = self._read(single_file(path))[0]
        same = again.channels == first.channels and np.allclose(again.samples[0], first.samples[0], atol=0.01)
        if first.marks or not same:
            raise InputError(f"{first.name}: cannot be rewritten with this folder's settings, so nothing was changed")


def _span(recording: Recording, times: Times | None) -> tuple[int, int]:
    samples = (np.array(times or (0, np.inf)) - recording.start_s) * recording.rate_hz
    start, stop = np.rint(samples).clip(0, len(recording))
    return int(start), int(stop)


def _cut(recording: Recording, label: str | None, times: Times | None) -> list[Recording]:
    """The recording, cut so that its part at `times` has the label, or is gone. A mere pause beside that goes too."""
    start, stop = _span(recording, times)
    if stop - start < 2:
        return [recording]
    before, chosen, after = (
        replace(recording, samples=recording.samples[first:last], start_s=recording.start_s + first / recording.rate_hz)
        for first, last in ((0, start), (start, stop), (stop, len(recording)))
    )
    sides = [each for each in (before, after) if len(each) > 1]
    kept = [each for each in sides if each.unit != "mg" or len(find_bursts(each.samples, each.rate_hz))]
    return kept + ([replace(chosen, label=label, marks=None)] if label else [])
