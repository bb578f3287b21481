"""Builds C for a Cortex-M core and counts its instructions in unicorn. Instructions are not cycles."""

import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from unicorn import UC_ARCH_ARM, UC_HOOK_BLOCK, UC_MODE_THUMB, Uc
from unicorn import arm_const as arm

from tinymgm_codegen.build.desktop import zig_command
from tinymgm_codegen.build.toolchains import CORES as TOOLCHAINS
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.packing import layout_of
from tinymgm_codegen.targets.c import c_files, loader_files

CORES = {"cortex-m0": arm.UC_CPU_ARM_CORTEX_M0, "cortex-m4": arm.UC_CPU_ARM_CORTEX_M4}
FLAGS = ["-O2", "-fomit-frame-pointer", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
RAM, RAM_SIZE, SAMPLE, RETURN = 0x20000000, 2**22, 0x30000000, 0x30010000
PAINT = 0xA5
LINKER_SCRIPT = """EXTERN({roots})
SECTIONS {{
    .text 0x1000 : {{ *(.text*) *(.rodata*) }}
    . = 0x20000000;
    .data : {{ *(.data*) }}
    .bss : {{ *(.bss*) *(COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx*) }}
}}"""


@dataclass(frozen=True)
class Cost:
    mean: float  # per sample
    slowest: int
    flash: int
    static_ram: int
    stack: int
    answers: list  # what `step` returned for each call
    profile: dict = field(default_factory=dict)  # for each function, its instructions per sample and its size
    calls: tuple = ()  # the instructions of each

    @property
    def ram(self):
        return self.static_ram + self.stack


def harness(model, teach=None):
    """A model's C with `start()`, `step(sample)` and `step_block(samples, count)`.

    `step` returns the label, or -2 between decisions. `step_block` takes samples up to the next decision, and returns
    256 times how many it took, plus 2 more than what `step` would.
    """
    push = "model_push(&state, sample)" if teach is None else f"model_learn(&state, sample, {teach})"
    block = "model_push_block(&state, samples, count)"
    if teach is not None:  # only an mgm_t learns from blocks, and that would link more code than a sample a call does
        block = f"(model_learn(&state, samples, {teach}), (void)count, 1)"
    return c_files(model, "model") | {
        "harness.c": f"""#include "model.h"
static model_state_t state;
void start(void) {{ model_init(&state); }}
int step(const int16_t *sample) {{ return {push} ? model_label(&state) : -2; }}
int step_block(const int16_t *samples, size_t count)
{{
    const size_t taken = {block};
    return (int)taken << 8 | (model_ready(&state) ? model_label(&state) + 2 : 0);
}}
"""
    }


def loading_harness(model, parts="MGM_ALL_PARTS"):
    """The same three functions, for firmware that takes the model's bytes through `mgm_load`.

    The model must neither learn nor count repetitions.
    """
    return loader_files() | {
        "harness.c": f"""#define MGM_KEPT_PARTS {parts}
#include "mgm_load.h"
static const uint32_t bytes[] MGM_FLASH = {{{",".join(map(str, np.frombuffer(model_bytes(model), "<u4")))}}};
static uint32_t memory[(4 + sizeof(mgm_t) + sizeof(mgm_state_t) + {layout_of(model).memory_size}) / 4];
static mgm_t *model;
void start(void) {{ model = mgm_load(memory, sizeof memory, bytes, sizeof bytes); }}
int step(const int16_t *sample) {{ return mgm_push_block(model, sample, 1), mgm_ready(model) ? mgm_label(model) : -2; }}
int step_block(const int16_t *samples, size_t count)
{{
    const size_t taken = mgm_push_block(model, samples, count);
    return (int)taken << 8 | (mgm_ready(model) ? mgm_label(model) + 2 : 0);
}}
"""
    }


def write_sources(files, folder):
    for name, text in files.items():
        Path(folder, name).write_text(text)
    return [name for name in files if name.endswith(".c")]


def _compiler(compiler, core):
    if compiler == "zig":
        return [*zig_command(), "cc", *TOOLCHAINS[core].zig.split(), "-g0", "-ffreestanding", "-Wl,-T,bench.ld"]
    return [*TOOLCHAINS[core].gcc.split(), "-nostartfiles", "--specs=nano.specs", "-Wl,-T,bench.ld"]


def measure(files, samples, core="cortex-m0", keep=(), block=None, compiler="gcc"):
    """Call `start()` once, and then `step` on each sample or `step_block` on each `block` of them.

    `keep` names more functions to link.
    """
    entry = "step_block" if block else "step"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bench.ld").write_text(LINKER_SCRIPT.format(roots=" ".join(["start", *keep])))
        sources = write_sources(files, folder)
        command = [*_compiler(compiler, core), *FLAGS, "-I.", f"-Wl,-e,{entry}", *sources, "-o", "bench.elf"]
        command += ["-lm"] * (compiler == "gcc")  # for a rival that uses floats
        subprocess.run(command, cwd=folder, check=True)
        with Path(folder, "bench.elf").open("rb") as file:
            return _Machine(ELFFile(file), core).run(entry, samples, block or 1)


class _Machine:
    def __init__(self, elf, core):
        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
        self.cpu.ctl_set_cpu_model(CORES[core])
        for start, size in ((0, 2**24), (RAM, RAM_SIZE), (SAMPLE, 2**17)):
            self.cpu.mem_map(start, size)
        self.flash = self.static_ram = self.executed = 0
        for section in elf.iter_sections():
            if section["sh_flags"] & 2:  # it occupies memory
                self.cpu.mem_write(section["sh_addr"], section.data())
                self.flash += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                self.static_ram += section["sh_size"] * (section["sh_addr"] >= RAM)
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        functions = (symbol for symbol in symbols if symbol["st_info"]["type"] == "STT_FUNC")
        self.functions = {
            each.name: range(each["st_value"] - 1, each["st_value"] - 1 + each["st_size"]) for each in functions
        }
        self.block_lengths, self.executed_at = {}, Counter()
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
        self.executed_at[address] += self.block_lengths[address, size]

    def call(self, function, count=0):
        self.executed = 0
        self.cpu.reg_write(arm.UC_ARM_REG_R0, SAMPLE)
        self.cpu.reg_write(arm.UC_ARM_REG_R1, count)
        self.cpu.reg_write(arm.UC_ARM_REG_SP, RAM + RAM_SIZE)
        self.cpu.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self.cpu.emu_start(self.functions[function].start | 1, RETURN)
        return self.executed, (self.cpu.reg_read(arm.UC_ARM_REG_R0) + 2**31) % 2**32 - 2**31

    def run(self, entry, samples, block):
        painted = 2**16
        self.cpu.mem_write(RAM + RAM_SIZE - painted, bytes([PAINT]) * painted)
        self.call("start")
        calls = []
        for start in range(0, len(samples), block):
            some = samples[start : start + block].astype("<i2")
            while len(some):
                self.cpu.mem_write(SAMPLE, some.tobytes())
                count, result = self.call(entry, len(some))
                taken, answer = (1, result) if entry == "step" else (result >> 8, (result & 255) - 2)
                calls.append((count, answer))
                some = some[taken:]
        counts, answers = zip(*calls, strict=True)
        stack = len(bytes(self.cpu.mem_read(RAM + RAM_SIZE - painted, painted)).lstrip(bytes([PAINT])))
        profile = {
            name: (sum(count for at, count in self.executed_at.items() if at in code) / len(samples), len(code))
            for name, code in self.functions.items()
        }
        mean = sum(counts) / len(samples)
        return Cost(mean, max(counts), self.flash, self.static_ram, stack, list(answers), profile, counts)
