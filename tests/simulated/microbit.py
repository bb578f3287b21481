"""A micro:bit that runs a HEX from reset: unicorn's core, with interrupts and time added here.

Time is approximate: it passes for register accesses, for waits and sleep, and for long runs of instructions.
"""

import heapq
import itertools
from typing import NamedTuple

import unicorn
from intelhex import IntelHex
from unicorn import arm_const as arm

from tests.simulated import nrf

RAM, RETURN = 0x2000_0000, 0x1000_0000
WFI = b"\x30\xbf"
SLICE = 500  # instructions between looks at the interrupts
CYCLES_PER_INSTRUCTION = 1.5


class Wiring(NamedTuple):
    core: int
    mhz: int
    flash: int
    ram: int
    page: int
    erase_us: int
    ports: int
    tx: int
    rx: int
    scl: int
    sda: int
    buttons: dict
    leds: list  # the anode's and the cathode's pin of each pixel, top line first


_V1_PIXELS = "00 13 01 14 02  23 24 25 26 27  11 08 12 28 10  07 06 05 04 03  22 16 20 15 21"
_V1_LEDS = [(13 + int(row), 4 + int(column)) for row, column in _V1_PIXELS.split()]
_V2_LEDS = list(itertools.product((21, 22, 15, 24, 19), (28, 11, 31, 37, 30)))
WIRINGS = {
    "microbit-v1": Wiring(
        arm.UC_CPU_ARM_CORTEX_M0, 16, 256 << 10, 16 << 10, 1024, 22_300, 1, 24, 25, 0, 30, {"A": 17, "B": 26}, _V1_LEDS
    ),
    "microbit-v2": Wiring(
        arm.UC_CPU_ARM_CORTEX_M4, 64, 512 << 10, 128 << 10, 4096, 87_500, 2, 6, 40, 8, 16, {"A": 14, "B": 23}, _V2_LEDS
    ),
}


