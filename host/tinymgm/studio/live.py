"""The one live board, which a thread listens to. Every tab shows it, and a take goes on whatever the tabs do."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, RLock, Thread

import numpy as np

from tinymgm.device.capture import Capture
from tinymgm.device.forwarder import Forwarder
from tinymgm.device.recorder import Watch
from tinymgm.device.session import NoAnswerError
from tinymgm.device.source import LiveSource, Sample
from tinymgm.device.takes import as_recording
from tinymgm.reading.options import Options
from tinymgm.signals.gravity import unit_shown
from tinymgm.signals.recording import Recording
from tinymgm.studio.boards import BoardChoice, Replay
from tinymgm.studio.tryout import Tryout
from tinymgm_codegen.errors import TinymgmError

SHOWN_SECONDS = 10
COUNTDOWN_SECONDS = 3
_POLL_SECONDS = 0.01


@dataclass(eq=False)
class LiveTake:
    label: str
    record: Callable[[LiveSource, Watch], None]
    starts_at: float = field(default_factory=lambda: time.monotonic() + COUNTDOWN_SECONDS)
    seconds: float = 0
    repetitions: int = 0
    stopped: bool = False


class LiveBoard:
    def __init__(self, scratch: Path, on_problem: Callable[[str], None]) -> None:
        self.choice: BoardChoice | None = None
        self.source: LiveSource | None = None  # None while connecting
        self.take: LiveTake | None = None
        self.tryout: Tryout | None = None
        self.connections = 0
        self.count = 0  # of all the samples that have come
        self._samples: deque[Sequence[float]] = deque()
        self._unit: str | None = None
        self._scratch, self._on_problem, self._lock = scratch, on_problem, RLock()
        self._stop, self._thread = Event(), Thread()

    def connect(self, choice: BoardChoice | None) -> None:
        """Listen to that board, or to none. A take that is under way is ended and kept."""
        with self._lock:
            self._stop.set()
            if self._thread.is_alive():
                self._thread.join()
            self.choice, self._stop = choice, Event()
            self.connections += 1
            if choice:
                self._thread = Thread(target=self._listen, args=[choice], daemon=True)
                self._thread.start()

    @contextmanager
    def released(self, board: BoardChoice) -> Iterator[None]:
        """Frees the board's port for flashing and the like."""
        with self._lock:
            before = self.choice
            if in_use := before and board.port and before.port == board.port:
                self.connect(None)
            yield
            if in_use:
                self.connect(before)

    def recent(self) -> Recording | None:
        samples = np.array(self._samples.copy())
        return self._as_recording(source, samples) if (source := self.source) and len(samples) > 1 else None

    def _listen(self, choice: BoardChoice) -> None:
        try:
            with choice.open(self._scratch) as source:
                self._samples, self._unit = deque(maxlen=round(SHOWN_SECONDS * (source.stated_hz or 100))), None
                self.source = source
                while not self._stop.wait(_POLL_SECONDS):
                    self._step(source)
        except (TinymgmError, OSError) as error:
            if choice.flashable and not self.source and isinstance(error.__cause__, NoAnswerError):
                self._on_problem("the board does not answer. If it is new, or runs another program, set it up first")
            else:
                self._on_problem(str(error).removeprefix(f"{self.source.name}: " if self.source else ""))
        finally:
            self.choice = self.source = self.take = self.tryout = None

    def _step(self, source: LiveSource) -> None:
        samples = source.poll()
        self._show([values for _, values in samples])
        if source.fault:
            raise TinymgmError(source.fault)
        if (tryout := self.tryout) and samples:
            self._try(tryout, source, samples)
        if (take := self.take) and (take.stopped or time.monotonic() >= take.starts_at):
            if not take.stopped:
                self._record(take, source)
            self.take = None

    def _try(self, tryout: Tryout, source: LiveSource, samples: list[Sample]) -> None:
        recording = self._as_recording(source, np.array([values for _, values in samples]))
        if recording and (self._unit or not isinstance(source, Forwarder)):
            tryout.push([place for place, _ in samples], recording)

    def _record(self, take: LiveTake, source: LiveSource) -> None:
        shown = 0

        def watch(capture: Capture, repetitions: int) -> bool:
            nonlocal shown
            self._show(capture.since(shown)[1].tolist())
            shown, take.repetitions, take.seconds = len(capture), repetitions, time.monotonic() - take.starts_at
            return take.stopped or self._stop.is_set()

        take.record(source, watch)

    def _show(self, values: Sequence[Sequence[float]]) -> None:
        self._samples.extend(values)
        self.count += len(values)

    def _as_recording(self, source: LiveSource, samples: np.ndarray) -> Recording | None:
        if isinstance(source, Replay):
            return source.recording_of(samples)
        if not (rate_hz := source.stated_hz or source.meter.rate_hz):
            return None
        if isinstance(source, Forwarder) and not self._unit and len(self._samples) > rate_hz and samples.shape[1] >= 3:
            self._unit = unit_shown(np.array(self._samples.copy()), rate_hz)
        return as_recording(samples, rate_hz, source, Options(), self._unit)
