"""What the folder holds, as the screens show it. The folder is the only state, so it is read again when it changes."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tinymgm.estimator.labels import labels_in
from tinymgm.estimator.training_data import TrainingData
from tinymgm.folder.files import files_of, on_disk, options_of
from tinymgm.folder.inbox import IGNORED
from tinymgm.folder.settings import TRAINING, read_settings
from tinymgm.reading.reader import read_files
from tinymgm.reading.sources import INBOX
from tinymgm.signals.doubts import Doubt, odd_repetitions
from tinymgm.signals.recording import Recording
from tinymgm.studio.pictures import Scale, scale_for
from tinymgm.training.takes import Takes, cut_takes
from tinymgm.training.task import UnclearTaskError
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.model import Task


@dataclass(eq=False)
class Shelf:
    stamp: str | None = None  # None until the folder has been read
    files: dict[str, list[Recording]] = field(default_factory=dict)  # by source
    problems: dict[str, str] = field(default_factory=dict)  # by source, or under "" for the folder as a whole
    newest: str | None = None  # the source that was written last
    data: TrainingData | None = None
    takes: Takes | None = None  # None unless the task is known
    question: UnclearTaskError | None = None
    examples: dict[str, list[Recording]] = field(default_factory=dict)  # by label: repetitions, marks or whole takes
    ignored: dict[str, str] = field(default_factory=dict)  # labels, each with the reason
    doubts: list[Doubt] = field(default_factory=list)
    scale: Scale = field(default_factory=lambda: scale_for([], False))

    @property
    def task(self) -> Task | None:
        return self.takes.task if self.takes else None

    @property
    def labels(self) -> list[str]:
        return [label for label in self.examples if label not in self.ignored]

    @property
    def unnamed(self) -> list[str]:
        return [source for source, found in self.files.items() if not any(map(_is_labelled, found))]

    @property
    def marked(self) -> list[str]:
        return [source for source, found in self.files.items() if found[0].marks is not None]

    def examples_in(self, source: str | None) -> list[Recording]:
        return [each for examples in self.examples.values() for each in examples if each.source == source]

    def some_recordings(self) -> list[Recording]:
        """A dozen at most, from all over the folder."""
        files = list(self.files.values())
        return [max(found, key=len) for found in files[:: len(files) // 13 + 1]]

    def sources_of(self, label: str) -> list[str]:
        return [source for source, found in self.files.items() if label in labels_in(found)]


class ShelfReader:
    """Reads each file only when it has changed, and on its own, so that one bad file does not hide the others."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[Hashable, list[Recording] | str] = {}

    def read(self) -> Shelf:
        shelf = Shelf(stamp_of(self._folder))
        try:
            self._read_files(shelf)
            if recordings := [each for found in shelf.files.values() for each in found if _is_labelled(each)]:
                self._cut(shelf, [each for each in recordings if not each.held_out])
        except (TinymgmError, OSError) as error:
            shelf.problems[""] = str(error)
        except Exception as error:  # Even then the page must stay, so that the user can undo what led to it.
            logging.exception("Reading %s failed", self._folder)
            shelf.problems[""] = f"something went wrong in tinymgm itself, as it read the folder: {error!r}"
        return shelf

    def _read_files(self, shelf: Shelf) -> None:
        options, known = options_of(self._folder), dict[Hashable, list[Recording] | str]()
        for file in files_of(self._folder):
            versions = file_stamp(file.path), file.marks and file_stamp(file.marks.file.path), repr(options)
            key = file.path, file.label, file.label_doubt, file.subject, file.held_out, versions
            try:
                found = self._known.get(key) or read_files([file], options)
            except InputError as error:
                found = str(error)
            if isinstance(found, str):
                shelf.problems[str(file.path)] = found
            else:
                shelf.files[str(file.path)] = found
            known[key] = found
        self._known = known
        shelf.newest = max(shelf.files, key=lambda source: (file_stamp(Path(source)) or (0, 0))[1], default=None)

    def _cut(self, shelf: Shelf, recordings: list[Recording]) -> None:
        settings = read_settings(self._folder)
        present = labels_in(recordings)
        options = {name: value for name, value in settings.items() if name in TRAINING}
        options["ignore"] = tuple(label for label in options.get("ignore", ()) if label in present)
        shelf.data = TrainingData(recordings, options, options, self._folder, settings.get("task-kept-for", ()))
        try:
            takes = shelf.takes = shelf.data.takes()
        except InputError as error:
            # The pictures are needed most when something is amiss. Clips are cut only where that is plain.
            shelf.question = error if isinstance(error, UnclearTaskError) else None
            takes = cut_takes(recordings, "clips", [*options["ignore"], IGNORED], spots=False)
        examples = defaultdict(list)
        for each in takes.recordings:
            examples[str(each.label)].append(each)
        shelf.ignored = takes.ignored
        shelf.examples = dict(sorted(examples.items(), key=lambda item: (item[0] in takes.ignored, item[0].casefold())))
        learned = [each for each in takes.recordings if each.label not in takes.ignored]
        shelf.doubts = takes.doubts + (odd_repetitions(learned) if takes.task == "gestures" else [])
        centred = shelf.task == "machine" or recordings[0].unit == "raw"
        shelf.scale = scale_for([each.samples for each in takes.recordings or recordings], centred)


def stamp_of(folder: Path) -> str:
    """Changes whenever anything does that training would read."""
    found = []
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != INBOX)
        paths = (Path(place, name) for name in sorted(names) if not (name.startswith(".") or name.endswith(".mgm")))
        found += [(path.relative_to(folder).as_posix(), file_stamp(path)) for path in paths]
    return hashlib.sha256(repr(found).encode()).hexdigest()


def file_stamp(path: PurePath) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except NotADirectoryError:
        return file_stamp(on_disk(path))
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _is_labelled(recording: Recording) -> bool:
    return recording.label is not None or recording.marks is not None
