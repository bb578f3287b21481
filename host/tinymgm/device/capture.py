"""Gathering live samples into recordings."""

import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from tinymgm.device.forwarder import Forwarder, first_sample
from tinymgm.device.link import Link
from tinymgm.device.listener import Listener
from tinymgm.device.ports import find_port, open_port
from tinymgm.device.protocol import Kind
from tinymgm.device.session import GIVE_UP_SECONDS, NoAnswerError, Session
from tinymgm.device.source import LiveSource, Sample, filled_in
from tinymgm_codegen.errors import InputError, TinymgmError

POLL_SECONDS = 0.005
_GREETING_SECONDS = 0.5
_OVERTIME_STEP_SECONDS = 0.5
_LONGEST_BRIDGED_SECONDS = 0.25
# A board's stated rate is kept if the measured one is within this share of it, since a sensor's clock is not exact.
_TRUSTED_RATE = 0.1


@contextmanager
def open_source(
    port: str | None, baud: int, rate_hz: float | None = None, channels: int | None = None
) -> Iterator[LiveSource]:
    """Listen to tinymgm's firmware or to a forwarder (a sketch that prints lines of numbers), whichever is there.

    `rate_hz` is the rate that the firmware is asked for, or that a forwarder should keep.
    `channels` is how many the firmware should send.
    """
    with open_port(port or find_port(), baud=baud) as opened:
        session = Session(opened)
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while not session.greeted:
            try:
                session.request(Kind.HELLO, patience=_GREETING_SECONDS, limit=_GREETING_SECONDS)
            except TinymgmError as error:
                if start := first_sample(session.overheard):
                    yield Forwarder(session, *start, rate_hz)
                    return
                if not isinstance(error, NoAnswerError):
                    raise
                if time.monotonic() > deadline:
                    raise TinymgmError(f"{error}; nor does it print lines of numbers at {baud} baud") from error
        with Link(session) as link:
            if channels not in (None, 3, 6):
                raise InputError(f"{link.name}: give --channels 3 for acceleration, or 6 for the gyroscope too")
            yield Listener(link, channels, rate_hz)


class Capture:
    """The samples of one take. They stay here even if Ctrl-C or a fault ends the take early."""

    def __init__(self, source: LiveSource) -> None:
        self.source = source
        self._places, self._values = array("q"), array("d")
        self._width = 0

    def __len__(self) -> int:
        return len(self._places)

    def run(self, seconds: float, goes_on: Callable[[], bool] = lambda: False) -> Iterator[list[Sample]]:
        """Yields samples as they come: for that many seconds, and after that for as long as `goes_on` says."""
        started = None

        def is_over(elapsed_s: float) -> bool:
            nonlocal seconds
            if elapsed_s >= seconds and goes_on():
                seconds = elapsed_s + _OVERTIME_STEP_SECONDS
            return elapsed_s >= seconds

        while True:
            samples = self.source.poll()
            for place, values in samples:
                if self.source.stated_hz and is_over(self.span / self.source.stated_hz):
                    return
                self._width = len(values)
                self._values.extend(values)
                self._places.append(place)
            if self.source.fault:
                raise TinymgmError(f"{self.source.name}: {self.source.fault}")
            started = started or (time.monotonic() if samples else None)
            if started and not self.source.stated_hz and is_over(time.monotonic() - started):
                return
            if samples:
                yield samples
            time.sleep(POLL_SECONDS)

    @property
    def span(self) -> int:
        """How many samples there are from the first to the latest, lost ones included."""
        return self._places[-1] - self._places[0] + 1 if self._places else 0

    @property
    def lost(self) -> int:
        return self.span - len(self)

    @property
    def rate_so_far_hz(self) -> float | None:
        """The rate to use during the take: the stated one, or else the one measured so far, or else None."""
        return self.source.stated_hz or self.source.meter.rate_hz

    @property
    def rate_hz(self) -> float:
        """The take's rate. It is the one that the source states, if there is one, and otherwise the measured one.

        The measured rate also wins if it was timed by the board's own clock and is far from the stated one.
        """
        stated, measured = self.source.stated_hz, self.source.meter.rate_hz
        timed_by_board = isinstance(self.source, Listener)
        if stated and not (measured and timed_by_board and abs(measured / stated - 1) > _TRUSTED_RATE):
            return stated
        if not measured:
            raise TinymgmError(f"{self.source.name}: too short to measure the rate; record for longer, or give --rate")
        return float(f"{measured:.3g}")

    def stretches(self) -> list[np.ndarray]:
        """The take as runs of evenly spaced samples. A short gap is interpolated; a longer one ends the run."""
        places, values = self.since(0)
        cuts = np.flatnonzero(np.diff(places) - 1 > max(2, _LONGEST_BRIDGED_SECONDS * self.rate_hz)) + 1
        runs = zip(np.split(places, cuts), np.split(values, cuts), strict=True)
        return [filled_in(at, part) for at, part in runs if len(at) > 1]

    def place(self, index: int) -> int:
        return self._places[index]

    def since(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The places and values of the samples from `index` on. A place is a sample's number, counting lost ones."""
        places = np.array(self._places[index:])
        # Values with no place are left out: Ctrl-C may have come between storing a sample's values and its place.
        values = np.array(self._values[index * self._width : len(self) * self._width])
        return places, values.reshape(len(places), self._width)
