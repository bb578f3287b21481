"""Builds C for an ATmega328P and counts its cycles in simavr."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.cortex import FLAGS, Cost, write_sources

C = Path(__file__).parent / "c"
FLASH, RAM = 32_768, 2048


def measure(files, samples):
    """As `cortex.measure`, in cycles. Sizes include 200 bytes of start-up code. None if it does not fit."""
    with tempfile.TemporaryDirectory() as folder:

        def run(*command, **options):
            return subprocess.run(command, cwd=folder, capture_output=True, check=True, **options)

        sources = write_sources(files, folder)
        roomy = "-Wl,--defsym=__TEXT_REGION_LENGTH__=0x20000,--noinhibit-exec"
        run(
            "avr-gcc",
            "-mmcu=atmega328p",
            "-std=gnu99",
            "-I.",
            *FLAGS,
            roomy,
            C / "avr_main.c",
            *sources,
            "-o",
            "bench.elf",
        )
        text, data, bss = map(int, run("avr-size", "bench.elf").stdout.splitlines()[1].split()[:3])
        if text + data > FLASH or data + bss > RAM:
            return None
        run("cc", "-O2", C / "avr_clock.c", "-lsimavr", "-o", "clock")
        printed = run("./clock", "bench.elf", input=samples.astype("<i2").tobytes()).stderr
    cycles, answers, stacks = np.array(printed.split(), int).reshape(-1, 3).T
    return Cost(float(cycles.mean()), int(cycles.max()), text + data, data + bss, int(stacks.max()), answers.tolist())
