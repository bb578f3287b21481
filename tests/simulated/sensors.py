"""Motion sensors as an I2C bus sees them, after their data sheets. Times are in microseconds."""

import math
from collections import deque

import numpy as np


class Accelerometer:
    """Once it runs it measures one row of `motion` per period, and then stays silent.

    A row is milli-g in the board's axes, and then perhaps milli-rad/s.
    """

    mounting = (1, 1, 1)  # the chip's axes against the board's
    boot_us = 0

    def __init__(self, motion):
        self.motion = np.array(motion, float)
        self.motion[:, :3] *= self.mounting
        self.registers = dict(self.after_power_up)
        self.measured = 0
        self.measured_at = []
        self.answers = True
        self.ready = self.overrun = True  # left over from the program that ran before
        self.counts = [0x7000] * 3
        self.due = math.inf
        self.pointer = None

    def advance(self, now):
        self.now = now
        while self.due <= now and self.measured < len(self.motion):
            limit, row = 2 ** (self.bits - 1), self.motion[self.measured].tolist()
            steps = [round(value / step) for value, step in zip(row, self.steps, strict=False)]
            self.keep([min(max(step, -limit), limit - 1) << 16 - self.bits & 0xFFFF for step in steps])
            self.measured += 1
            self.measured_at.append(self.due)
            self.due += 1e6 / self.rate_hz

    @property
    def steps(self):
        return [self.step_mg] * 3

    def keep(self, counts):
        self.counts, self.overrun, self.ready = counts, self.overrun or self.ready, True

    def start(self, address, reading, now):
        """Whether the chip acknowledges."""
        self.advance(now)
        self.awaits_pointer = not reading
        return self.answers and address == self.address and now >= self.boot_us

    def write(self, byte):
        if self.awaits_pointer:
            self.pointer, self.awaits_pointer = byte, False
            return
        register, rate_before = self.next_register(), self.rate_hz
        assert register in self.after_power_up, f"register {register:#x} is reserved, read-only or not modelled"
        self.store(register, byte)
        if self.rate_hz != rate_before:
            self.due = self.now + 1e6 / self.rate_hz if self.rate_hz else math.inf

    def store(self, register, byte):
        self.registers[register] = byte

    def next_register(self):
        self.pointer += 1
        return self.pointer - 1

    def read(self):
        register = self.next_register()
        if register == self.status_register:
            return self.status()
        if register - self.data_register in range(6):
            return self.data(register - self.data_register)
        return (self.registers | self.identity)[register]

    def status(self):
        return 0x0F * self.ready | 0xF0 * self.overrun

    def data(self, offset):
        high = offset % 2 == (0 if self.big_endian else 1)
        if high and offset // 2 == 2:  # the flags clear once all the high bytes have been read
            self.ready = self.overrun = False
        return self.counts[offset // 2] >> 8 * high & 0xFF


class Mma8653(Accelerometer):
    address, status_register, data_register, bits, big_endian = 0x1D, 0x00, 0x01, 10, True
    identity = {0x0D: 0x5A}  # noqa: RUF012
    after_power_up = {0x0E: 0, 0x2A: 0}  # noqa: RUF012
    mounting, boot_us = (-1, -1, 1), 1000

    def store(self, register, byte):
        if self.registers[0x2A] & 1:  # while active, only the ACTIVE bit can be changed
            self.registers[0x2A] &= byte | 0xFE if register == 0x2A else 0xFF
        else:
            assert not (register == 0x2A and byte & 2), "fast read is not modelled"
            self.registers[register] = byte

    @property
    def rate_hz(self):
        control = self.registers[0x2A]
        return (800, 400, 200, 100, 50, 12.5, 6.25, 1.5625)[control >> 3 & 7] * (control & 1)

    @property
    def step_mg(self):
        return 1000 / (256, 128, 64)[self.registers[0x0E] & 3]


class Lsm303agr(Accelerometer):
    """It keeps its settings while the board is flashed. Here it starts as MakeCode leaves it, with both interrupts on
    and the magnetometer running, and with readings in a FIFO that a still earlier program switched on."""

    ACCELEROMETER, MAGNETOMETER = 0x19, 0x1E
    data_register = 0x28
    identity = {0x0F: 0x33}  # noqa: RUF012
    after_power_up = {0x20: 0x07, 0x22: 0x10, 0x23: 0, 0x24: 0x40, 0x2E: 0x80, 0x60: 0, 0x62: 1}  # noqa: RUF012
    mounting, boot_us = (1, -1, 1), 6400

    def __init__(self, motion):
        super().__init__(motion)
        self.fifo = deque([self.counts] * 5, maxlen=32)

    def start(self, address, reading, now):
        self.address = address if address == self.MAGNETOMETER else self.ACCELEROMETER
        return super().start(address, reading, now)

    def store(self, register, byte):
        assert (register >= 0x60) == (self.address == self.MAGNETOMETER)
        super().store(register, byte)
        if register == 0x2E and byte >> 6 == 0:
            self.fifo.clear()

    @property
    def buffers(self):
        return bool(self.registers[0x24] & 0x40 and self.registers[0x2E] >> 6 == 2)

    @property
    def magnetometer_runs(self):
        return not self.registers[0x60] & 2

    @property
    def interrupts(self):
        """Whether either half signals unread data. The magnetometer's is never read, and ours seldom at once."""
        return bool(self.registers[0x22] or self.registers[0x62] & 1)

    @property
    def status_register(self):
        return 0x2F if self.buffers else 0x27

    def keep(self, counts):
        self.fifo.append(counts) if self.buffers else super().keep(counts)

    def status(self):
        if not self.buffers:
            return super().status()
        return min(len(self.fifo), 31) | 0x20 * (not self.fifo) | 0x40 * (len(self.fifo) == 32)

    def data(self, offset):
        if self.buffers:
            self.counts = self.fifo.popleft() if offset == 5 else self.fifo[0]
        return super().data(offset)

    def next_register(self):
        """The pointer moves on only if its top bit is set."""
        register = self.pointer & 0x7F
        self.pointer += self.pointer >> 7
        return register

    @property
    def rate_hz(self):
        control = self.registers[0x20]
        return (0, 1, 10, 25, 50, 100, 200, 400)[control >> 4] * (control & 7 == 7)

    @property
    def big_endian(self):
        return self.registers[0x23] & 0x40

    @property
    def bits(self):
        return 8 if self.registers[0x20] & 8 else 12 if self.registers[0x23] & 8 else 10

    @property
    def step_mg(self):
        steps = {8: (15.63, 31.26, 62.52, 187.58), 10: (3.9, 7.82, 15.63, 46.9), 12: (0.98, 1.95, 3.9, 11.72)}
        return steps[self.bits][self.registers[0x23] >> 4 & 3]


class Mpu6050(Accelerometer):
    """It is only modelled with its FIFO. Any other `identity` is a later chip of the family, with half the FIFO."""

    address, bits, boot_us = 0x68, 16, 100_000
    after_power_up = {0x19: 0, 0x1A: 0, 0x1B: 0, 0x1C: 0, 0x1D: 0, 0x23: 0, 0x6A: 0, 0x6B: 0x40}  # noqa: RUF012

    def __init__(self, motion, identity=0x68):
        super().__init__(motion)
        self.identity = {0x75: identity}
        self.fifo = deque(b"old", maxlen=1024 if identity == 0x68 else 512)
        self.has_begun = False

    def advance(self, now):
        """It runs from the moment it wakes, but the motion waits until the board can hear of samples."""
        while self.due <= now and not self.has_begun:
            self.due += 1e6 / self.rate_hz
        super().advance(now)

    def store(self, register, byte):
        if register == 0x6A and byte & 4 and not self.registers[0x6A] & 0x40:  # a reset needs the FIFO to be off
            self.fifo.clear()
        self.has_begun |= register == 0x6A and byte == 0x40
        super().store(register, byte)

    def keep(self, counts):
        sources = self.registers[0x23] if self.registers[0x6A] & 0x40 else 0
        for count, bit in zip([*counts, 0, 0, 0], (8, 8, 8, 0x40, 0x20, 0x10), strict=False):
            self.fifo += count.to_bytes(2, "big") * bool(sources & bit)

    def read(self):
        if self.pointer == 0x74:  # the pointer stays on the FIFO
            return self.fifo.popleft()
        count = {0x72: len(self.fifo) >> 8, 0x73: len(self.fifo) & 0xFF}
        return (self.registers | self.identity | count)[self.next_register()]

    @property
    def steps(self):
        return [self.step_mg] * 3 + [math.radians(1000) / (131, 65.5, 32.8, 16.4)[self.registers[0x1B] >> 3 & 3]] * 3

    @property
    def rate_hz(self):
        asleep, unfiltered = self.registers[0x6B] & 0x40, self.registers[0x1A] & 7 in (0, 7)
        return 0 if asleep else (8000 if unfiltered else 1000) / (1 + self.registers[0x19])

    @property
    def step_mg(self):
        return 1000 / (16384, 8192, 4096, 2048)[self.registers[0x1C] >> 3 & 3]
