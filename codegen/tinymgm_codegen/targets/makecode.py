"""A model as a MakeCode project for the micro:bit: an extension with its blocks, and a program that uses them."""

import json
import re
import zlib
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.packing import layout_of
from tinymgm_codegen.sources import render
from tinymgm_codegen.targets import microbit, thumb
from tinymgm_codegen.targets.application import needed_range_mg
from tinymgm_codegen.targets.makecode_project import Project, project_text, read_project

NEXT_STEP = "In MakeCode for the micro:bit, choose Import and then Import File."

# The editor stores the project in each HEX, in at most 64 KiB, and the model's tables hardly compress.
_MOST_MODEL_BYTES = 48_000
# The bytes of flash and of RAM that a model and its scorer may take on a micro:bit v1. The rest is for MakeCode's
# runtime, our blocks and the user's program.
_V1_FLASH = 14_000
_V1_RAM = 1_500

_EXTENSION = "motion.json"
_UNKNOWN = "Unknown_Motion"
# The first class's value in the enum of motions. The values also number MakeCode's events, where 0 means any event, and
# 1 is kept for an unknown motion.
_FIRST_VALUE = 2


class _Member(NamedTuple):
    name: str
    value: int
    text: str


def member_name(label: str) -> str:
    """The label's name in the enum of motions.

    It depends on no other label, so a user's program keeps its meaning when classes are added or removed.
    """
    if re.fullmatch(r"[a-z][a-z0-9_]*|[a-z]+( [a-z]+)+", label):
        return "".join(word.capitalize() for word in label.split())
    letters = "".join(word.capitalize() for word in re.findall(r"[A-Za-z][A-Za-z0-9]*", label))
    return f"{letters or 'Motion'}_X{zlib.crc32(label.encode()):08x}"


def _fits_v1(model: Model) -> bool:
    flash = len(model_bytes(model)) + len(thumb.least_scorer(model))
    return flash <= _V1_FLASH and layout_of(model).memory_size + model.scorer.counts_size <= _V1_RAM


def _lost_members(model: Model, project: Project) -> list[str]:
    """Motions that the program uses, and that the model no longer has."""
    program = (text for name, text in project.files.items() if name.endswith((".ts", ".blocks")))
    used = set(re.findall(r"\bmotion\.Label\.(\w+)", "\n".join(program), re.ASCII))
    return sorted(used - {_UNKNOWN, *map(member_name, model.all_labels)})


def _extension(model: Model, lost: list[str]) -> dict[str, str]:
    menu = [(member_name(label), label) for label in model.all_labels]
    menu += [(name, f"{name} (not in this model)") for name in lost]
    members = [_Member(name, value, text) for value, (name, text) in enumerate(menu, _FIRST_VALUE)]
    values = {
        "model": model,
        "labels": model.all_labels,
        "members": [*members, _Member(_UNKNOWN, _FIRST_VALUE - 1, "unknown motion")],
        "unknown": _UNKNOWN,
        "first": _FIRST_VALUE,
        "period_ms": f"{1000 / model.signal.rate_hz:.10g}",
        "range_g": microbit.range_g(model.signal),
        "requests": thumb.requests("scorer.c"),
        "scorer": thumb.least_scorer(model),
        "link_requests": thumb.requests("link.c"),
        "link": thumb.link_for(model),
        "model_bytes": model_bytes(model),
    }
    sources = {name: render(f"packages/makecode/{name}.j2", **values) for name in ("motion.ts", "motion.asm")}
    settings = {"name": "motion", "version": "1.0.0", "dependencies": {"core": "*"}, "files": list(sources)}
    return {"pxt.json": json.dumps(settings | ({} if _fits_v1(model) else {"disablesVariants": ["mbdal"]})), **sources}


def _starter(model: Model, name: str) -> Project:
    """A first program, which shows an icon for each class.

    An activity's icon stays until the motion is unknown. A gesture's is soon cleared, so that a repeat can be seen.
    """
    pictures = list(zip(map(member_name, model.all_labels), cycle(microbit.ICONS)))
    lasting = model.window is not None
    pictures += [(_UNKNOWN, "")] * lasting
    files = {
        file: render(f"packages/makecode/{file}.j2", pictures=pictures, lasting=lasting)
        for file in ("main.blocks", "main.ts")
    }
    # With just these three packages, the editor compiles without asking its server.
    settings = {"name": name, "dependencies": dict.fromkeys(("core", "radio", "microphone"), "*"), "files": list(files)}
    return Project(name, {"pxt.json": json.dumps(settings), **files}, is_starter=True)


def _program(model: Model, name: str, program: Path | None) -> Project:
    project = read_project(program) if program else None
    return project if project and not project.is_starter else _starter(model, name)


def files(model: Model, name: str, program: Path | None = None) -> dict[str, str]:
    """The project, as one .mkcd file. `program` is a user's project, whose blocks are used instead of `_starter`'s."""
    if (size := len(model_bytes(model))) > _MOST_MODEL_BYTES:
        raise InputError(
            f"the model has {size:,} bytes, and a MakeCode project has room for {_MOST_MODEL_BYTES:,};"
            " train a smaller one, with --preset tiny or --flash"
        )
    if cause := microbit.why_sensor_cannot_feed(model.signal):
        raise InputError(f"MakeCode cannot run this model: {cause}")
    project = _program(model, name, program)
    if not model.counter and "motion.repetitions" in project.files.get("main.ts", ""):
        raise InputError(f"{program}: uses the repetitions block, but the model counts none; train with --repetitions")
    settings = json.loads(project.files["pxt.json"])
    settings["dependencies"]["motion"] = f"pkg:{_EXTENSION}"
    settings["files"] = list(dict.fromkeys([*settings["files"], _EXTENSION]))
    ours = {"pxt.json": settings, _EXTENSION: _extension(model, _lost_members(model, project))}
    texts = project.files | {file: json.dumps(content, indent=4) for file, content in ours.items()}
    return {f"{name}.mkcd": project_text(project._replace(name=project.name or name, files=texts))}


def cautions(model: Model, name: str, program: Path | None = None) -> Iterator[str]:
    if not _fits_v1(model):
        smaller = "without --learnable" if model.learns else "with --preset tiny"
        yield f"This project is for the micro:bit v2 only, as the model is too large for a v1. Try training {smaller}."
    if needed_range_mg(model.signal) > 1000 * (widest := microbit.range_g(model.signal)):
        yield f"Training reached {model.signal.peak / 1000:.1f} g; in MakeCode the micro:bit clips at {widest} g."
    if lost := _lost_members(model, _program(model, name, program)):
        yield f"The program uses motions that the model no longer has, so those blocks never run: {', '.join(lost)}."
