"""The micro:bit v2's own MicroPython, on Renode's nRF52840, which is close enough to the board's nRF52833."""

import os
import re
import subprocess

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
logLevel 3
emulation RunFor "0.04"
gpio0 OnGPIO 14 true
gpio0 OnGPIO 23 true
gpio0 OnGPIO 25 false
emulation RunFor "{seconds}"
quit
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
    return text + "\ninformation: Memory.MappedMemory @ sysbus 0x10000000\n    size: 0x2000\n"


def run_on_microbit(files, folder, seconds):
    """What the board prints in its first `seconds`. One of the files is main.py."""
    environment = installed("renode") / "environment"
    room_taken(files, folder)
    (folder / "board.repl").write_text(_platform(environment))
    (folder / "erased.bin").write_bytes(b"\xff" * 0x80000)
    (folder / "erased-page.bin").write_bytes(b"\xff" * 0x1000)
    (folder / "run.resc").write_text(_SCRIPT.format(folder=folder, seconds=seconds))
    variables = {"CONDA_PREFIX": environment, "DOTNET_ROOT": environment / "lib/dotnet", "XDG_CONFIG_HOME": folder}
    command = [environment / "bin/renode", "--disable-gui", "--console", "--plain", folder / "run.resc"]
    result = subprocess.run(command, env=os.environ | variables, input="", capture_output=True, text=True, timeout=600)
    assert (folder / "printed.txt").exists(), result.stdout + result.stderr
    return (folder / "printed.txt").read_text("utf-8", "replace").strip("\0")
