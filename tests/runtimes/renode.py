"""MicroPython and MakeCode for the micro:bit v2, on Renode's nRF52840, which is close to the board's nRF52833."""

import os
import re
import subprocess
import time
from contextlib import contextmanager

from tests.runtimes.installed import HERE, installed, node

_SCRIPT = """
mach create
machine LoadPlatformDescription @{folder}/board.repl
sysbus LoadBinary @{folder}/erased.bin 0
sysbus LoadBinary @{folder}/erased-page.bin 0x10001000
sysbus LoadHEX @{folder}/board.hex
sysbus Tag <0x4001E400, 0x4001E403> "NVMC_READY" 1
sysbus WriteDoubleWord 0x10000010 4096
sysbus WriteDoubleWord 0x10000014 128
sysbus WriteDoubleWord 0x10001200 18
sysbus WriteDoubleWord 0x10001204 18
# Renode's CPUID register always names a Cortex-M7.
sysbus SetHookAfterPeripheralRead nvic "value = 0x410FC241" <0xD00, 0xD03>
cpu VectorTableOffset 0
cpu SP `sysbus ReadDoubleWord 0`
cpu PC `sysbus ReadDoubleWord 4`
uart0 CreateFileBackend @{folder}/printed.txt true
emulation CreateUartPtyTerminal "terminal" "{folder}/serial" true
connector Connect uart0 terminal
logLevel 3
emulation RunFor "0.04"
gpio0 OnGPIO 14 true
gpio0 OnGPIO 23 true
gpio0 OnGPIO 25 false
start
"""


def room_taken(files, folder):
    """Writes folder/board.hex, with these files in its file system, and returns how many bytes of that they take."""
    return int(node("microbit_files.js", installed("microbit") / "micropython.hex", folder / "board.hex", *files))


def _platform(environment):
    text = (environment / "share/renode-cli/platforms/cpus/nrf52840.repl").read_text()
    text = text[: text.index("\nsysbus:")].replace('"cortex-m4"', '"cortex-m4f"')  # What follows downloads a file.
    twim = r"\1: Python.PythonPeripheral @ sysbus \2\n    size: 0x1000\n    initable: true"
    twim += f'\n    filename: "{HERE}/twim.py.txt"'
    text = re.sub(r"(twi\d): \S+ @ sysbus (\w+)\n.*", twim, text)
    text += "\nadc: Python.PythonPeripheral @ sysbus 0x40007000\n    size: 0x1000\n    initable: true"
    text += f'\n    filename: "{HERE}/adc.py.txt"'
    return text + "\ninformation: Memory.MappedMemory @ sysbus 0x10000000\n    size: 0x2000\n"


@contextmanager
def on_microbit_v2(files, folder, last_words):
    """Runs main.py, which is among the files, until it has printed `last_words`. Yields its output and its port."""
    room_taken(files, folder)
    with hex_on_microbit_v2(folder, last_words) as running:
        yield running


@contextmanager
def hex_on_microbit_v2(folder, last_words):
    """Likewise for folder/board.hex."""
    environment = installed("renode") / "environment"
    (folder / "board.repl").write_text(_platform(environment))
    (folder / "erased.bin").write_bytes(b"\xff" * 0x80000)
    (folder / "erased-page.bin").write_bytes(b"\xff" * 0x1000)
    output, printed, deadline = folder / "printed.txt", "", time.monotonic() + 300
    with renode(_SCRIPT.format(folder=folder), folder) as process:
        while last_words not in printed:
            assert "Error" not in printed and process.poll() is None and time.monotonic() < deadline, printed
            time.sleep(0.1)
            printed = output.read_text("utf-8", "replace") if output.exists() else ""
        time.sleep(1)  # The last bytes are still on their way to the terminal, where they would precede an answer.
        yield printed, str(folder / "serial")


@contextmanager
def renode(script, folder):
    """Runs a script in that folder until the block ends."""
    environment = installed("renode") / "environment"
    (folder / "run.resc").write_text(script)
    variables = {"CONDA_PREFIX": environment, "DOTNET_ROOT": environment / "lib/dotnet", "XDG_CONFIG_HOME": folder}
    variables = os.environ | variables | {"TMPDIR": folder}
    command = [environment / "bin/renode", "--disable-gui", "--console", "--plain", folder / "run.resc"]
    with subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()
