"""Firmware running in QEMU or simavr, with its serial port on the loopback address."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from tinymgm_codegen.build.boards import BOARDS, Board, board_named
from tinymgm_codegen.build.desktop import desktop_compiler, run_compiler
from tinymgm_codegen.build.images import read_flash
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.sources import FIRMWARE

START_SECONDS = 30
SIMAVR_SOURCES = FIRMWARE / "boards" / "uno" / "simavr"
_IMAGE = "flash.bin"


def _qemu_command(board: Board) -> list[str]:
    if not shutil.which(board.qemu[0]):
        raise TinymgmError(
            f"{board.qemu[0]} is missing; install QEMU (on Debian: apt install qemu-system-arm qemu-system-misc)"
        )
    return [
        *board.qemu,
        *("-display", "none", "-monitor", "none", "-nic", "none"),
        *("-device", f"loader,file={_IMAGE},addr={board.flash.start},force-raw=on"),
        *("-serial", "tcp:127.0.0.1:0,server=on,wait=on,nodelay=on"),
    ]


def _simavr_command(board: Board, folder: Path) -> list[str]:
    """simavr's own program has no serial input, so a small one is compiled against its library."""
    runner = str(folder / "runner")
    try:
        run_compiler([*desktop_compiler(), "-O2", SIMAVR_SOURCES / "runner.c", "-lsimavr", "-o", runner], folder)
    except TinymgmError as error:
        raise TinymgmError(f"simavr's library is needed (on Debian: apt install libsimavr-dev); {error}") from error
    return [runner, board.core, _IMAGE]


def _announced_port(process: subprocess.Popen[bytes], log: Path) -> int:
    """The emulator lets the system pick a free port, and says which."""
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(rb"waiting for connection on: \S*127\.0\.0\.1:(\d+)\D", log.read_bytes()):
            return int(found[1])
        time.sleep(0.01)
    raise TinymgmError(f"the emulator did not start: {' '.join(log.read_text('utf-8', 'replace').split())[-300:]}")


@contextmanager
def emulate(board: str, firmware_path: str | PathLike[str]) -> Iterator[str]:
    """Run a .hex or .elf until the block ends, and yield the pyserial URL of its serial port."""
    target = board_named(board)
    if not target.emulated:
        choices = ", ".join(name for name, other in BOARDS.items() if other.emulated)
        raise InputError(f"there is no emulator for the {target.title}; choose one of {choices}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch), Path(scratch, "log")
        (folder / _IMAGE).write_bytes(read_flash(Path(firmware_path), target))
        command = _qemu_command(target) if target.qemu else _simavr_command(target, folder)
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            yield f"socket://127.0.0.1:{_announced_port(process, log)}"
        finally:
            process.kill()
            process.wait()
