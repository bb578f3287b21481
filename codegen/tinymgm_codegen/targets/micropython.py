"""A model as a MicroPython module for Arm boards: NAME.py, the scorer's code and the model's bytes."""

import keyword
from collections.abc import Iterator, Mapping
from itertools import cycle

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.packing import layout_of
from tinymgm_codegen.targets import microbit, thumb
from tinymgm_codegen.targets.library import rendered

NEXT_STEP = "Copy {name}.py, {name}.code and {name}.bin to the board, and one of the examples as main.py."

_MOST_RAM = 150_000  # about the largest free block, in bytes, of a Raspberry Pi Pico's heap, which holds the model
_MICROBIT_FILES = 20_480
# The bytes of the micro:bit's file system that the module may take, to leave room for a program.
_MICROBIT_SHARE = 16_000
_TAKEN_NAMES = (
    "array asyncio audio binascii bluetooth boot builtins cmath collections errno framebuf gc hashlib heapq io json log"
    " love machine main math microbit micropython music neopixel network os platform power pyb radio random re rp2"
    " select socket speech ssl stm struct sys this time vfs"
)


def _room_on_microbit(module: Mapping[str, str | bytes]) -> int:
    """The bytes that the files take on a micro:bit, which stores names and contents 126 bytes to a 128-byte chunk."""
    return sum((2 + len(name) + len(content)) // 126 + 1 for name, content in module.items()) * 128


def _module(model: Model, name: str) -> dict[str, str | bytes]:
    """The module's files, with the largest build of the scorer that fits a micro:bit. Larger builds load more models.

    If not even the smallest fits, the module can only be for a larger board, and gets the whole scorer.
    """
    data = model_bytes(model)
    modules: list[dict[str, str | bytes]] = []
    for code in thumb.scorers_for(model):
        python = rendered(model, name, {f"{name}.py": "micropython/module.py"}, code=code, **thumb.requests("scorer.c"))
        modules.append({**python, f"{name}.code": code, f"{name}.bin": data})
        if _room_on_microbit(modules[-1]) <= _MICROBIT_SHARE:
            return modules[-1]
    return modules[-1] if _room_on_microbit(modules[-1]) < _MICROBIT_FILES else modules[0]


def _link(model: Model, name: str) -> dict[str, str | bytes]:
    code = thumb.link_for(model)
    python = rendered(model, name, {f"{name}_link.py": "micropython/link.py"}, code=code, **thumb.requests("link.c"))
    return {**python, f"{name}_link.code": code}


def files(model: Model, name: str) -> dict[str, str | bytes]:
    if keyword.iskeyword(name) or {name, name.removeprefix("u")} & set(_TAKEN_NAMES.split()):
        raise InputError(f"the name {name!r} belongs to MicroPython; give another --name")
    if (size := len(model_bytes(model)) + layout_of(model).memory_size + model.scorer.counts_size) > _MOST_RAM:
        raise InputError(
            f"the model needs {size:,} B of MicroPython's RAM, which is over the limit of {_MOST_RAM:,};"
            " train a smaller one, with --preset tiny or --flash"
        )
    examples = ["any_sensor", "verify"]
    if not microbit.why_sensor_cannot_feed(model.signal):
        examples += ["microbit", "microbit_record"]
    templates = {f"examples/{name}_{example}.py": f"micropython/{example}.py" for example in examples}
    pictures = list(zip(model.all_labels, cycle(microbit.ICONS)))
    programs = rendered(model, name, templates, pictures=pictures, range_g=microbit.range_g(model.signal))
    return {**_module(model, name), **_link(model, name), **programs}


def cautions(model: Model, name: str) -> Iterator[str]:
    if cause := microbit.why_sensor_cannot_feed(model.signal):
        yield f"There is no example for the micro:bit, because {cause}."
    elif (room := _room_on_microbit(_module(model, name))) > _MICROBIT_SHARE:
        left = f"leaves {_MICROBIT_FILES - room:,} B for your program" if room < _MICROBIT_FILES else "does not fit"
        yield f"On a micro:bit v2, the module takes {room:,} B and so {left}. --preset tiny trains a smaller model."
