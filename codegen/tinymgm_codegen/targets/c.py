"""A model as C: constant data and thin wrappers, beside the scorer that reads the data."""

import re
import struct
import unicodedata
from collections.abc import Mapping, Sequence

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import describe
from tinymgm_codegen.model.layout import HEADER, SECTIONS
from tinymgm_codegen.model.packing import layout_of, pack
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper
from tinymgm_codegen.sources import firmware_files, render

# A model may not have one of these names, as its NAME.h would hide the system's header of that name.
_SYSTEM_HEADERS = re.compile(
    r"std(int|bool|def|io|lib|arg)|strings?|math|time|limits|float|assert|ctype|errno|signal|inttypes|features|arduino"
)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", name):
        raise InputError(f"{name!r} is no C name; give --name up to 48 letters, digits and _, starting with a letter")
    if f"{name.lower()}_".startswith("mgm_") or _SYSTEM_HEADERS.fullmatch(name.lower()):
        raise InputError(f"the name {name!r} belongs to the scorer or to a system header; give another --name")


def class_constants(labels: Sequence[str]) -> list[str]:
    """Each label as part of a C name, in ASCII capitals. Names that would be empty or equal get the class's index."""
    plain = (unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().upper() for label in labels)
    names = ["_".join(re.findall(r"[A-Z0-9]+", text)) for text in plain]
    while unclear := {name for name in names if not name or names.count(name) > 1}:
        names = [f"{name}_{number}".lstrip("_") if name in unclear else name for number, name in enumerate(names)]
    return names


def with_scorer(files: Mapping[str, str]) -> dict[str, str]:
    """`files`, plus each of the scorer's headers that they include, directly or through another header."""
    scorer, found = firmware_files("scorer/**/*.h"), dict(files)
    unread = list(files.values())
    while unread:
        for header in re.findall(r'#include "(mgm\w*\.h)"', unread.pop()):
            if header not in found and header in scorer:
                found[header] = scorer[header]
                unread.append(scorer[header])
    return found


def loader_files() -> dict[str, str]:
    """mgm_load.h and all that it needs."""
    return with_scorer(firmware_files("scorer/mgm_load.h"))


def c_files(model: Model, name: str) -> dict[str, str]:
    """The model's .c and .h files and the scorer's headers, by name. The scorer's are the same for every model."""
    check_name(name)
    if isinstance(model.scorer, Nearest):
        raise InputError("a model that matches the nearest transition has no C scorer; train it with --match grid")
    layout, content = layout_of(model), pack(model, model.hash, model.all_labels, b"", b"")
    magic, *fields = HEADER.unpack_from(content)
    header = [int.from_bytes(magic, "little"), *fields]
    values = {
        "name": name,
        "NAME": name.upper(),
        "model": model,
        "scorer": model.scorer,
        "layout": layout,
        "way": model.decider.way.name,
        "words": [f"0x{word:08X}" for (word,) in struct.iter_unpack("<I", content[: layout.packed_size])],
        "header": header[: -len(SECTIONS)],
        "sections": header[-len(SECTIONS) :],
        "description": msgspec.json.encode(describe(model)),
        "class_constants": class_constants(model.all_labels),
        **(model.scorer.c_values() if isinstance(model.scorer, Paper) else {}),
    }
    files = {f"{name}.{suffix}": render(f"scorer/model.{suffix}.j2", **values) for suffix in "hc"}
    return with_scorer(files) | loader_files()
