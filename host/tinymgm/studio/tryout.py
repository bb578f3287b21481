"""Runs a model on this computer, on a live board's samples. It answers as the board would, with no flashing."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from threading import Lock

import numpy as np

from tinymgm.device.clips import ClipKeeper
from tinymgm.device.watching import Report
from tinymgm.folder.inbox import InboxClip
from tinymgm.reading.convert import to_sample_blocks
from tinymgm.reference import Stream
from tinymgm.reference.strangeness import strangeness
from tinymgm.signals.recording import Recording
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model

_BATCH_SECONDS = 0.08
KEPT_EVENTS = 8
_HELD_BATCHES = 20  # A gesture is over in a moment, so its confidence is held until its event has come and been read.


class Tryout:
    def __init__(self, model: Model, folder: Path, sensitivity: int) -> None:
        self.model, self.sensitivity, self._folder = model, sensitivity, folder
        self.confidences = dict.fromkeys(model.all_labels, 0)
        self.latest: Report | None = None
        self.events: deque[tuple[str, Report]] = deque(maxlen=KEPT_EVENTS)  # the newest first, each with its time
        self.strange = ""  # how a machine's latest window differs from all that the model knows
        self.problem: str | None = None
        self._stream, self._lock = Stream(model, sensitivity), Lock()
        self._held: deque[np.ndarray] = deque(maxlen=_HELD_BATCHES if model.task == "gestures" else 1)
        self._keeper: ClipKeeper | None = None
        self._waiting: list[tuple[list[int], Recording]] = []
        self._batches: deque[Recording] = deque()
        self._blocks: Iterator[np.ndarray] | None = None
        self._window = np.zeros((0, len(model.signal.channels)), np.int16)

    def push(self, places: list[int], recording: Recording) -> None:
        if self.problem:
            return
        self._waiting.append((places, recording))
        places = [place for each, _ in self._waiting for place in each]
        # A batch must be long enough to give the model a sample, however much its rate is lowered.
        if len(places) / recording.rate_hz < max(_BATCH_SECONDS, 2 / self.model.signal.rate_hz):
            return
        batch = replace(recording, samples=np.vstack([each.samples for _, each in self._waiting]), source="the board")
        self._waiting = []
        try:
            reports = self._decide(batch, (places[-1] + 1) / batch.rate_hz)
        except InputError as error:
            self.problem = str(error)
            return
        with self._lock:
            window = self.model.window and round(self.model.window * batch.rate_hz / self.model.signal.rate_hz)
            self._keeper = self._keeper or ClipKeeper(self._folder, batch.rate_hz, window, automatic=False)
            self._keeper.add(list(zip(places, batch.samples.tolist(), strict=True)), reports)

    def keep_mistake(self, missed: bool) -> InboxClip | None:
        """Put the latest answer, or the last few seconds if a gesture was `missed`, into the folder's inbox."""
        with self._lock:
            if not self._keeper:
                return None
            return self._keeper.missed() if missed else self._keeper.wrong()

    def _decide(self, batch: Recording, time_s: float) -> list[Report]:
        if self.model.task == "machine" and rate_after(batch.rate_hz, self.model.signal.rate_hz) > batch.rate_hz:
            raise InputError("the board measures too slowly to feel this vibration; disconnect it, and connect again")
        self._batches.append(batch)
        self._blocks = self._blocks or to_sample_blocks(iter(self._batches.popleft, None), self.model.signal)
        samples, labels = next(self._blocks), self.model.all_labels
        self._window = np.vstack([self._window, samples])[-(self.model.window or 1) :]
        self._stream.set_sensitivity(self.sensitivity)
        reports = [
            Report(time_s, each.sample, each.label, each.event, each.confidence, None, {})
            for each in self._stream.push(samples)
        ]
        reports += [
            Report(time_s, each.sample, None, None, each.confidence, None, {}, labels[each.index])
            for each in self._stream.near_misses
        ]
        now = self._stream.confidences
        # A machine's confidence says how near its nearest state is, and nothing of the others.
        self._held.append(now * (now == now.max()) if self.model.task == "machine" else now)
        self.confidences = dict(zip(labels, np.max(self._held, axis=0).tolist(), strict=False))
        for report in reports:
            changed = not self.latest or self.latest.label != report.label
            if changed if self.model.window else report.event or report.near_miss:
                self.events.appendleft((time.strftime("%H:%M:%S"), report))
            if self.model.window or report.event:
                self.latest = report
            found = strangeness(self.model, self._window) if self.model.window and report.label is None else None
            self.strange = found.describe() if found else ""
        return reports
