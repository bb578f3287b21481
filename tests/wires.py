"""Serial ports in a made-up time, so that seconds of waiting cost nothing and every run is the same."""

import random
from types import SimpleNamespace

import pytest
import serial

from tinymgm.cli import taking
from tinymgm.device import capture, forwarder, listener, protocol_emu, session, watching
from tinymgm.device.frames import Decoder
from tinymgm.device.protocol import Kind


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


class Bench:
    """Owns the clock. What is plugged in answers to the port name "wire"; emu:// works as ever."""

    def __init__(self, monkeypatch):
        self.now = 1000.0
        self.wire = None
        clock = SimpleNamespace(monotonic=lambda: self.now, sleep=self.sleep)
        for module in (taking, capture, forwarder, listener, protocol_emu, session, watching):
            monkeypatch.setattr(module, "time", clock)
        real = serial.serial_for_url
        monkeypatch.setattr(
            serial,
            "serial_for_url",
            lambda url, *rest, **more: self.wire if url == "wire" else real(url, *rest, **more),
        )

    def sleep(self, seconds):
        self.now += seconds

    def plug(self, wire):
        self.wire, wire.bench = wire, self
        return wire


class Wire:
    """A port with nothing on it. `at(seconds, action)` makes something happen that long after it is opened."""

    port = "wire"

    def __init__(self):
        self.actions = []

    def at(self, seconds, action):
        self.actions.append((seconds, action))

    def open(self):
        self.opened_at = self.bench.now

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass

    @property
    def age(self):
        return self.bench.now - self.opened_at

    def write(self, data):
        pass

    def send_break(self):
        pass

    def read(self, size):
        for due in [each for each in self.actions if each[0] <= self.age]:
            self.actions.remove(due)
            due[1]()
        return self.incoming(size)

    def incoming(self, size):
        return b""


def fail(error):
    def action():
        raise error

    return action


unplug = fail(serial.SerialException("device reports readiness to read but returned no data"))
ctrl_c = fail(KeyboardInterrupt())


class BoardWire(Wire):
    """To a DesktopBoard. `faults` is the share of bytes dropped, flipped or repeated, each way."""

    def __init__(self, board, faults=0.0, seed=0, deaf_seconds=0.0):
        super().__init__()
        self.board, self.faults, self.deaf_seconds = board, faults, deaf_seconds
        self.random = random.Random(seed)
        self.waiting = b""
        self.bytes = self.round_trips = self.unanswered = self.most_unanswered = 0
        self.decoder = Decoder()

    def open(self):
        super().open()
        self.milliseconds = 0

    def spoiled(self, data):
        def spoil(byte):
            return self.random.choice([[], [byte ^ 1 << self.random.randrange(8)], [byte, byte]])

        self.bytes += len(data)
        if not self.faults:
            return data
        return bytes(b for byte in data for b in (spoil(byte) if self.random.random() < self.faults else [byte]))

    def write(self, data):
        self.round_trips += 1
        self.unanswered += len(data)
        self.most_unanswered = max(self.most_unanswered, self.unanswered)
        if self.age >= self.deaf_seconds:
            self.waiting += self.spoiled(self.board.run(received=self.spoiled(data)))

    def incoming(self, size):
        elapsed = int(self.age * 1000) - self.milliseconds
        self.milliseconds += elapsed
        data, self.waiting = self.waiting + self.spoiled(self.board.run(elapsed)), b""
        if any(message and message.kind == Kind.ANSWER for message in self.decoder.decode(data)):
            self.unanswered = 0
        return data


class LinesWire(Wire):
    """To a data forwarder, whose lines come over USB in bursts."""

    BURST_SECONDS = 0.016

    def __init__(self, lines, rate_hz, late=0.0):
        super().__init__()
        self.lines, self.rate_hz, self.late = lines, rate_hz, late
        self.printed = self.most_waiting = 0
        self.waiting = b""

    def incoming(self, size):
        due = max(0, int((self.age // self.BURST_SECONDS * self.BURST_SECONDS - self.late) * self.rate_hz))
        self.waiting += "".join(f"{line}\r\n" for line in self.lines[self.printed : due]).encode()
        self.printed, self.most_waiting = due, max(self.most_waiting, len(self.waiting))
        data, self.waiting = self.waiting[:size], self.waiting[size:]
        return data


class SimulatedWire(Wire):
    """To a board of tests/simulated, whose time keeps step with the bench's."""

    def __init__(self, board):
        super().__init__()
        self.board = board

    def open(self):
        super().open()
        self.started_us = self.board.now
        self.board.output.clear()

    def write(self, data):
        self.board.send(data)

    def incoming(self, size):
        self.board.run(self.age - (self.board.now - self.started_us) / 1e6)
        data = bytes(self.board.output)
        self.board.output.clear()
        return data
