"""Changes to a folder that lose nothing: each is all or nothing, and can be undone.

A change is a list of moves. What it removes or replaces moves into its own numbered folder in the hidden bin, and what
it writes moves out of there. So undoing it is the same moves backwards, and no file is ever deleted.
"""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import cannot_write, write_file

BIN = ".bin"
_LOG = "change.json"
_ENDING = re.compile(r"(\.marks\.csv|\.[^.]+(\.gz)?|)$", re.IGNORECASE)


class _Log(msgspec.Struct):
    what: str
    moves: list[tuple[str, str]]  # from and to, relative to the folder


class Change:
    """Use it in a `with` block. If the block raises, the folder is put back as it was."""

    def __init__(self, folder: Path, what: str) -> None:
        self.folder, self._log = folder, _Log(what, [])

    def __enter__(self) -> Self:
        for number in count(max(_numbers(self.folder), default=0) + 1):
            self._bin = inside(self.folder, self.folder / BIN / f"{number:04}")
            try:
                self._bin.mkdir(parents=True)
                break
            except FileExistsError:
                continue
            except OSError as error:
                raise cannot_write(self._bin, error) from error
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and self._log.moves:
            _take_back(self.folder, self._bin, self._log)
        with suppress(OSError):
            self._bin.rmdir()

    def move(self, source: Path, target: Path) -> None:
        if os.path.lexists(target):
            raise InputError(f"{target}: exists already; choose another name")
        self._note(source, target)  # The log comes first, so that even a change that is killed half-way can be undone.
        _move(self.folder, source, target)

    def remove(self, path: Path) -> None:
        self.move(path, free_path(self._bin / "removed" / inside(self.folder, path).relative_to(self.folder)))

    def write(self, path: Path, content: str | bytes) -> None:
        draft = self._draft_of(path)
        write_file(draft, content)
        if os.path.lexists(path):
            self.remove(path)
        self.move(draft, path)

    def adopt(self, path: Path) -> None:
        """Count a file that was just made in some other way, so that undoing the change takes it away."""
        self._note(self._draft_of(path), path)

    def _draft_of(self, path: Path) -> Path:
        return self._bin / "written" / str(len(self._log.moves)) / inside(self.folder, path).name

    def _note(self, *move: Path) -> None:
        source, target = (inside(self.folder, path).relative_to(self.folder).as_posix() for path in move)
        self._log.moves.append((source, target))
        write_file(self._bin / _LOG, msgspec.json.encode(self._log))


def last_change(folder: Path) -> str | None:
    """What `undo` would take back, in the words that the change was given."""
    found = _latest(folder)
    return found[1].what if found else None


def undo(folder: Path) -> str:
    """Take back the latest change that is not yet undone, and return its words."""
    if not (found := _latest(folder)):
        raise InputError(f"{folder}: there is nothing to undo")
    _take_back(folder, *found)
    return found[1].what


def inside(folder: Path, path: Path) -> Path:
    """Returns `path`, or raises if writing there would leave the folder, as through a link or a name with `..`."""
    spelled_inside = path != folder and path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts
    if not (spelled_inside and Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(folder))):
        raise InputError(f"{path}: lies outside {folder}, so it is left alone; copy it into that folder")
    return path


def free_path(path: Path) -> Path:
    """`path` if nothing has its stem yet. Otherwise the next free one: wave.002.csv, or walk-2.csv."""
    stem, ending = _split(path)
    taken = {_split(each)[0].casefold() for each in path.parent.glob("*")}
    numbered = re.fullmatch(r"(.*\.)\d{3,}", stem)
    others = (f"{numbered[1]}{number:03}" if numbered else f"{stem}-{number + 1}" for number in count(1))
    while stem.casefold() in taken:
        stem = next(others)
    return path.with_name(stem + ending)


def _split(path: Path) -> tuple[str, str]:
    """A name's stem and ending. A recording and its marks have the same stem."""
    stem, ending, *_ = _ENDING.split(path.name, maxsplit=1)
    return stem, ending


def _numbers(folder: Path) -> list[int]:
    return sorted(int(each.name) for each in (folder / BIN).glob("*") if re.fullmatch(r"[0-9]{4,9}", each.name))


def _latest(folder: Path) -> tuple[Path, _Log] | None:
    for number in reversed(_numbers(folder)):
        place = folder / BIN / f"{number:04}"
        with suppress(OSError, msgspec.DecodeError):
            return place, msgspec.json.decode((place / _LOG).read_bytes(), type=_Log)
    return None


def _take_back(folder: Path, place: Path, log: _Log) -> None:
    # Folders are passed around, so the log's paths are checked like any other input.
    moves = [(inside(folder, folder / source), inside(folder, folder / target)) for source, target in log.moves]
    inside(folder, place / _LOG)
    targets = {target for _, target in moves}
    # A new file may have taken a name meanwhile. Then the old file comes back under a free one, and its marks with it.
    displaced = {(path.parent, _split(path)[0]) for path, _ in moves if path not in targets and os.path.lexists(path)}
    stems: dict[tuple[Path, str], str] = {}
    for source, target in reversed(moves):
        if os.path.lexists(target):
            stem, ending = _split(source)
            if (source.parent, stem) in displaced or os.path.lexists(source):
                stem = stems.setdefault((source.parent, stem), _split(free_path(source))[0])
            _move(folder, target, source.with_name(stem + ending))
    (place / _LOG).replace(place / "undone.json")


def _move(folder: Path, source: Path, target: Path) -> None:
    try:
        inside(folder, target).parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
    except OSError as error:
        raise cannot_write(target, error) from error
    with suppress(OSError):  # A class's folder goes when its last file does.
        for parent in source.relative_to(folder).parents[:-1]:
            (folder / parent).rmdir()
