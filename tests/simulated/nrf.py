"""Peripherals of the nRF51 and nRF52, after Nordic's reference manuals. Times are in microseconds."""

import math
import random
from collections import Counter, defaultdict, deque

SERIAL_BYTE_US = 10e6 / 115_200
I2C_BYTE_US = 90
SHARED_INTERRUPT_PIN = 25  # of a micro:bit v2
INTENSET, INTENCLR, ENABLE = 0x304, 0x308, 0x500


class Peripheral:
    """Tasks lie below 0x100 and events below 0x200. Bit n of INTENSET enables the event at 0x100 + 4n."""

    events = settings = ()

    def __init__(self, board):
        self.board = board
        self.registers = defaultdict(int)
        self.enabled = self.raised = 0

    def read(self, offset):
        if offset in self.events:
            return self.raised >> (offset - 0x100) // 4 & 1
        if offset in (INTENSET, INTENCLR):
            return self.enabled
        assert offset in self.settings, f"{type(self).__name__} has no register {offset:#x} to read"
        return self.registers[offset]

    def write(self, offset, value):
        if offset < 0x100:
            assert value == 1
            getattr(self, self.tasks[offset])()
        elif offset in self.events:
            assert value == 0
            self.raised &= ~(1 << (offset - 0x100) // 4)
        elif offset in (INTENSET, INTENCLR):
            self.enabled = self.enabled | value if offset == INTENSET else self.enabled & ~value
        else:
            assert offset in self.settings, f"{type(self).__name__} has no register {offset:#x} to write"
            self.registers[offset] = value

    def raise_event(self, offset):
        self.raised |= 1 << (offset - 0x100) // 4


class Clock(Peripheral):
    """The CLOCK and POWER peripherals, which share an address."""

    CRYSTAL_STARTED, SLOW_STARTED = events = 0x100, 0x104
    SYSTEMOFF = 0x500
    tasks = {0x000: "start_crystal", 0x004: "stop_crystal", 0x008: "start_slow", 0x010: "calibrate"}  # noqa: RUF012
    settings = (SYSTEMOFF, 0x524, 0x554)
    crystal_runs = False

    def start_crystal(self):
        self.board.switch("crystal", True)
        self.board.after(800, self.settle)

    def settle(self):
        self.crystal_runs = True
        self.raise_event(self.CRYSTAL_STARTED)

    def stop_crystal(self):
        self.crystal_runs = False
        self.board.switch("crystal", False)

    def start_slow(self):
        self.board.after(600, self.raise_event, self.SLOW_STARTED)

    def calibrate(self):
        assert self.crystal_runs, "calibration needs the crystal"
        self.board.after(17_000, self.board.rtc.set_rate, 32_768)


class Timer(Peripheral):
    """It counts nothing here, but draws current until it is shut down."""

    tasks = {0x000: "start", 0x010: "shut_down"}  # noqa: RUF012

    def start(self):
        self.board.switch("timer", True)

    def shut_down(self):
        self.board.switch("timer", False)


class Rtc(Peripheral):
    """It counts the 32 kHz RC oscillator, which runs 2% slow until it has been calibrated."""

    STOP, COUNTER, MASK = 0x004, 0x504, 2**24 - 1
    is_steadied = False  # whether 0 was written to STOP between the two starts, as the nRF52's anomaly 20 demands
    tasks, events, settings = {0x000: "start"}, (0x140, 0x144, 0x148), (0x540, 0x544, 0x548)
    hz, since, counted = 0, 0.0, MASK - 32_768 * 2  # so that every run of over two seconds sees it wrap

    def __init__(self, board):
        super().__init__(board)
        self.alarms = {}  # when each compare register will match

    def start(self):
        assert self.board.clock.read(Clock.SLOW_STARTED)
        self.set_rate(32_768 * 0.98)

    def count(self):
        return self.counted + (self.board.now - self.since) * self.hz / 1e6

    def set_rate(self, hz):
        self.counted, self.since, self.hz = self.count(), self.board.now, hz
        for register in list(self.alarms):
            self.arm(register, 1)

    def read(self, offset):
        return int(self.count()) & self.MASK if offset == self.COUNTER else super().read(offset)

    def write(self, offset, value):
        if (offset, value) == (self.STOP, 0):
            self.is_steadied = self.board.clock.read(Clock.SLOW_STARTED) and not self.hz
            return
        super().write(offset, value)
        if offset in self.settings:
            self.arm(offset, 2)

    def arm(self, register, fewest):
        """A value that is written one count ahead may be missed, so here it always is."""
        count = self.count()
        ahead = (self.registers[register] - int(count) - fewest & self.MASK) + fewest
        self.alarms[register] = self.board.now + (int(count) + ahead - count) * 1e6 / self.hz + 1e-3

    def ring(self, register):
        del self.alarms[register]
        if self.enabled >> 16 + (register - 0x540) // 4 & 1:  # an RTC raises only the events that are enabled
            self.raise_event(register - 0x400)


class Gpiote(Peripheral):
    PORT = 0x17C
    events = (PORT,)


class Uart(Peripheral):
    RXDRDY, TXDRDY, RXD, TXD = 0x108, 0x11C, 0x518, 0x51C
    tasks = {0: "start_receiving", 4: "stop_receiving", 8: "start_sending", 12: "stop_sending"}  # noqa: RUF012
    events, settings = (RXDRDY, TXDRDY), (ENABLE, 0x50C, 0x514, 0x524)
    receives = sends = busy = False

    def __init__(self, board):
        super().__init__(board)
        self.fifo = deque()

    def is_wired(self, select, pin):
        settings, crystal = self.registers, self.board.clock.crystal_runs
        return settings[ENABLE] == 4 and settings[0x524] == 0x01D7E000 and settings[select] == pin and crystal

    def start_receiving(self):
        self.receives = self.is_wired(0x514, self.board.wiring.rx)

    def stop_receiving(self):
        self.receives = False

    def start_sending(self):
        self.sends = self.is_wired(0x50C, self.board.wiring.tx)

    def stop_sending(self):
        assert not self.busy, "a byte was cut off"
        self.sends = False

    def arrive(self, byte):
        self.board.gpio.pulse_low(self.board.wiring.rx)
        if self.receives and self.board.clock.crystal_runs and len(self.fifo) < 6:
            self.fifo.append(byte)
            if len(self.fifo) == 1:
                self.raise_event(self.RXDRDY)

    def read(self, offset):
        if offset != self.RXD:
            return super().read(offset)
        if len(self.fifo) > 1:
            self.raise_event(self.RXDRDY)
        return self.fifo.popleft()

    def write(self, offset, value):
        if offset == ENABLE:
            self.board.switch("uart", bool(value))
        if offset != self.TXD:
            super().write(offset, value)
        elif self.sends:
            assert not self.busy, "TXD was written before TXDRDY"
            self.busy = True
            self.board.after(SERIAL_BYTE_US, self.leave, value)

    def leave(self, byte):
        self.busy = False
        self.board.output.append(byte)
        self.raise_event(self.TXDRDY)


class Twi(Peripheral):
    STOPPED, RXDREADY, TXDSENT, ERROR = events = 0x104, 0x108, 0x11C, 0x124
    SHORTS, RXD, TXD, ADDRESS, POWER = 0x200, 0x518, 0x51C, 0x588, 0xFFC
    tasks = {0x000: "start_reading", 0x008: "start_writing", 0x014: "stop", 0x020: "resume"}  # noqa: RUF012
    settings = (SHORTS, ENABLE, 0x508, 0x50C, 0x524, ADDRESS, POWER)
    locked = False  # as by anomaly 56: only cutting its power helps
    state = "idle"

    def works(self):
        pins, wiring = (self.registers[0x508], self.registers[0x50C]), self.board.wiring
        configured = self.registers[ENABLE] == 5 and self.registers[0x524] == 0x01980000
        return configured and pins == (wiring.scl, wiring.sda) and not (self.locked or self.board.gpio.sda_held)

    def address(self, reading):
        assert self.state in ("idle", "writing"), f"a start while {self.state}"
        self.board.switch("bus", True)
        chips = filter(None, (self.board.sensor, self.board.interface))
        self.chip = next(
            (chip for chip in chips if chip.start(self.registers[self.ADDRESS], reading, self.board.now)), None
        )
        if not self.works():
            self.state = "hung"
        elif self.chip:
            self.state = "reading" if reading else "writing"
        else:
            self.state = "refused"
            self.board.after(I2C_BYTE_US, self.raise_event, self.ERROR)

    def start_writing(self):
        self.address(False)
        self.delay = 2 * I2C_BYTE_US

    def start_reading(self):
        self.address(True)
        if self.state == "reading":
            self.begin_byte(2 * I2C_BYTE_US)

    def begin_byte(self, delay):
        """The shortcuts act on the event BB, which comes before each byte."""
        self.shortcuts, self.state = self.registers[self.SHORTS], "reading"
        self.board.after(delay, self.end_byte)

    def end_byte(self):
        self.registers[self.RXD], self.state = self.chip.read(), "holding a byte"
        self.raise_event(self.RXDREADY)

    def read(self, offset):
        if offset != self.RXD:
            return super().read(offset)
        assert self.state == "holding a byte"
        if self.shortcuts & 2:
            self.state = "done"
            self.stop()
        elif self.shortcuts & 1:
            self.state, self.suspended_at = "suspended", self.board.now
        else:
            self.begin_byte(I2C_BYTE_US)
        return self.registers[self.RXD]

    def resume(self):
        if self.state == "suspended":
            assert self.board.wiring.chip != "nrf51" or self.board.now - self.suspended_at >= 20, "anomaly 56"
            self.begin_byte(I2C_BYTE_US)

    def stop(self):
        self.board.switch("bus", False)
        if self.state != "hung":
            self.state = "idle"
            self.board.after(10, self.raise_event, self.STOPPED)

    def write(self, offset, value):
        assert offset != self.POWER or self.board.wiring.chip == "nrf51", "only the nRF51 has this register"
        if offset == self.POWER and not value:
            self.registers.clear()
            self.enabled = self.raised = 0
            self.state, self.locked = "idle", False
        elif offset != self.TXD:
            super().write(offset, value)
        elif self.state == "writing":
            self.chip.write(value)
            self.board.after(self.delay, self.raise_event, self.TXDSENT)
            self.delay = I2C_BYTE_US


class Gpio:
    """Both ports; the second starts 0x300 above the first."""

    def __init__(self, board):
        self.board, self.high, self.modes = board, 0, defaultdict(lambda: 2)  # 2: an input that is disconnected
        self.held_low = set()  # by a button or another chip
        self.sda_held = 0  # clock pulses that a sensor in mid-byte still needs
        self.connected, self.sensing = 0, set()
        self.detects = False

    def drives(self, pin, level):
        return self.modes[pin] & 1 and self.high >> pin & 1 == level

    def hold_low(self, pins):
        self.held_low = set(pins)
        self.sense()

    def pulse_low(self, pin):
        if pin in self.sensing:
            before = self.held_low
            self.hold_low(before | {pin})
            self.hold_low(before)

    def sense(self):
        """All pins share one DETECT signal, and only its rise is an event."""
        detected, self.detects = self.detects, bool(self.sensing & self.held_low)
        if self.detects and not detected:
            self.board.gpiote.raise_event(Gpiote.PORT)

    def read(self, offset):
        if 0x700 <= offset < 0x780:
            return self.modes[(offset - 0x700) // 4]
        port, rx = {0x510: 0, 0x810: 1}[offset], self.board.wiring.rx
        low = self.held_low | ({self.board.wiring.sda} if self.sda_held else set())
        if self.modes[rx] & 0xC == 4 and not self.board.usb:  # A USB chip without power leaves the line to its pull.
            low |= {rx}
        if self.board.interface and getattr(self.board.sensor, "interrupts", False):
            low |= {SHARED_INTERRUPT_PIN}
        return (self.connected & ~sum(1 << pin for pin in low)) >> 32 * port & 0xFFFFFFFF

    def write(self, offset, value):
        port = int(0x800 <= offset < 0x900 or offset >= 0xA00)
        assert port < self.board.wiring.ports
        offset -= 0x300 * port
        if offset == 0x508:
            self.high |= value << 32 * port
        elif offset == 0x50C:
            self.high &= ~(value << 32 * port)
            if self.sda_held and port == 0 and value >> self.board.wiring.scl & self.modes[self.board.wiring.scl] & 1:
                self.sda_held -= 1
        else:
            assert 0x700 <= offset < 0x780 and value >> 16 in (0, 3), "only sensing for a low level is modelled"
            pin = 32 * port + (offset - 0x700) // 4
            self.modes[pin] = value
            self.connected = self.connected & ~(1 << pin) | (not value & 2) << pin
            self.sensing = self.sensing | {pin} if value >> 16 else self.sensing - {pin}
            self.sense()
        self.board.look_at_leds()


class PowerCutError(Exception):
    """The power failed in the midst of a write or an erase."""


class Nvmc(Peripheral):
    """With `cut_after` set, that many more writes and erases succeed, and the power fails within the next."""

    READY, CONFIG, ERASEPAGE, ERASEPAGEPARTIAL, PARTIAL_MS = 0x400, 0x504, 0x508, 0x518, 0x51C
    settings = (CONFIG, PARTIAL_MS)
    cut_after = math.inf

    def __init__(self, board):
        super().__init__(board)
        self.random = random.Random(0)
        self.partly_erased = Counter()  # for each page, the microseconds of erasing that it has had so far
        self.erases, self.writes = Counter(), 0

    def read(self, offset):
        return 1 if offset == self.READY else super().read(offset)  # code in flash is stalled until it is

    def write(self, offset, value):
        if offset == self.ERASEPAGE:
            self.erase(value, self.board.wiring.erase_us)
        elif offset == self.ERASEPAGEPARTIAL:
            assert self.board.wiring.chip != "nrf51", "only the nRF52 has this register"
            self.erase(value, 1000 * self.registers[self.PARTIAL_MS], accuracy=1.05)
        else:
            super().write(offset, value)

    def erase(self, start, duration, accuracy=1):
        """Until a page has had the whole time of an erase, only some of its bits are set."""
        flash, page = self.board.flash, self.board.wiring.page
        if self.registers[self.CONFIG] != 2 or self.cut_after < 0:
            return
        assert start % page == 0 and start >= self.board.code_end, "the erase would hit the program"
        self.partly_erased[start] += duration
        if self.power_fails() or self.partly_erased[start] < self.board.wiring.erase_us:
            bits = int.from_bytes(flash[start : start + page]) | self.random.getrandbits(8 * page)
            flash[start : start + page] = bits.to_bytes(page)
        else:
            flash[start : start + page] = b"\xff" * page
            del self.partly_erased[start]
            self.erases[start] += 1
        self.board.pass_time(duration * accuracy)

    def program(self, address, size, word):
        flash = self.board.flash
        if self.cut_after < 0:
            return
        assert size == 4 and address % 4 == 0 and flash[address : address + 4] == b"\xff" * 4
        assert address - address % self.board.wiring.page not in self.partly_erased, "its erase is not complete"
        if self.registers[self.CONFIG] == 1:
            word |= self.random.getrandbits(32) if self.power_fails() else 0
            flash[address : address + 4] = word.to_bytes(4, "little")
            self.writes += 1
            self.board.pass_time(46)

    def power_fails(self):
        self.cut_after -= 1
        return self.cut_after < 0
