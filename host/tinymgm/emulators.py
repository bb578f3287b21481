"""Firmware running in QEMU, Renode or simavr, with a serial port that only this computer can reach."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tinymgm_codegen.build.boards import BOARDS, Board, board_named
from tinymgm_codegen.build.desktop import desktop_compiler
from tinymgm_codegen.build.images import read_flash
from tinymgm_codegen.compilers import run_compiler
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.sources import FIRMWARE

START_SECONDS = 90
SIMAVR_SOURCES = FIRMWARE / "boards" / "uno" / "simavr"
_IMAGE = "flash.bin"


class Launch(NamedTuple):
    command: list[str]
    ready: str  # a pattern that the emulator's output matches once it runs
    port: str  # the serial port's path or pyserial URL, in which {} stands for the text that `ready` captures
    environment: Mapping[str, str] = {}


# `ready` and `port` of a Launch, for QEMU and simavr. Both let the system pick a free TCP port, and print its number.
_LISTENS = r"waiting for connection on: \S*127\.0\.0\.1:(\d+)\D", "socket://127.0.0.1:{}"


def _qemu(board: Board, folder: Path) -> Launch:
    if not shutil.which(board.qemu[0]):
        raise TinymgmError(
            f"{board.qemu[0]} is missing; install QEMU (on Debian: apt install qemu-system-arm qemu-system-misc)"
        )
    command = [
        *board.qemu,
        *("-display", "none", "-monitor", "none", "-nic", "none"),
        *("-device", f"loader,file={_IMAGE},addr={board.flash.start},force-raw=on"),
        *("-serial", "tcp:127.0.0.1:0,server=on,wait=on,nodelay=on"),
    ]
    return Launch(command, *_LISTENS)


def _simavr(board: Board, folder: Path) -> Launch:
    """How to start simavr. The stock program takes no serial input, so a small runner is built on its library."""
    runner = str(folder / "runner")
    try:
        run_compiler([*desktop_compiler(), "-O2", SIMAVR_SOURCES / "runner.c", "-lsimavr", "-o", runner], folder)
    except TinymgmError as error:
        raise TinymgmError(f"simavr's library is needed (on Debian: apt install libsimavr-dev); {error}") from error
    return Launch([runner, board.core, _IMAGE], *_LISTENS)


def _renode(board: Board, folder: Path) -> Launch:
    """How to start Renode. The serial port is a pseudo-terminal, as Renode's sockets are open to the whole network."""
    program = shutil.which("renode")
    if sys.platform == "win32":
        raise TinymgmError(f"the {board.title} is emulated only on Linux and macOS; use --emulate qemu-m4 for its core")
    if not program:
        raise TinymgmError("renode is missing; install it, for example with: conda install -c conda-forge renode-cli")
    for script in (FIRMWARE / "boards" / board.name).glob("renode.*"):
        shutil.copy(script, folder)
    # conda-forge's Renode needs these two variables, which conda sets only while its environment is active.
    prefix = Path(program).resolve().parents[1]
    conda = {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(prefix / "lib" / "dotnet")}
    command = [program, "--disable-gui", "--console", "--plain", "--config", "renode.config", "renode.resc"]
    return Launch(command, "Machine started", f"{folder}/serial", conda if (prefix / "conda-meta").is_dir() else {})


_LAUNCHERS = {"qemu": _qemu, "simavr": _simavr, "renode": _renode}


def _await_port(process: subprocess.Popen[bytes], log: Path, launch: Launch) -> str:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(launch.ready, log.read_text("utf-8", "replace")):
            return launch.port.format(*found.groups()) if found.groups() else launch.port
        time.sleep(0.01)
    raise TinymgmError(f"the emulator did not start: {' '.join(log.read_text('utf-8', 'replace').split())[-300:]}")


@contextmanager
def emulate(board: str, firmware_path: str | PathLike[str]) -> Iterator[str]:
    """Run a .hex or .elf until the block ends, and yield the name of its serial port, for pyserial."""
    target = board_named(board)
    if not target.emulator:
        choices = ", ".join(name for name, other in BOARDS.items() if other.emulated)
        raise InputError(f"there is no emulator for the {target.title}; choose one of {choices}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, log = Path(scratch), Path(scratch, "log")
        (folder / _IMAGE).write_bytes(read_flash(Path(firmware_path), target))
        launch = _LAUNCHERS[target.emulator](target, folder)
        environment = {**os.environ, **launch.environment, "TMPDIR": scratch}
        with (
            log.open("wb") as output,
            # Renode stops when its standard input ends, so it is given a pipe that stays open.
            subprocess.Popen(
                launch.command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
            ) as process,
        ):
            try:
                yield _await_port(process, log, launch)
            finally:
                process.kill()
