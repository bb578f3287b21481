"""Reading samples from a board that prints a line of numbers for each, as for Edge Impulse's data forwarder."""

import math
import re
import time

from tinymgm.device.session import GIVE_UP_SECONDS, Session
from tinymgm.device.source import LiveSource, Sample
from tinymgm_codegen.limits import MAX_CHANNELS

_SEPARATORS = re.compile(rb"[,\s]+")
_ERROR = re.compile(rb"<?err", re.IGNORECASE)
_LONGEST_LINE = 32 * MAX_CHANNELS
_AGREEING_LINES = 3


def _numbers(line: bytes) -> list[float]:
    """The numbers on a line. The list is empty if the line holds anything else, or more numbers than a sample can."""
    try:
        numbers = [float(field) for field in _SEPARATORS.split(line.strip(b", \t\r"))]
    except ValueError:
        return []
    return numbers if math.isfinite(sum(numbers)) and len(numbers) <= MAX_CHANNELS else []


def first_sample(heard: bytes) -> tuple[int, int] | None:
    """Find where the samples begin: at the first few lines in a row that hold equally many numbers.

    Returns the index of the first of those lines and how many numbers each holds, or None if there are no such lines.
    """
    run: list[tuple[int, int]] = []
    for index, line in list(enumerate(heard.split(b"\n")))[1:-1]:  # The first and last may be cut short.
        if line.strip():
            width = len(_numbers(line))
            run = [*(run if run and run[0][1] == width else []), (index, width)]
            if width and len(run) == _AGREEING_LINES:
                return run[0]
    return None


class Forwarder(LiveSource):
    def __init__(self, session: Session, first_line: int, width: int, stated_hz: float | None) -> None:
        super().__init__(session.name, stated_hz)
        self.damaged_lines: list[int] = []  # line numbers, counted from 1 since the port was opened
        self._session = session
        self._width = width
        self._unread = session.overheard.split(b"\n", first_line)[-1]
        self._line_number, self._place = first_line, 0
        self._heard_at = time.monotonic()
        self._error: str | None = None

    @property
    def fault(self) -> str | None:
        if not self._error and time.monotonic() - self._heard_at > GIVE_UP_SECONDS:
            return "the board has stopped printing samples; reset it"
        return self._error

    def poll(self) -> list[Sample]:
        # Lines that came while the host was still trying to greet the board go first. Their arrival times are
        # unknown, so they are left out of the measured rate.
        received = b"" if b"\n" in self._unread else self._session.read()
        *lines, rest = (self._unread + received).split(b"\n")
        self._unread = rest[:_LONGEST_LINE]
        samples = [sample for line in lines if (sample := self._sample(line))]
        if samples:
            self._heard_at = time.monotonic()
        if samples and received:
            self.meter.add(self._heard_at, samples[-1][0])
        return samples

    def _sample(self, line: bytes) -> Sample | None:
        self._line_number += 1
        if _ERROR.match(line):
            self._error = f"the board reports: {line.strip().decode(errors='replace')}"
        if self._error or not line.strip():
            return None
        numbers = _numbers(line)
        if len(numbers) == self._width:
            self._place += 1
            return self._place, numbers
        self.damaged_lines.append(self._line_number)
        # A damaged line that starts like a number counts as a lost sample, or as several that ran together.
        # Any other text was never a sample.
        if re.match(rb"\s*[-+.,\d]", line):
            self._place += max(1, round(len(_SEPARATORS.split(line.strip())) / self._width))
        return None
