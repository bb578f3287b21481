"""The C scorer as position-independent Thumb code, which MakeCode and MicroPython call as it is."""

import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tinymgm_codegen.compilers import run_compiler, zig_command
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.layout import Parts
from tinymgm_codegen.model.packing import layout_of
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.link import link_files

# A Cortex-M0's instructions run on every Cortex-M.
_FLAGS = (
    *("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0", "-std=c99", "-Oz", "-g0", "-ffreestanding"),
    *("-fPIE", "-fvisibility=hidden", "-fno-jump-tables", "-ffunction-sections", "-fdata-sections"),
    *("-fomit-frame-pointer", "-fno-stack-protector", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"),
    *("-Xclang", "-Oz"),  # Zig turns a plain -Oz into -Os, which makes the serial link's code 50% larger.
)


def requests(source: str) -> dict[str, int]:
    """Each name in the `enum request` of firmware/runtimes/`source`, with the number by which callers ask for it."""
    text = re.sub(r"/\*.*?\*/", "", firmware_files(f"runtimes/{source}")[source], flags=re.DOTALL)
    (names,) = re.findall(r"enum request \{(.*?)\}", text, re.DOTALL)
    return {name.strip(): number for number, name in enumerate(names.split(","))}


@cache
def thumb_code(source: str, *definitions: str) -> bytes:
    """A file of firmware/runtimes/ as Thumb code. Zig always compiles it, so its size is the same on every computer."""
    zig = zig_command()
    if not zig:
        raise TinymgmError('this format needs a compiler; in the tinymgm folder, run: pip install ".[firmware]"')
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in (firmware_files("scorer/*.h", "runtimes/*.*") | link_files()).items():
            (folder / name).write_text(text, encoding="utf-8")
        run_compiler([*zig, "cc", *_FLAGS, *(f"-D{each}" for each in definitions), "-c", source, "-ocode.o"], folder)
        link = ["--script=thumb.ld", "--entry=entry", "--gc-sections", "--oformat=binary", "code.o", "-o", "code.bin"]
        run_compiler([*zig, "ld.lld", *link], folder)
        return (folder / "code.bin").read_bytes()


def least_scorer(model: Model) -> bytes:
    """The scorer with only the parts that this model uses. That code refuses to load a model that needs others."""
    parts, way = layout_of(model).parts, model.decider.way.number
    return thumb_code("scorer.c", f"MGM_KEPT_PARTS={parts:d}", f"MGM_KEPT_WAY={way}")


def scorers_for(model: Model) -> Iterator[bytes]:
    """Three builds of the scorer that run this model, from the largest, which loads any model, to the smallest.

    The middle build also loads any model, of activities or of gestures, that was trained with default settings.
    """
    yield thumb_code("scorer.c")
    yield thumb_code("scorer.c", f"MGM_KEPT_PARTS={layout_of(model).parts | Parts.BANK | Parts.STATISTICS:d}")
    yield least_scorer(model)


def link_for(model: Model) -> bytes:
    return thumb_code("link.c", f"MGM_LINK_MOST_CHANNELS={len(model.signal.channels)}")
