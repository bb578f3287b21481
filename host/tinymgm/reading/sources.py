"""The files in a folder or zip that should hold recordings, and how to open them."""

import csv
import gzip
import io
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple, TextIO, cast

import chardet

from tinymgm.signals.names import words
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, MAX_UNPACKED_BYTES

INBOX = "inbox"  # The folder of clips that nobody has reviewed yet. Nothing in it trains.
MICROBIT_LOG_MARK = b"<!--FS_START"  # The micro:bit's data logger keeps its table in a web page, after this comment.

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "latin-1")
_ENCODING_BYTES = 2**20  # The encoding is told from this much of a file's start.
_HIDDEN = re.compile(r"\.|~\$|__MACOSX$|__pycache__$|\$RECYCLE|System Volume Information$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"Thumbs\.db|desktop\.ini|info\.labels|.*\.(toml|mgm)|(readme|licen[cs]e)(\.(md|txt|rst))?", re.IGNORECASE
)
NO_RECORDING = re.compile(
    r"\.(md|rst|pdf|png|jpe?g|gif|svg|mp4|mov|wav|mp3|aup3|eaf|pfsx|html?|docx?|py|ipynb|ino|c|h|mgm|hex|elf)$"
    r"|^(credits?|notice)(\.txt)?$",
    re.IGNORECASE,
)
# Apps export one file or sheet for each sensor. These are the names of those that hold acceleration, the best first.
ACCELERATION_NAMES = (
    "wrist motion",
    "total acceleration",
    "accelerometer",
    "raw data",
    "acc",
    "linear acceleration",
    "linear accelerometer",
)
_OTHER_SENSORS = re.compile(
    r"meta(data)?|annotation|gravity|gyroscope|magnetometer|orientation|location( \w+)?|barometer|pressure|light"
    r"|compass|proximity|microphone|pedometer|battery|network|brightness|\w+ uncalibrated|activity|heart rate"
    r"|bvp|eda|hr|ibi|temp|tags|info"
)


class NoRecordingsError(InputError):
    """A folder or zip holds nothing that could be a recording."""


class MarkRow(NamedTuple):
    """A mark as its table gives it."""

    where: str  # for messages, such as "line 3"
    start: float | str
    end: float | str
    label: str  # "" in an unnamed row of the table that `mine` writes
    regime: str | None = None  # None except in that table
    subject: str | None = None
    is_stamp: bool = False  # whether start and end are values of the recording's time column, rather than seconds


@dataclass(frozen=True, eq=False)
class MarkTable:
    file: "RecordingFile"
    # If the table names its recordings, the rows of this one. None for a table with the recording's own name.
    rows: tuple[MarkRow, ...] | None = None


@dataclass(eq=False)
class RecordingFile:
    """A file on disk or in a zip, with what its folders and its name say about it, such as its label."""

    path: PurePath  # The path to show in messages. For a file in a zip, it is like data.zip/walk.csv.
    size: int
    open: Callable[[], IO[bytes]]
    place: tuple[str, ...] = ()  # The folders under the path that the user gave, then the file's name.
    gravity: "RecordingFile | None" = None  # The file that holds this one's gravity, if an app saved it separately.
    notes: tuple[str, ...] = ()
    label: str | None = None
    # A label from the file's or its folder's name, used only if no recording has any other label.
    spare_label: str | None = None
    label_doubt: str | None = None  # A message for the user, if it is unclear which folder or name is the label.
    held_out: bool = False  # True if the file is in a test/ folder beside a train/ folder.
    marks: MarkTable | None = None
    subject: str | None = None  # The person that its folder is named after, if it is.
    reviewed: bool = False  # True for a clip that `review` filed under its label.

    @property
    def suffix(self) -> str:
        """The file's suffix in lower case, ignoring any .gz: ".csv" for walk.csv and for walk.csv.gz."""
        return PurePath(without_gz(self.path.name)).suffix.lower()

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with explained(self.path), self.open() as stream:
            if self.size > MAX_FILE_BYTES:
                raise InputError(f"is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
            yield cast(IO[bytes], gzip.open(stream)) if self.path.suffix.lower() == ".gz" else stream  # noqa: SIM115

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        with self.binary() as stream:
            buffer = io.BufferedReader(cast(Any, stream), _ENCODING_BYTES)
            found = chardet.detect(buffer.peek(), max_bytes=_ENCODING_BYTES, include_encodings=_ENCODINGS)
            try:  # chardet names no encoding for a log that is full of a terminal's colour codes.
                yield io.TextIOWrapper(buffer, found["encoding"] or "utf-8")
            except UnicodeError as error:
                raise InputError("is not text in one encoding; save it as CSV in UTF-8") from error

    def whole(self, stream: IO[Any]) -> Any:
        """All of the open file, for formats that cannot be read in blocks."""
        content = stream.read(MAX_DOCUMENT_BYTES + 1) if self.size <= MAX_DOCUMENT_BYTES else None
        if content is None or len(content) > MAX_DOCUMENT_BYTES:
            raise InputError(f"a file of this kind may have {MAX_DOCUMENT_BYTES >> 20} MiB; save it as CSV")
        return content


@contextmanager
def explained(path: PurePath) -> Iterator[None]:
    """Puts the file's name before any InputError, and makes one of any failure to read or unpack the file."""
    try:
        yield
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
        kind = "file" if path.suffix.lower() == ".gz" else "zip"
        raise InputError(f"{path}: the {kind} cannot be unpacked ({error}); export it again") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}); check the path") from error
    except UnicodeError as error:
        raise InputError(f"{path}: the names in the zip are not UTF-8; unpack it yourself") from error


