"""The radio of the nRF51 and nRF52833, and the parts that a broadcast needs beside it. Times are in microseconds."""

import random
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.simulated.nrf import Peripheral, Rtc

FICR = 0x1000_0000
ADDRESS = "F1:22:33:44:55:66"
TRIMS = [0x1111_0000 + number for number in range(5)]
# Bluetooth's advertising channels, by their megahertz above 2400.
CHANNELS = {2: 37, 26: 38, 80: 39}
# What RIOT, Tock and Zephyr set for advertisements. The others keep their values from reset.
SETTINGS = {
    "SHORTS": (0x200, 3),
    "TXPOWER": (0x50C, 0),
    "MODE": (0x510, 3),
    "PCNF0": (0x514, 0x108),
    "PCNF1": (0x518, 0x02030025),
    "BASE0": (0x51C, 0x89BED600),
    "PREFIX0": (0x524, 0x8E),
    "TXADDRESS": (0x52C, 0),
    "CRCCNF": (0x534, 0x103),
    "CRCPOLY": (0x538, 0x65B),
    "CRCINIT": (0x53C, 0x555555),
}


class Frame(NamedTuple):
    at: float
    channel: int
    pdu: bytes


class Radio(Peripheral):
    """It sends only what a Bluetooth receiver would take. Anything else fails the test."""

    PACKETPTR, FREQUENCY, DATAWHITEIV, OVERRIDES = 0x504, 0x508, 0x554, range(0x724, 0x738, 4)
    tasks = {0x000: "enable"}  # noqa: RUF012

    def __init__(self, board):
        super().__init__(board)
        self.frames, self.busy = [], False
        self.settings = [self.PACKETPTR, self.FREQUENCY, self.DATAWHITEIV, *(at for at, _ in SETTINGS.values())]
        self.settings += self.OVERRIDES if board.wiring.chip == "nrf51" else []

    def write(self, offset, value):
        assert not self.busy, "the radio was changed while it was sending"
        super().write(offset, value)

    def packet(self):
        start = self.registers[self.PACKETPTR]
        assert start >> 24 == 0x20, "the radio can read only RAM"
        length = self.board.core.mem_read(start + 1, 1)[0]
        assert length <= 37
        return bytes(self.board.core.mem_read(start, 2 + length))

    def enable(self):
        settings, ficr = self.registers, self.board.ficr
        assert {name: settings[at] for name, (at, _) in SETTINGS.items()} == {n: v for n, (_, v) in SETTINGS.items()}
        assert settings[self.DATAWHITEIV] == CHANNELS[settings[self.FREQUENCY]]
        trimmed = self.board.wiring.chip == "nrf51" and ficr.has_trims
        assert [settings[at] for at in self.OVERRIDES] == ([*TRIMS[:4], TRIMS[4] | 1 << 31] if trimmed else [0] * 5)
        assert self.board.clock.crystal_runs
        self.busy, packet = True, self.packet()
        self.board.switch("radio", True)
        # It takes 140 us to start, and then sends a preamble, the access address, the packet and a CRC.
        self.board.after(140 + 8 * (1 + 4 + len(packet) + 3), self.end, packet)

    def end(self, packet):
        assert self.board.clock.crystal_runs and self.packet() == packet, "the packet was spoilt on the air"
        self.busy = False
        self.board.switch("radio", False)
        self.frames.append(Frame(self.board.now, CHANNELS[self.registers[self.FREQUENCY]], packet))


class Ficr:
    """What the factory wrote. The address lacks the two top bits that Bluetooth needs, as a real one may."""

    has_trims = True

    def __init__(self, board):
        self.board = board

    def read(self, offset):
        words = {0xA4: 0x3344_5566, 0xA8: 0xABCD_3122}
        if self.board.wiring.chip == "nrf51":
            words |= {0xAC: 0xFFFF_FFFF ^ self.has_trims << 3, **dict(zip(range(0xEC, 0x100, 4), TRIMS, strict=True))}
        return words[offset]


class Rng(Peripheral):
    VALRDY, CONFIG, VALUE = 0x100, 0x504, 0x508
    tasks, events, settings = {0x000: "start", 0x004: "stop"}, (VALRDY,), (CONFIG, VALUE)
    source = random.Random(0)  # shared, so that no two boards of a run get the same numbers

    def start(self):
        assert self.registers[self.CONFIG] == 1, "without correction its bits are biased"
        self.board.switch("generator", True)
        self.board.after(680, self.generate)

    def generate(self):
        if "generator" in self.board.on_since:
            self.registers[self.VALUE] = self.source.randrange(256)
            self.raise_event(self.VALRDY)
            self.board.after(680, self.generate)

    def stop(self):
        self.board.switch("generator", False)


class Ecb(Peripheral):
    ENDECB, ECBDATAPTR = 0x100, 0x504
    tasks, events, settings = {0x000: "start"}, (ENDECB,), (ECBDATAPTR,)

    def start(self):
        at = self.registers[self.ECBDATAPTR]
        assert at >> 24 == 0x20, "it can read only RAM"
        key, block = (bytes(self.board.core.mem_read(at + offset, 16)) for offset in (0, 16))
        self.board.after(17, self.end, at, Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block))

    def end(self, at, encrypted):
        self.board.core.mem_write(at + 32, encrypted)
        self.raise_event(self.ENDECB)


class SecondRtc(Rtc):
    """RTC1. It counts the same oscillator as the first, and has one alarm here."""

    settings, events = (0x540,), (0x140,)
    alarm_number = 0

    def start(self):
        assert self.is_steadied, "anomaly 20"
        super().start()
        self.first_count = self.board.rtc.count()
        self.count = lambda: self.MASK - 32_768 * 4 + int(self.board.rtc.count()) - int(self.first_count)

    def arm(self, register, fewest):
        ahead = (self.registers[register] - self.count() - fewest & self.MASK) + fewest
        self.alarm_number += 1
        self.board.after((ahead - self.board.rtc.count() % 1) * 1e6 / self.board.rtc.hz, self.match, self.alarm_number)

    def match(self, number):
        if number == self.alarm_number and self.enabled >> 16 & 1:
            self.raise_event(0x140)
            self.arm(0x540, 2)  # It matches again when the counter has come round.


def radio_blocks(board):
    """By their addresses' 4 kB steps from 0x40000000, which are also their interrupts' numbers."""
    board.radio, board.ficr = Radio(board), Ficr(board)
    return {
        1: board.radio,
        0xD: Rng(board),
        0xE: Ecb(board),
        0x11: SecondRtc(board),
        (FICR >> 12) - 0x40000: board.ficr,
    }
