"""The files in a folder or zip, and the labels that their places and names give them."""

import io
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TextIO

from tinymgm.reading.plain import name_to_label
from tinymgm.signals.names import words
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES

_SYSTEM = re.compile(
    r"^(\.|~\$|__MACOSX$|__pycache__$|\$RECYCLE|System Volume Information$|Thumbs\.db$|desktop\.ini$|info\.labels$)"
    r"|^(readme|licen[cs]e|credits?|notice)(\.(md|txt|rst))?$",
    re.IGNORECASE,
)
_NO_RECORDING = re.compile(r"\.(md|pdf|png|jpe?g|gif|svg|mp4|mov|html?|docx?|py|ipynb|ino|c|h|mgm|hex|elf)$", re.I)
_SPLITS = {"train", "training", "test", "testing", "validation", "val"}
# A phone app exports one file per sensor. These hold acceleration, the best first.
_EXPORTED = ("total acceleration", "accelerometer", "raw data", "linear acceleration", "linear accelerometer")
_BESIDE_EXPORT = re.compile(
    r"meta(data)?|annotation|gravity|gyroscope|magnetometer|orientation|location( \w+)?|barometer|pressure|light"
    r"|compass|proximity|microphone|pedometer|battery|network|brightness|\w+ uncalibrated"
)


@dataclass(frozen=True)
class Source:
    path: PurePath  # for messages; what is in a zip lies under the zip's own path
    size: int
    open: Callable[[], IO[bytes]]
    label: str | None = None
    notes: tuple[str, ...] = ()
    labelled_elsewhere: bool = False  # a labelling table names it

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        if self.size > MAX_FILE_BYTES:
            raise InputError(f"{self.path}: is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
        with _explained(self.path), io.TextIOWrapper(self.open(), encoding="utf-8-sig", errors="replace") as stream:
            yield stream


@contextmanager
def _explained(path: PurePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}); check the path") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"{path}: the zip cannot be unpacked ({error}); export it again") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the names in the zip are not UTF-8; unpack it yourself") from error


def file_source(path: Path) -> Source:
    with _explained(path):
        return Source(path, path.stat().st_size, lambda: path.open("rb"))


def find_sources(path: Path) -> list[Source]:
    """Every file that should hold recordings, in a fixed order. The first one's notes name those left out."""
    if not path.is_dir() and path.suffix.lower() != ".zip":
        return [replace(file_source(path), label=_label_in_name(path.name))]
    found = [each for each in _files(path) if not any(map(_SYSTEM.search, each.path.relative_to(path).parts))]
    found.sort(key=lambda each: _natural(each.path))
    places = _without_other_sensors([each for each in found if not _NO_RECORDING.search(each.path.name)])
    if not places:
        raise InputError(f"{path}: holds no recordings; they are CSV, text or JSON files")
    inside = {each: place.relative_to(path).parts for each, place in places.items()}
    # Zipping a folder wraps everything in it.
    while _is_wrapped(list(inside.values()), zipped=not path.is_dir()):
        inside = {each: parts[1:] for each, parts in inside.items()}
    split = {parts[0].lower() for parts in inside.values() if len(parts) > 1} <= _SPLITS
    sources = [replace(each, label=_label(parts or (path.name,), split)) for each, parts in inside.items()]
    if left_out := [each.path.name for each in found if each not in places]:
        sources[0] = replace(sources[0], notes=(f"left out of {path}: {abridged(left_out)}",))
    return sources


def abridged(items: list[str] | list[int], total: int | None = None) -> str:
    more = (total or len(items)) - len(items[:5])
    return ", ".join(map(str, items[:5])) + (f" and {more} more" if more else "")


def _files(path: Path) -> Iterator[Source]:
    if not path.is_dir():
        yield from _members(path) if path.suffix.lower() == ".zip" else [file_source(path)]
        return
    with _explained(path):
        children = [child for child in path.iterdir() if not _SYSTEM.search(child.name)]
    for child in children:
        if not (child.is_symlink() and path.resolve().is_relative_to(os.path.realpath(child))):
            yield from _files(child)


def _members(path: Path) -> Iterator[Source]:
    with _explained(path):
        # macOS writes names in UTF-8 without saying so. The archive is closed with the last of its sources.
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    members = [member for member in archive.infolist() if not member.is_dir()]
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it yourself")
    for member in members:
        if member.flag_bits & 1:
            raise InputError(f"{path}: needs a password; unpack it yourself")
        parts = [part for part in PurePosixPath(member.filename.replace("\\", "/")).parts if part.strip("/.")]
        yield Source(PurePath(f"{path}/{'/'.join(parts)}"), member.file_size, partial(archive.open, member))


def _natural(path: PurePath) -> list[str]:
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in path.parts] + [str(path)]


def _without_other_sensors(sources: list[Source]) -> dict[Source, PurePath]:
    """Each source that is kept, with the path that names it: for a phone's export, that of its folder or zip."""
    folders = defaultdict(list)
    for each in sources:
        folder = each.path.parent
        folders[folder.parent if folder.name == "meta" else folder].append(each)
    places = {}
    for folder, files in folders.items():
        stems = {each: "meta" if each.path.parent != folder else words(each.path.stem) for each in files}
        best = next((each for stem in _EXPORTED for each in files if stems[each] == stem), None)
        for each, stem in stems.items():
            if each is best:
                places[each] = folder if folder.suffix.lower() == ".zip" else each.path
            elif not best or not (stem in _EXPORTED or _BESIDE_EXPORT.fullmatch(stem)):
                places[each] = each.path
    return places


def _is_wrapped(places: list[tuple[str, ...]], zipped: bool) -> bool:
    if min(map(len, places)) < 2 or len({parts[0] for parts in places}) > 1:
        return False
    named = zipped or places[0][0].lower().endswith(".zip")
    return named and all(len(parts) > 2 or _label_in_name(parts[1]) for parts in places)


def _label(parts: tuple[str, ...], split: bool) -> str | None:
    if split and (len(parts) > 2 or (len(parts) == 2 and _label_in_name(parts[1]))):
        parts = parts[1:]
    if len(parts) == 1:
        return _label_in_name(parts[0])
    return name_to_label(parts[0].partition(".")[0] if parts[0].lower().endswith(".zip") else parts[0])


def _label_in_name(name: str) -> str | None:
    return name_to_label(name.partition(".")[0]) or None if name.count(".") >= 2 else None