def without_gz(name: str) -> str:
    return re.sub(r"(?i)\.gz$", "", name)


def stem_of(name: str) -> str:
    return PurePath(without_gz(name)).stem


def is_acceleration(path: PurePath) -> bool:
    """Whether the file has the name that an app gives to the acceleration in its export."""
    return words(path.stem) in ACCELERATION_NAMES


def single_file(path: Path) -> RecordingFile:
    with explained(path):
        return RecordingFile(path, path.stat().st_size, lambda: path.open("rb"), (path.name,))


def files_under(path: Path) -> list[RecordingFile]:
    """Every file that should hold recordings, in a fixed order. The first one's notes name the files left out."""
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return [single_file(path)]
    found = [replace(each, place=each.path.relative_to(path).parts) for each in _files(path)]
    found = [each for each in found if not (any(map(_HIDDEN.match, each.place)) or _CLUTTER.fullmatch(each.path.name))]
    found.sort(key=lambda each: _natural(each.path))
    waiting = [each for each in found if INBOX in each.place[:-1]]
    found = [each for each in found if INBOX not in each.place[:-1]]
    kept = _without_other_sensors([each for each in found if _may_be_a_recording(each)])
    if not kept:
        way_out = f"tinymgm review files the clips in its {INBOX}" if waiting else "they are files such as CSV or JSON"
        raise NoRecordingsError(f"{path}: holds no recordings; {way_out}")
    used = {each.path for each in kept} | {each.gravity.path for each in kept if each.gravity}
    if left_out := [each.path.name for each in found if each.path not in used]:
        kept[0].notes += (f"left out of {path}: {abridged(left_out)}",)
    if waiting:
        kept[0].notes += (f"{path / INBOX} is left out until tinymgm review files it",)
    return [replace(each, place=each.place or (path.name,)) for each in kept]


def abridged(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:5])) + (f" and {len(items) - 5} more" if len(items) > 5 else "")


def _files(path: Path) -> Iterator[RecordingFile]:
    if not path.is_dir():
        yield from _members(path) if path.suffix.lower() == ".zip" else [single_file(path)]
        return
    with explained(path):
        children = [child for child in path.iterdir() if not _HIDDEN.match(child.name)]
    for child in children:
        if not (child.is_symlink() and path.resolve().is_relative_to(os.path.realpath(child))):
            yield from _files(child)


def _members(path: Path) -> Iterator[RecordingFile]:
    with explained(path):
        # macOS writes names in UTF-8 without saying so. The archive closes once none of its files is in use.
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it yourself")
    for member in members:
        if member.flag_bits & 1:
            raise InputError(f"{path}: needs a password; unpack it yourself")
        parts = [part for part in PurePosixPath(member.filename.replace("\\", "/")).parts if part.strip("/.")]
        yield RecordingFile(PurePath(f"{path}/{'/'.join(parts)}"), member.file_size, partial(archive.open, member))


def _natural(path: PurePath) -> list[str]:
    """A sort key that puts 2.csv before 10.csv."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in path.parts] + [str(path)]


def _may_be_a_recording(file: RecordingFile) -> bool:
    if file.suffix in (".htm", ".html"):
        with file.binary() as stream:
            return MICROBIT_LOG_MARK in stream.read(4096)
    return not NO_RECORDING.search(file.path.name)


def _without_other_sensors(files: list[RecordingFile]) -> list[RecordingFile]:
    """Where an app exported one file for each sensor, keeps the file of acceleration and drops the other sensors'."""
    folders: dict[PurePath, dict[RecordingFile, str]] = defaultdict(dict)
    for each in files:
        folder = each.path.parent
        if folder.name == "meta":  # The phyphox app puts its metadata in meta/, beside the sensors' files.
            folders[folder.parent][each] = "meta"
        else:
            folders[folder][each] = words(stem_of(each.path.name))
    kept = []
    for folder, stems in folders.items():
        best = next((each for name in ACCELERATION_NAMES for each, stem in stems.items() if stem == name), None)
        # Metadata.csv marks an export of the Sensor Logger app, in which every other file is from one of its sensors.
        only_sensors = "metadata" in stems.values()
        if best:
            best.gravity = next((each for each, stem in stems.items() if stem == "gravity"), None)
            # An app's zipped export is one recording, so the zip's name stands in for the file's name in `place`.
            best.place = best.place[:-1] if folder.suffix.lower() == ".zip" else best.place
        for each, stem in stems.items():
            is_sensor = only_sensors or stem in ACCELERATION_NAMES or _OTHER_SENSORS.fullmatch(stem)
            if best in (None, each) or stem.endswith(" marks") or not is_sensor:
                kept.append(each)
    return kept
