"""A folder's tinymgm.toml: its options for reading and training, under their names on the command line.

Folders are passed around, so no setting names a path, a port or a command.
"""

import datetime
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from tinymgm.reading.options import parse_options
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.model import Task

SETTINGS_FILE = "tinymgm.toml"
MAX_SETTINGS_BYTES = 256 * 2**10
_HEADING = "# The options with which tinymgm trains on this folder.\n"

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
READING: dict[str, Any] = {
    "rate": float,
    "unit": Literal["g", "mg", "m/s2", "raw"],
    "counts-per-g": float,
    "channels": _Count | str | tuple[str, ...],
    "axes": str,
    "labels": Literal["folders", "names"],
    "label-column": _Count | str,
    "unlabelled": Literal["unknown", "nothing"],
}
TRAINING: dict[str, Any] = {
    "task": Task,
    "preset": Literal["default", "tiny", "max", "paper"],
    "window": _Count | str,
    "ignore": str | int | tuple[str | int, ...],
    "false-events": float | Literal["balanced"],
    "worn": Literal["fixed", "loose", "any"],
    "mirror": Literal["x", "y", "z"],
    "match": Literal["grid", "nearest"],
    **dict.fromkeys(("flash", "ram"), _Count | str),
    **dict.fromkeys(("learnable", "repetitions", "joint"), bool),
    **dict.fromkeys(("model-rate", "alpha", "beta"), float),
    **dict.fromkeys(("spare", "seed", "delay", "dimension", "tau", "bins", "radius", "slide"), _Count),
}
# What is known of the folder, and is no option: the labels for which the user kept the task although the recordings
# suggest another, and for each date the takes that `record` made on it.
FACTS: dict[str, Any] = {"task-kept-for": tuple[str, ...], "days": dict[datetime.date, tuple[str, ...]]}
_TYPES = READING | TRAINING | FACTS
_RIVALS = ({"task", "window"}, {"unit", "counts-per-g"})  # An option replaces a folder's setting of either.


def keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as the keywords of `Classifier`, or of `tinymgm.read`."""
    return {_keyword(name): value for name, value in options.items()}


def _keyword(name: str) -> str:
    return "rate_hz" if name.endswith("rate") else name.replace("-", "_")


def parse_size(text: str | int) -> int:
    size = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(|k|m)i?b?", str(text).strip().lower())
    if not size:
        raise InputError(f"{text!r} is no size; give bytes (8192) or kilobytes (8k)")
    return int(float(size[1]) * {"": 1, "k": 2**10, "m": 2**20}[size[2]])


def parse_settings(content: bytes, source: object) -> dict[str, Any]:
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(f"{source}: is over the limit of {MAX_SETTINGS_BYTES >> 10} kB; shorten or delete it")
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f'{source}: is not TOML in UTF-8 ({error}); write lines such as task = "gestures"') from error
    settings = {}
    for key, value in table.items():
        if (name := _spelt(key)) not in _TYPES:
            raise InputError(f"{source}: has no setting {key!r}; choose from {', '.join(READING | TRAINING)}")
        if name in settings:
            raise InputError(f"{source}: gives {name} twice; keep one")
        try:
            settings[name] = msgspec.convert(value, _TYPES[name])
            if name in ("flash", "ram"):
                settings[name] = parse_size(value)
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{source}: {key} is wrong ({error}); tinymgm train --help says what it takes") from error
    try:
        parse_options(**keywords({name: settings[name] for name in settings.keys() & READING.keys() - {"labels"}}))
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if (ignore := settings.get("ignore")) is not None:
        settings["ignore"] = tuple(map(str, ignore if isinstance(ignore, tuple) else [ignore]))
    return settings


def read_settings(folder: Path) -> dict[str, Any]:
    return parse_settings(_content(folder), folder / SETTINGS_FILE)


def settings_for(paths: Iterable[Path], given: Collection[str] = ()) -> dict[str, Any]:
    """The settings of those paths that are folders, less what the `given` options replace. The folders must agree."""
    left_out = {"days", *given}.union(*(rivals for rivals in _RIVALS if rivals & set(given)))
    each = {path: read_settings(path) for path in paths}
    merged: dict[str, Any] = {}
    for path, settings in each.items():
        for name, value in settings.items():
            if name in left_out:
                continue
            if name in ("ignore", "task-kept-for"):
                merged[name] = tuple(dict.fromkeys(merged.get(name, ()) + value))
            else:
                merged[name] = value
                # Axes would turn every file, but the other options for reading only fill in what a file does not say.
                if rival := next((p for p in each if each[p].get(name, None if name == "axes" else value) != value), 0):
                    raise InputError(f"{path / SETTINGS_FILE}: its {name} is not that of {rival}; make them agree")
    return merged


def reading_for(paths: Iterable[Path], reading: Mapping[str, Any]) -> dict[str, Any]:
    """`reading`, which holds keywords of `tinymgm.read`, with what it leaves open taken from the folders' settings."""
    given = {key: value for key, value in reading.items() if value is not None}
    stored = settings_for(paths, [*TRAINING, *FACTS, "labels", *(name for name in READING if _keyword(name) in given)])
    return keywords(stored) | given


def updated_text(folder: Path, changes: Mapping[str, Any]) -> str:
    """The folder's file with these settings changed, or removed where they are None. The user's comments stay."""
    import tomlkit  # It is slow to import, and most commands only read.

    content = _content(folder)
    parse_settings(content, folder / SETTINGS_FILE)
    try:
        document = tomlkit.parse(content.decode("utf-8-sig") or _HEADING)
    except ValueError as error:
        raise InputError(
            f"{folder / SETTINGS_FILE}: cannot be changed ({error}); write that line more plainly"
        ) from error
    for name, value in changes.items():
        key = next((key for key in document if _spelt(key) == name), name)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = msgspec.to_builtins(value)
    parse_settings(document.as_string().encode(), folder / SETTINGS_FILE)
    return document.as_string()


def update_settings(folder: Path, changes: Mapping[str, Any]) -> None:
    write_file(folder / SETTINGS_FILE, updated_text(folder, changes))


def add_ignored(folder: Path, label: str) -> None:
    if label not in (ignored := read_settings(folder).get("ignore", ())):
        update_settings(folder, {"ignore": (*ignored, label)})


def _content(folder: Path) -> bytes:
    path = folder / SETTINGS_FILE
    if path.is_symlink():  # Writing would follow it out of the folder.
        raise InputError(f"{path}: is a link; put a copy of the file in its place")
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MAX_SETTINGS_BYTES + 1)


def _spelt(key: str) -> str:
    return key.lower().replace("_", "-")
