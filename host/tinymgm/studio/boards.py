"""What the studio can listen to. A page chooses among these, and can never name a port of its own."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

import numpy as np

from tinymgm.demo.examples import example_stream, example_takes
from tinymgm.device.capture import open_source
from tinymgm.device.ports import BAUD, usb_ports
from tinymgm.device.source import LiveSource, Sample
from tinymgm.device.uploading import known_ports
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import Recording
from tinymgm_codegen.files import write_file

EXAMPLES = {"gestures": "Three gestures", "activities": "Three exercises", "machine": "A washing machine"}
_PAUSE_SECONDS = 1.5


@dataclass(frozen=True)
class BoardChoice:
    """A real board, the pretend one, which is emu:// with the demo's motion, or a replay of the user's recordings."""

    title: str
    port: str | None = None
    flashable: bool = False
    rate_hz: float | None = None  # the rate to ask a real board for, if not its usual one
    channels: int | None = None
    example: str | None = None  # the task whose motion the pretend board plays
    plays: str | None = None  # the label that it plays, or None for each in turn
    replayed: tuple[Recording, ...] = ()

    def open(self, scratch: Path) -> AbstractContextManager[LiveSource]:
        if self.port:
            return open_source(self.port, BAUD, self.rate_hz, self.channels)
        if self.example:
            motion = example_stream(self.example, self.plays)
            write_file(sensor := scratch / "sensor.csv", plain_csv(motion))
            return open_source(f"emu://?sensor={quote(str(sensor))}", BAUD, motion.rate_hz)
        return nullcontext(Replay(self.replayed))


def pretend_board(example: str, plays: str | None = None) -> BoardChoice:
    return BoardChoice("Pretend board", example=example, plays=plays)


@cache
def example_labels(example: str) -> list[str]:
    return sorted({str(each.label) for each in example_takes(example)})


def found_boards() -> list[BoardChoice]:
    known = known_ports()
    return [BoardChoice(f"{port.description} ({port.name})", port.device, port.device in known) for port in usb_ports()]


class Replay(LiveSource):
    """Plays recordings over and over, whatever their channels, with a pause after each."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.like = first = recordings[0]
        super().__init__("your recordings", first.rate_hz)
        alike = [each for each in recordings if each.channels == first.channels]
        alike = [each for each in alike if abs(each.rate_hz / first.rate_hz - 1) < 0.05]
        pause = ((0, round(_PAUSE_SECONDS * first.rate_hz)), (0, 0))
        self._samples = np.vstack([np.pad(each.samples, pause, "edge") for each in alike])
        self._started, self._place = time.monotonic(), 0

    def poll(self) -> list[Sample]:
        places = range(self._place, int((time.monotonic() - self._started) * self.like.rate_hz))
        self._place += len(places)
        return [(place, self._samples[place % len(self._samples)]) for place in places]

    def recording_of(self, samples: np.ndarray) -> Recording:
        return replace(self.like, samples=samples)
