"""Writing an export into a folder, without touching the user's own files there."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import locked, write_files
from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import FIRMWARE
from tinymgm_codegen.targets import FORMATS
from tinymgm_codegen.targets.c import check_name
from tinymgm_codegen.targets.ownership import (
    MANIFEST,
    Entry,
    digest,
    manifest_text,
    read_manifest,
    says_generated,
)

_EXAMPLES = ("examples/", "samples/")
_BUILD_FILES = ("CMakeLists.txt", "Kconfig", ".yml", "library.json", "library.properties")


class Outcome(NamedTuple):
    written: list[Path]
    kept: list[Path]  # examples and build files that were not overwritten, as they may hold the user's work
    outdated: list[str]  # the names of other models in the folder, if this export changed the headers that they share


def format_named(layout: str) -> ModuleType:
    return import_module(f"{__package__}.{FORMATS[layout]}")


def write_package(
    model: Model, name: str, layout: str, folder: Path, named_after: str = "", **options: object
) -> Outcome:
    """Export the model into `folder`, in the format named `layout`. The `options` go to that format's `files`.

    `named_after` is the model's file if `name` was made from that file's name, and is otherwise empty.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a folder")
    check_name(name)
    files = format_named(layout).files(model, name, **options)
    entry = Entry(name, layout, {path: digest(content) for path, content in files.items()}, named_after)
    try:
        with locked(folder / MANIFEST):
            return _write(folder, entry, files)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot use it ({error.strerror}); export into another folder") from error


def _write(folder: Path, entry: Entry, files: Mapping[str, str | bytes]) -> Outcome:
    manifest = read_manifest(folder)
    others = [each for each in manifest if (each.name, each.format) != (entry.name, entry.format)]
    present = _neighbours(folder, files)
    models = _models_among(present)
    _check_name_is_free(folder, entry, manifest, models)

    changed = [path for path in files if path in present and digest(present[path]) != entry.files[path]]
    kept = [path for path in changed if not _may_replace(folder, path, present[path], entry, manifest)]
    # A source that only an earlier export needed could clash with this export's, so it is deleted.
    unneeded = present.keys() - files.keys() - {path for other in others for path in other.files}
    stale = [path for path in unneeded if _is_listed(path, present[path], manifest)]
    written = {folder / path: content for path, content in files.items() if path not in kept}
    write_files(written | {folder / MANIFEST: manifest_text([*others, entry])})
    for path in stale:
        (folder / path).unlink()
    scorer_changed = any(_is_shared(path) for path in changed)
    outdated = sorted(models - {entry.name}) if scorer_changed else []
    return Outcome(list(written), [folder / path for path in kept], outdated)


def _neighbours(folder: Path, files: Mapping[str, object]) -> dict[str, bytes]:
    """What `folder` already holds, by path: any of `files`, and all C or C++ in the folders where their C goes."""
    paths = {folder / path for path in files}
    for parent in {path.parent for path in paths if path.suffix in (".c", ".h")}:
        paths.update(path for path in parent.glob("*") if path.suffix in (".c", ".cpp", ".h"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths) if path.is_file()}


def _models_among(present: Mapping[str, bytes]) -> set[str]:
    """The names of the models whose generated C headers are among `present`, whichever tinymgm release wrote them."""
    headers = (content for path, content in present.items() if path.endswith(".h") and says_generated(content))
    return {name.decode() for header in headers for name in re.findall(rb"void (\w+)_init\(\1_state_t", header)}


def _check_name_is_free(folder: Path, entry: Entry, manifest: list[Entry], models: set[str]) -> None:
    # An earlier export holds on to its name only while all the files that are named after it still exist.
    standing = [each for each in manifest if all((folder / path).exists() for path in each.files if each.name in path)]
    for name in models | {each.name for each in standing}:
        if name != entry.name and name.lower() == entry.name.lower():
            raise InputError(
                f"{folder}: holds the model {name}, and neither C's constants nor some disks can tell {entry.name}"
                f" from that; give --name {name} to replace it, or another --name to keep both"
            )
    for each in standing:
        if each.name == entry.name and len({each.named_after, entry.named_after} - {""}) == 2:
            raise InputError(
                f"{folder}: holds {each.named_after} under the name {each.name}, which {entry.named_after} would get"
                f" too; give --name {each.name} to replace it, or another --name to keep both"
            )


def _is_listed(path: str, content: bytes, manifest: list[Entry]) -> bool:
    return any(each.files.get(path) == digest(content) for each in manifest)


def _is_shared(path: str) -> bool:
    """Whether the file is the same for every model, as the scorer's headers are."""
    return any(FIRMWARE.rglob(Path(path).name))


def _may_replace(folder: Path, path: str, content: bytes, entry: Entry, manifest: list[Entry]) -> bool:
    """Whether the export may overwrite the existing file at `path`, whose `content` differs from the new one.

    False means that it is an example or a build file, which is kept. Any other file of the user's raises InputError.
    """
    own = [each for each in manifest if each.name == entry.name]
    if _is_listed(path, content, manifest if _is_shared(path) else own):
        return True
    was_written = any(path in each.files for each in own)
    if path.startswith(_EXAMPLES) or (was_written and path.endswith(_BUILD_FILES)):
        return False
    if says_generated(content) and (
        was_written or _is_shared(path) or not any(path in each.files for each in manifest)
    ):
        return True
    cause = "has been changed since it was exported" if was_written else f"is not from an export of {entry.name}"
    raise InputError(f"{folder / path}: {cause}; move it away, or give the model a folder of its own")
