"""A micro:bit that runs a HEX from reset: unicorn's core, with interrupts and time added here.

Instructions are counted exactly, and the buses take their real times. Only the cycles of an instruction are estimated.
"""

import ctypes
import functools
import heapq
import itertools
import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import unicorn
from intelhex import IntelHex
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import uclib

from tests.simulated import nrf
from tests.simulated.interface import Interface
from tests.simulated.radio import radio_blocks
from tinymgm_codegen.build.desktop import compile_library

RAM, RETURN = 0x2000_0000, 0x1800_0000
WFI = b"\x30\xbf"
SLICE = 500  # instructions between looks at the interrupts
CYCLES_PER_INSTRUCTION = 1.5
CYCLES_PER_INTERRUPT = 32  # to enter its handler and to leave it
REGISTER_US = 0.25  # four cycles of the 16 MHz peripheral bus


class InstructionCounter(ctypes.Structure):
    _fields_ = (("flash", ctypes.c_char_p), *((name, ctypes.c_uint64) for name in ("count", "start", "end")))


@functools.cache
def _counting_hook():
    library = compile_library({"count.c": Path(__file__).with_name("count.c").read_text("utf-8")})
    return ctypes.CDLL(str(library)).count_instruction


class Wiring(NamedTuple):
    chip: str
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
        "nrf51", arm.UC_CPU_ARM_CORTEX_M0, 16, 256 << 10, 16 << 10, 1024, 22_300,
        1, 24, 25, 0, 30, {"A": 17, "B": 26}, _V1_LEDS
    ),
    "microbit-v2": Wiring(
        "nrf52833", arm.UC_CPU_ARM_CORTEX_M4, 64, 512 << 10, 128 << 10, 4096, 87_500,
        2, 6, 40, 8, 16, {"A": 14, "B": 23}, _V2_LEDS
    ),
}  # fmt: skip