class Microbit:
    def __init__(self, name, hex_path, sensor, flash=None):
        """`flash` is that of an earlier board, as after a power cut."""
        self.wiring, self.sensor = WIRINGS[name], sensor
        image = IntelHex(str(hex_path)).tobinstr(0)
        self.flash = bytearray(flash or image.ljust(self.wiring.flash, b"\xff"))
        self.code_end = -(-len(image) // 4096) * 4096
        self.now = self.asleep = self.line_free_at = 0.0
        self.output, self.agenda, self.order = bytearray(), [], itertools.count()
        self.clock, self.uart, self.twi, self.timer = nrf.Clock(self), nrf.Uart(self), nrf.Twi(self), nrf.Timer(self)
        self.gpio, self.nvmc = nrf.Gpio(self), nrf.Nvmc(self)
        self.enabled_irqs, self.last_read, self.sleeping = 0, None, False

        self.core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.core.ctl_set_cpu_model(self.wiring.core)
        self._map_memory()
        self.core.reg_write(arm.UC_ARM_REG_SP, self._vector(0))
        self.pc = self._vector(1)

    def _map_memory(self):
        core, end = self.core, self.code_end
        core.mem_map(0, end, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        core.mem_write(0, bytes(self.flash[:end]))
        core.mem_map(RAM, self.wiring.ram)
        core.mem_write(RAM, b"\xa5" * self.wiring.ram)
        core.mem_map(RETURN, 4096, unicorn.UC_PROT_EXEC)
        core.mmio_map(
            end,
            self.wiring.flash - end,
            lambda _, at, size, __: int.from_bytes(self.flash[end + at : end + at + size], "little"),
            None,
            lambda _, at, size, word, __: self.nvmc.program(end + at, size, word),
            None,
        )
        blocks = {0: self.clock, 2: self.uart, 3: self.twi, 8: self.timer, 0x1E: self.nvmc, 0x10000: self.gpio}
        for number, block in blocks.items():
            core.mmio_map(0x4000_0000 + 4096 * number, 4096, self._read, block, self._write, block)
        core.mmio_map(0xE000_E000, 4096, None, None, self._write_system, None)

    def _vector(self, number):
        return int.from_bytes(self.flash[4 * number : 4 * number + 4], "little")

    def _read(self, _, offset, size, block):
        value = block.read(offset)
        if not value and 0x100 <= offset < 0x200 and block in (self.twi, self.clock):
            if self.last_read == (block, offset):  # a loop that polls: skip to what it may be waiting for
                self.pass_time(min(self.agenda[0][0] - self.now, 100) if self.agenda else 0)
            self.last_read = (block, offset) if offset != nrf.Twi.ERROR else self.last_read
        return value

    def _write(self, _, offset, size, value, block):
        self.last_read = None
        self.now += 4 / self.wiring.mhz
        block.write(offset, value)

    def _write_system(self, _, offset, size, value, __):
        assert offset == 0x100, "the firmware faulted, or used a system register that is not modelled"
        self.enabled_irqs |= value

    def after(self, delay, action, *arguments):
        heapq.heappush(self.agenda, (self.now + delay, next(self.order), action, arguments))

    def pass_time(self, duration):
        end = self.now + max(duration, 0)
        while self.agenda and self.agenda[0][0] <= end + 1e-6:
            due, _, action, arguments = heapq.heappop(self.agenda)
            self.now = max(self.now, due)
            action(*arguments)
        self.now = max(self.now, end)

    def _pending_irq(self):
        lines = ((2, self.uart), (8, self.timer))
        return next((irq for irq, block in lines if self.enabled_irqs >> irq & 1 and block.interrupts()), None)

    def _take_interrupt(self, irq):
        saved = self.core.context_save()
        self.core.reg_write(arm.UC_ARM_REG_SP, (self.core.reg_read(arm.UC_ARM_REG_SP) & ~7) - 32)
        self.core.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self.core.emu_start(self._vector(16 + irq), RETURN, count=100_000)
        assert self.core.reg_read(arm.UC_ARM_REG_PC) == RETURN, "the handler does not return"
        self.core.context_restore(saved)

    def _execute(self, count):
        self.core.emu_start(self.pc | 1, RETURN, count=count)
        self.pc = self.core.reg_read(arm.UC_ARM_REG_PC)
        self.sleeping = self.flash[self.pc - 2 : self.pc] == WFI
        self.pass_time(count * CYCLES_PER_INSTRUCTION / self.wiring.mhz / (2 if self.sleeping else 1))

    def run(self, seconds):
        end = self.now + seconds * 1e6
        while self.now < end:
            irq = self._pending_irq()
            if irq is None and self.sleeping:
                nap = max(min(self.agenda[0][0], end) - self.now, 0)
                self.asleep += nap
                self.pass_time(nap)
            elif irq is None:
                self._execute(SLICE)
            elif self.core.reg_read(arm.UC_ARM_REG_PRIMASK):
                self._execute(2)
            else:
                self._take_interrupt(irq)
                self.sleeping = False

    def send(self, content):
        for byte in content:
            self.line_free_at = max(self.line_free_at, self.now) + nrf.SERIAL_BYTE_US
            self.after(self.line_free_at - self.now, self.uart.arrive, byte)

    def press(self, buttons, seconds=0.1):
        self.gpio.pressed = {self.wiring.buttons[button] for button in buttons}
        self.run(seconds)
        self.gpio.pressed = set()
        self.run(0.1)

    def picture(self):
        """What an eye sees in the next 20 ms, as five lines."""
        lit, leds = set(), self.wiring.leds
        for _ in range(40):
            self.run(0.0005)
            lit |= {led for led in leds if self.gpio.drives(led[0], 1) and self.gpio.drives(led[1], 0)}
        return " ".join("".join(".#"[led in lit] for led in leds[line : line + 5]) for line in range(0, 25, 5))

    def stack_used(self):
        ram = bytes(self.core.mem_read(RAM, self.wiring.ram))
        return len(ram) - ram.rindex(b"\xa5" * 64) - 64
