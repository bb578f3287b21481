"""Peripherals of the nRF51 and nRF52, after Nordic's reference manuals. Times are in microseconds."""

from collections import defaultdict, deque

SERIAL_BYTE_US = 10e6 / 115_200
I2C_BYTE_US = 90
INTENSET, ENABLE = 0x304, 0x500


class Peripheral:
    """Tasks lie below 0x100 and events below 0x200. Bit n of INTENSET enables the event at 0x100 + 4n."""

    events = settings = ()

    def __init__(self, board):
        self.board = board
        self.registers = defaultdict(int)
        self.enabled_events = []

    def read(self, offset):
        assert offset in self.events + self.settings, f"{type(self).__name__} has no register {offset:#x} to read"
        return self.registers[offset]

    def write(self, offset, value):
        if offset < 0x100:
            assert value == 1
            getattr(self, self.tasks[offset])()
        elif offset == INTENSET:
            self.enabled_events += [0x100 + 4 * bit for bit in range(32) if value >> bit & 1]
        else:
            assert offset in self.events + self.settings, f"{type(self).__name__} has no register {offset:#x} to write"
            self.registers[offset] = value

    def raise_event(self, offset):
        self.registers[offset] = 1

    def interrupts(self):
        return any(self.registers[event] for event in self.enabled_events)


class Clock(Peripheral):
    tasks, events, settings = {0x000: "start_crystal"}, (0x100,), (0x524, 0x554)

    def start_crystal(self):
        self.board.after(800, self.raise_event, 0x100)


class Timer(Peripheral):
    tasks, events, settings = {0x000: "start", 0x040: "capture"}, (0x144,), (0x508, 0x510, 0x540, 0x544)
    started_at = None

    def start(self):
        assert (self.registers[0x508], self.registers[0x510]) == (3, 4), "only 32 bits at 16 MHz / 2^4 are modelled"
        self.started_at = self.board.now
        self.arm()

    def count(self):
        return int(self.board.now - self.started_at) % 2**32

    def capture(self):
        self.registers[0x540] = self.count()

    def write(self, offset, value):
        super().write(offset, value)
        if offset == 0x544 and self.started_at is not None:
            self.arm()

    def arm(self):
        wanted = self.registers[0x544]
        self.board.after((wanted - self.count()) % 2**32, self.compare, wanted)

    def compare(self, wanted):
        if self.registers[0x544] == wanted:
            self.raise_event(0x144)


class Uart(Peripheral):
    RXDRDY, TXDRDY, RXD, TXD = 0x108, 0x11C, 0x518, 0x51C
    tasks = {0x000: "start_receiving", 0x008: "start_sending"}  # noqa: RUF012
    events, settings = (RXDRDY, TXDRDY), (ENABLE, 0x50C, 0x514, 0x524)
    receives = sends = busy = False

    def __init__(self, board):
        super().__init__(board)
        self.fifo, self.lost = deque(), 0

    def is_wired(self, select, pin):
        settings, crystal = self.registers, self.board.clock.registers[0x100]
        return settings[ENABLE] == 4 and settings[0x524] == 0x01D7E000 and settings[select] == pin and crystal

    def start_receiving(self):
        self.receives = self.is_wired(0x514, self.board.wiring.rx)

    def start_sending(self):
        self.sends = self.is_wired(0x50C, self.board.wiring.tx)

    def arrive(self, byte):
        if not self.receives or len(self.fifo) == 6:
            self.lost += 1
            return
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
        sensor = self.board.sensor
        assert self.state in ("idle", "writing"), f"a start while {self.state}"
        if not self.works():
            self.state = "hung"
        elif sensor and sensor.start(self.registers[self.ADDRESS], reading, self.board.now):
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
        self.registers[self.RXD], self.state = self.board.sensor.read(), "holding a byte"
        self.raise_event(self.RXDREADY)

    def read(self, offset):
        if offset != self.RXD:
            return super().read(offset)
        assert self.state == "holding a byte"
        if self.shortcuts & 2:
            self.state = "done"
            self.stop()
        elif self.shortcuts & 1:
            self.state = "suspended"
        else:
            self.begin_byte(I2C_BYTE_US)
        return self.registers[self.RXD]

    def resume(self):
        if self.state == "suspended":
            self.begin_byte(I2C_BYTE_US)

    def stop(self):
        if self.state != "hung":
            self.state = "idle"
            self.board.after(10, self.raise_event, self.STOPPED)

    def write(self, offset, value):
        if offset == self.POWER and not value:
            self.registers.clear()
            self.state, self.locked = "idle", False
        elif offset != self.TXD:
            super().write(offset, value)
        elif self.state == "writing":
            self.board.sensor.write(value)
            self.board.after(self.delay, self.raise_event, self.TXDSENT)
            self.delay = I2C_BYTE_US


class Gpio:
    """Both ports; the second starts 0x300 above the first."""

    def __init__(self, board):
        self.board, self.high, self.modes = board, 0, defaultdict(lambda: 2)  # 2: an input that is disconnected
        self.pressed = set()
        self.sda_held = 0  # clock pulses that a sensor in mid-byte still needs

    def drives(self, pin, level):
        return self.modes[pin] & 1 and self.high >> pin & 1 == level

    def read(self, offset):
        assert offset == 0x510
        low = self.pressed | ({self.board.wiring.sda} if self.sda_held else set())
        return sum(1 << pin for pin, mode in self.modes.items() if pin < 32 and not mode & 2 and pin not in low)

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
            assert 0x700 <= offset < 0x780
            self.modes[32 * port + (offset - 0x700) // 4] = value


class Nvmc(Peripheral):
    READY, CONFIG, ERASEPAGE = 0x400, 0x504, 0x508
    settings = (CONFIG,)

    def read(self, offset):
        return 1 if offset == self.READY else super().read(offset)  # code in flash is stalled until it is

    def write(self, offset, value):
        if offset != self.ERASEPAGE:
            super().write(offset, value)
        elif self.registers[self.CONFIG] == 2:
            page = self.board.wiring.page
            assert value % page == 0 and value >= self.board.code_end, "the erase would hit the program"
            self.board.flash[value : value + page] = b"\xff" * page
            self.board.pass_time(self.board.wiring.erase_us)

    def program(self, address, size, word):
        flash = self.board.flash
        assert size == 4 and address % 4 == 0 and flash[address : address + 4] == b"\xff" * 4
        if self.registers[self.CONFIG] == 1:
            flash[address : address + 4] = word.to_bytes(4, "little")
            self.board.pass_time(46)
