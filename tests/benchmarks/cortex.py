"""Builds C for a Cortex-M core and counts its instructions in unicorn. Instructions are not cycles."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from unicorn import UC_ARCH_ARM, UC_HOOK_BLOCK, UC_MODE_THUMB, Uc
from unicorn import arm_const as arm

from tinymgm_codegen.targets.c import c_files

CORES = {"cortex-m0": arm.UC_CPU_ARM_CORTEX_M0, "cortex-m4": arm.UC_CPU_ARM_CORTEX_M4}
FLAGS = ["-O2", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
RAM, RAM_SIZE, SAMPLE, RETURN = 0x20000000, 2**22, 0x30000000, 0x30000800
PAINT = 0xA5


@dataclass(frozen=True)
class Cost:
    mean: float  # per sample
    slowest: int
    flash: int
    static_ram: int
    stack: int
    answers: list  # what `step` returned for each sample

    @property
    def ram(self):
        return self.static_ram + self.stack


def harness(model, teach=None):
    """A model's C with `start()` and `step(sample)`, which returns the label, or -2 between decisions."""
    push = "model_push(&state, sample)" if teach is None else f"model_learn(&state, sample, {teach})"
    return c_files(model, "model") | {
        "harness.c": f"""#include "model.h"
static model_state_t state;
void start(void) {{ model_init(&state); }}
int step(const int16_t *sample) {{ return {push} ? model_label(&state) : -2; }}
"""
    }


def write_sources(files, folder):
    for name, text in files.items():
        Path(folder, name).write_text(text)
    return [name for name in files if name.endswith(".c")]


def measure(files, samples, core="cortex-m0", keep=()):
    """Call `start()` once and `step(sample)` on each sample. `keep` names more functions to link."""
    with tempfile.TemporaryDirectory() as folder:
        roots = [f"-Wl,-u,{name}" for name in ("start", *keep)]
        command = [
            "arm-none-eabi-gcc",
            f"-mcpu={core}",
            "-mthumb",
            *FLAGS,
            "-I.",
            "-nostartfiles",
            "--specs=nano.specs",
        ]
        command += ["-Wl,-e,step", f"-Wl,-Tdata={RAM:#x}", *roots, *write_sources(files, folder), "-o", "bench.elf"]
        subprocess.run(command, cwd=folder, check=True)
        with Path(folder, "bench.elf").open("rb") as file:
            return _Machine(ELFFile(file), core).run(samples)


class _Machine:
    def __init__(self, elf, core):
        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
        self.cpu.ctl_set_cpu_model(CORES[core])
        for start, size in ((0, 2**24), (RAM, RAM_SIZE), (SAMPLE, 4096)):
            self.cpu.mem_map(start, size)
        self.flash = self.static_ram = self.executed = 0
        for section in elf.iter_sections():
            if section["sh_flags"] & 2:  # it occupies memory
                self.cpu.mem_write(section["sh_addr"], section.data())
                self.flash += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                self.static_ram += section["sh_size"] * (section["sh_addr"] >= RAM)
        self.symbols = {symbol.name: symbol["st_value"] for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
        self.block_lengths = {}
        self.cpu.hook_add(UC_HOOK_BLOCK, self.count_block)

    def count_block(self, cpu, address, size, _):
        if (address, size) not in self.block_lengths:
            halfwords = iter(np.frombuffer(cpu.mem_read(address, size), "<u2").tolist())
            length = 0
            for halfword in halfwords:
                length += 1
                if halfword >= 0xE800:  # the first half of a 32-bit instruction
                    next(halfwords)
            self.block_lengths[address, size] = length
        self.executed += self.block_lengths[address, size]

    def call(self, function):
        self.executed = 0
        self.cpu.reg_write(arm.UC_ARM_REG_R0, SAMPLE)
        self.cpu.reg_write(arm.UC_ARM_REG_SP, RAM + RAM_SIZE)
        self.cpu.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self.cpu.emu_start(self.symbols[function] | 1, RETURN)
        return self.executed, (self.cpu.reg_read(arm.UC_ARM_REG_R0) + 2**31) % 2**32 - 2**31

    def run(self, samples):
        painted = 2**16
        self.cpu.mem_write(RAM + RAM_SIZE - painted, bytes([PAINT]) * painted)
        self.call("start")
        calls = []
        for sample in samples.astype("<i2"):
            self.cpu.mem_write(SAMPLE, sample.tobytes())
            calls.append(self.call("step"))
        counts, answers = zip(*calls, strict=True)
        stack = len(bytes(self.cpu.mem_read(RAM + RAM_SIZE - painted, painted)).lstrip(bytes([PAINT])))
        return Cost(float(np.mean(counts)), max(counts), self.flash, self.static_ram, stack, list(answers))
