"""An Uno that runs a HEX from reset in simavr, cycle by cycle, with a sensor on its I2C bus. One at a time."""

import functools
import tempfile
from pathlib import Path

import cffi
from intelhex import IntelHex

from tinymgm.emulators import SIMAVR_SOURCES
from tinymgm_codegen.build.desktop import desktop_compiler, run_compiler

START, WRITE = 1, 16
PORTB = 0x25

ffi = cffi.FFI()
ffi.cdef("""
    void start(uint8_t *, uint32_t, int (*)(int, int, int, double));
    void reset_into(uint32_t);
    void put(uint8_t);
    int run_a_millisecond(void);
    uint8_t *output(void), *memory(void);
    double microseconds(bool);
""")


@functools.cache
def _library():
    with tempfile.TemporaryDirectory() as scratch:
        source, library = Path(__file__).with_name("uno_bus.c"), Path(scratch, "uno.so")
        options = ["-O2", "-shared", "-fPIC", f"-I{SIMAVR_SOURCES}", source, "-lsimavr", "-o", library]
        run_compiler([*desktop_compiler(), *options], Path(scratch))
        return ffi.dlopen(str(library))


class Uno:
    def __init__(self, name, hex_path, sensor):
        self.sensor, self.output, self.errors, self.chip = sensor, bytearray(), [], _library()
        self.selected = False
        self.on_bus = ffi.callback("int(int, int, int, double)", self._on_bus, onerror=self._on_error)
        image = IntelHex(str(hex_path)).tobinstr(0)
        self.chip.start(image, len(image), self.on_bus)

    def _on_error(self, kind, error, traceback):
        self.errors.append(error)

    def _on_bus(self, condition, address, data, now):
        if condition & START:
            self.selected = bool(self.sensor) and self.sensor.start(address >> 1, address & 1, now)
        elif self.selected and condition & WRITE:
            self.sensor.write(data)
        elif self.selected:
            return self.sensor.read()
        return self.selected

    @property
    def now(self):
        return self.chip.microseconds(False)

    @property
    def asleep(self):
        return self.chip.microseconds(True)

    def run(self, seconds):
        end = self.now + seconds * 1e6
        while self.now < end:
            size = self.chip.run_a_millisecond()
            assert size >= 0 and not self.errors, self.errors
            self.output += ffi.buffer(self.chip.output(), size)

    def send(self, content):
        for byte in content:
            self.chip.put(byte)

    def led(self):
        return bool(self.chip.memory()[PORTB] & 1 << 5)

    def _untouched(self):
        ram = bytes(ffi.buffer(self.chip.memory() + 0x100, 2048))
        return ram.index(b"\xa5" * 16), ram.rindex(b"\xa5" * 16) + 16

    def stack_used(self):
        return 2048 - self._untouched()[1]

    def ram_to_spare(self):
        start, end = self._untouched()
        return end - start