class Microbit:
    def __init__(self, name, hex_path, sensor, flash=None, usb=False):
        """`flash` is that of an earlier board, as after a power cut. Without `usb` the board runs on batteries."""
        self.wiring, self.sensor, self.usb = WIRINGS[name], sensor, usb
        image = IntelHex(str(hex_path)).tobinstr(0)
        self.flash = bytearray(flash or image.ljust(self.wiring.flash, b"\xff"))
        self.code_end = -(-len(image) // 4096) * 4096
        self.now = self.asleep = self.line_free_at = 0.0
        self.output, self.agenda, self.order = bytearray(), [], itertools.count()
        self.clock, self.uart, self.twi, self.rtc = nrf.Clock(self), nrf.Uart(self), nrf.Twi(self), nrf.Rtc(self)
        self.gpio, self.gpiote, self.nvmc = nrf.Gpio(self), nrf.Gpiote(self), nrf.Nvmc(self)
        self.interface = Interface(self) if name == "microbit-v2" else None
        self.irq_lines, self.sleeping = [], False
        self.addresses = set()  # of every register that was used
        self.on_since, self.on_before = {}, Counter()  # for each part that draws current
        self.led_pins = sum({1 << pin for led in self.wiring.leds for pin in led})
        self.lit, self.blinks = set(), []  # the LEDs that an eye sees, and the times at which all of them came on
        self.counter, self.charged = InstructionCounter(image + bytes(16)), 0

        self.core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.core.ctl_set_cpu_model(self.wiring.core)
        self._map_memory()
        self._add_counter()
        self.core.reg_write(arm.UC_ARM_REG_SP, self._vector(0))
        self.pc = self._vector(1)

    def _add_counter(self):
        """Unicorn's Python interface takes only Python hooks, so this goes to its library."""
        hook, counter = ctypes.cast(_counting_hook(), ctypes.c_void_p), ctypes.addressof(self.counter)
        span = ctypes.c_uint64(0), ctypes.c_uint64(self.code_end)
        handle = ctypes.byref(ctypes.c_size_t())
        assert not uclib.uc_hook_add(self.core._uch, handle, unicorn.UC_HOOK_CODE, hook, counter, *span)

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
        blocks = {0: self.clock, 2: self.uart, 3: self.twi, 6: self.gpiote, 11: self.rtc, 0x1E: self.nvmc}
        self.blocks = blocks | {8: nrf.Timer(self), 0x10000: self.gpio} | radio_blocks(self)
        for number in self.blocks:
            core.mmio_map(0x4000_0000 + 4096 * number, 4096, self._read, number, self._write, number)
        core.mmio_map(0xE000_E000, 4096, None, None, self._write_system, None)

    def _vector(self, number):
        return int.from_bytes(self.flash[4 * number : 4 * number + 4], "little")

    def _read(self, _, offset, size, number):
        self._note_access(number, offset)
        return self.blocks[number].read(offset)

    def _write(self, _, offset, size, value, number):
        self._note_access(number, offset)
        self.blocks[number].write(offset, value)

    def _note_access(self, number, offset):
        self.addresses.add(0x4000_0000 + 4096 * number + offset)
        self._charge(REGISTER_US)

    def _charge(self, extra_us=0.0):
        """Lets the time pass that the instructions since the last call have taken."""
        count = self.counter.count
        instructions, self.charged = count - self.charged, count
        self.pass_time(instructions * CYCLES_PER_INSTRUCTION / self.wiring.mhz + extra_us)

    def _write_system(self, _, offset, size, value, __):
        assert offset == 0x100, "the firmware faulted, or used a system register that is not modelled"
        self.irq_lines += [(irq, self.blocks[irq]) for irq in range(32) if value >> irq & 1]

    def switch(self, part, on):
        if on:
            self.on_since.setdefault(part, self.now)
        elif part in self.on_since:
            self.on_before[part] += self.now - self.on_since.pop(part)

    def on_for(self, part):
        """The microseconds for which the crystal, uart, bus or leds have been on, or the core awake."""
        if part == "core":
            return self.now - self.asleep
        return self.on_before[part] + (self.now - self.on_since.get(part, self.now))

    def look_at_leds(self):
        """The LEDs count as on while they are being scanned, whichever of them the picture lights."""
        self.switch("leds", self.gpio.high & self.led_pins != 0)

    def _watch_for_blink(self):
        """The pins pass through other states as they change, so they are judged whenever the core has gone to sleep."""
        high = self.gpio.high & self.led_pins
        lit = {led for led in self.wiring.leds if high >> led[0] & 1 and not high >> led[1] & 1}
        was_full = len(self.lit) == 25
        self.lit = {led for led in self.lit if high and not high >> led[0] & 1} | lit
        if len(self.lit) == 25 and not was_full:
            self.blinks.append(self.now)

    def after(self, delay, action, *arguments):
        heapq.heappush(self.agenda, (self.now + delay, next(self.order), action, arguments))

    def _next_due(self):
        return min(self.agenda[0][0] if self.agenda else math.inf, math.inf, *self.rtc.alarms.values())

    def pass_time(self, duration):
        end = self.now + max(duration, 0)
        while (due := self._next_due()) <= end + 1e-6:
            self.now = max(self.now, due)
            if self.agenda and self.agenda[0][0] == due:
                _, _, action, arguments = heapq.heappop(self.agenda)
                action(*arguments)
            else:
                self.rtc.ring(min(self.rtc.alarms, key=self.rtc.alarms.get))
        self.now = max(self.now, end)

    def _pending_irq(self):
        return next((irq for irq, block in self.irq_lines if block.raised & block.enabled), None)

    def _take_interrupt(self, irq):
        saved = self.core.context_save()
        self.core.reg_write(arm.UC_ARM_REG_SP, (self.core.reg_read(arm.UC_ARM_REG_SP) & ~7) - 32)
        self.core.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self.core.emu_start(self._vector(16 + irq), RETURN, count=100_000)
        assert self.core.reg_read(arm.UC_ARM_REG_PC) == RETURN, "the handler does not return"
        self.core.context_restore(saved)
        self._charge(CYCLES_PER_INTERRUPT / self.wiring.mhz)

    def _execute(self, count):
        self.core.emu_start(self.pc | 1, RETURN, count=count)
        self.pc = self.core.reg_read(arm.UC_ARM_REG_PC)
        self.sleeping = self.flash[self.pc - 2 : self.pc] == WFI
        if self.nvmc.cut_after < 0:
            raise nrf.PowerCutError
        self._charge()

    @property
    def switched_off(self):
        return bool(self.clock.registers[nrf.Clock.SYSTEMOFF])

    def run(self, seconds):
        end = self.now + seconds * 1e6
        while self.now < end:
            irq = self._pending_irq()
            if self.switched_off or (irq is None and self.sleeping):
                if "leds" in self.on_since or self.lit:
                    self._watch_for_blink()
                nap = max(min(self._next_due(), end) - self.now, 0)
                self.asleep += nap
                self.pass_time(nap)
            elif irq is None:
                self._execute(SLICE)
            elif self.core.reg_read(arm.UC_ARM_REG_PRIMASK):
                self._execute(1)
            else:
                self._take_interrupt(irq)
                self.sleeping = False

    def send(self, content):
        for byte in content:
            self.line_free_at = max(self.line_free_at, self.now) + nrf.SERIAL_BYTE_US
            self.after(self.line_free_at - self.now, self.uart.arrive, byte)

    def press(self, buttons, seconds=0.1):
        before = self.gpio.held_low
        self.gpio.hold_low(before | {self.wiring.buttons[button] for button in buttons})
        self.run(seconds)
        self.gpio.hold_low(before)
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
