"""Cross compilers: from a flat folder of sources to an ELF."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tinymgm_codegen.build.boards import Board
from tinymgm_codegen.compilers import run_compiler, zig_command
from tinymgm_codegen.errors import TinymgmError


class Core(NamedTuple):
    gcc: str  # the gcc for this core, with its flags
    zig: str


CORES = {
    "cortex-m0": Core("arm-none-eabi-gcc -mthumb -mcpu=cortex-m0", "-target thumb-freestanding-eabi -mcpu=cortex_m0"),
    "cortex-m4": Core(
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfloat-abi=soft", "-target thumb-freestanding-eabi -mcpu=cortex_m4"
    ),
    "rv32imac": Core(
        "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32",
        "-target riscv32-freestanding-none -mcpu=generic_rv32+m+a+c",
    ),
}
BARE_METAL_FLAGS = (
    *("-std=c99", "-O2", "-ffreestanding", "-fno-stack-protector", "-ffunction-sections", "-fdata-sections"),
    *("-Wl,--gc-sections", "-Wl,-T,link.ld", "-Wl,-e,reset"),
)
# These settings lift the Arduino tools' limits, so that a sketch that is too large still links and can be measured.
_NO_SIZE_CHECK = (
    "upload.maximum_size=99999999",
    "upload.maximum_data_size=99999999",
    "compiler.c.elf.extra_flags=-Wl,--defsym=__TEXT_REGION_LENGTH__=128K -Wl,--defsym=__DATA_REGION_LENGTH__=60K",
)


def _bare_metal_command(board: Board, sources: Sequence[str]) -> list[str]:
    core, job = CORES[board.core], [*BARE_METAL_FLAGS, *sources, "-o", "firmware.elf"]
    gcc = core.gcc.split()
    if shutil.which(gcc[0]):
        return [*gcc, "-nostdlib", *job, "-lgcc"]
    if zig := zig_command():
        return [*zig, "cc", *core.zig.split(), "-g0", "-fomit-frame-pointer", *job]
    raise TinymgmError(f'no compiler for the {board.title}; in the tinymgm folder, run: pip install ".[firmware]"')


def _arduino_command(fqbn: str, sketch: Path, output: Path, libraries: Path) -> list[str | Path]:
    if shutil.which("arduino-cli"):
        options = ["--fqbn", fqbn, "--build-path", str(output), "--libraries", str(libraries)]
        return ["arduino-cli", "compile", *options, *(f"--build-property={p}" for p in _NO_SIZE_CHECK), sketch.parent]
    if shutil.which("arduino-builder"):
        # These paths are Debian's. Debian's Arduino core also needs the macro DECIMAL_DIG, which its avr-gcc lacks.
        options = ["-hardware=/usr/share/arduino/hardware", "-hardware=/usr/share/arduino-builder", "-tools=/usr/bin"]
        options += [f"-prefs={p}" for p in ("compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", *_NO_SIZE_CHECK)]
        options += [f"-fqbn={fqbn}", f"-build-path={output}", f"-libraries={libraries}"]
        return ["arduino-builder", "-compile", *options, sketch]
    raise TinymgmError(
        "the Arduino tools are missing; install arduino-cli and run: arduino-cli core install arduino:avr"
        " (on Debian: apt install arduino-builder arduino-core-avr)"
    )


def compile_sketch(fqbn: str, sketch: Path, libraries: Path) -> bytes:
    """Compile an Arduino sketch, and return its ELF. `libraries` is a folder of library folders."""
    with tempfile.TemporaryDirectory() as output:
        run_compiler(_arduino_command(fqbn, sketch, Path(output), libraries), sketch.parent)
        return Path(output, f"{sketch.name}.elf").read_bytes()


def compile_firmware(board: Board, files: Mapping[str, str]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, board.name)
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        if board.builder == "arduino":
            return compile_sketch(board.fqbn, folder / f"{board.name}.ino", Path(tempfile.mkdtemp(dir=scratch)))
        run_compiler(_bare_metal_command(board, sorted(name for name in files if name.endswith(".c"))), folder)
        return (folder / "firmware.elf").read_bytes()
