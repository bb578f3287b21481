"""A model as C: constant data and thin wrappers, beside the scorer that they specialise."""

import re

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import Windows, motion_shift
from tinymgm_codegen.sources import firmware_files, render

# With the folder on the include path, NAME.h would hide these.
_SYSTEM_HEADERS = re.compile(
    r"std(int|bool|def|io|lib|arg)|strings?|math|time|limits|float|assert|ctype|errno|signal|inttypes|features|arduino"
)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", name):
        raise InputError(f"{name!r} is no C name; give --name up to 48 letters, digits and _, starting with a letter")
    if f"{name.lower()}_".startswith("mgm_") or _SYSTEM_HEADERS.fullmatch(name.lower()):
        raise InputError(f"the name {name!r} belongs to the scorer or to a system header; give another --name")


def c_files(model: Model, name: str) -> dict[str, str]:
    """The files of one flat folder, by name. The mgm_*.h among them are the same for every model."""
    check_name(name)
    values = {
        "name": name,
        "NAME": name.upper(),
        "model": model,
        "scorer": model.scorer,
        "kind": model.scorer.__struct_config__.tag,
        "decider": model.decider,
        "windowed": isinstance(model.decider.spans, Windows),
        "motion_shift": motion_shift(model.signal.motion_channels),
        **model.scorer.c_values(),
    }
    files = {f"{name}.{suffix}": render(f"scorer/model.{suffix}.j2", **values) for suffix in "hc"}
    scorer = firmware_files("scorer/**/*.h")
    wanted = list(files.values())
    for text in wanted:
        for header in re.findall(r'#include "(mgm\w*\.h)"', text):
            if header not in files:
                files[header] = scorer[header]
                wanted.append(scorer[header])
    return files
