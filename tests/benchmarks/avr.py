"""Builds C for an ATmega328P and counts its cycles in simavr."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.cortex import FLAGS, Cost, write_sources
from tinymgm_codegen.build.desktop import zig_command

C = Path(__file__).parent / "c"
FLASH, RAM = 32_768, 2048
# The linker is given more room than the chip has, so that the size of a program that is too large can be read.
GCC = ["avr-gcc", "-mmcu=atmega328p", "-std=gnu99", "-Wl,--defsym=__TEXT_REGION_LENGTH__=0x20000,--noinhibit-exec"]
ZIG = ["-target", "avr-freestanding", "-mcpu=atmega328p", "-g0", "-D__AVR_ATmega328P__", "-isystem/usr/lib/avr/include"]
ZIG += ["-O2", "-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections", "-include", C / "avr_clang.h"]


def measure(files, samples, block=None, compiler="gcc"):
    """As `cortex.measure`, in cycles. Sizes include 200 bytes of start-up code. None if it does not fit."""
    with tempfile.TemporaryDirectory() as folder:

        def run(*command, **options):
            return subprocess.run(command, cwd=folder, capture_output=True, check=True, **options)

        sources = write_sources(files, folder)
        if compiler == "zig":  # it has no start-up code for an AVR, so gcc still links
            for source in sources:
                run(*zig_command(), "cc", *ZIG, "-I.", "-c", source, "-o", f"{source}.o")
            sources = [f"{source}.o" for source in sources]
        run(*GCC, *FLAGS, f"-DBLOCK={block or 1}", "-I.", C / "avr_main.c", *sources, "-o", "bench.elf")
        text, data, bss = map(int, run("avr-size", "bench.elf").stdout.splitlines()[1].split()[:3])
        if text + data > FLASH or data + bss > RAM:
            return None
        run("cc", "-O2", C / "avr_clock.c", "-lsimavr", "-o", "clock")
        printed = run("./clock", "bench.elf", input=samples.astype("<i2").tobytes()).stderr
    cycles, answers, stacks = np.array(printed.split(), int).reshape(-1, 3).T
    mean = float(cycles.mean()) / (block or 1)
    return Cost(mean, int(cycles.max()), text + data, data + bss, int(stacks.max()), answers.tolist())
