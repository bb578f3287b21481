"""Keeping clips of a live board's events, and of its wearer's corrections, in a folder's inbox."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
from msgspec.structs import replace

from tinymgm.device.source import Sample, board_recording, filled_in
from tinymgm.device.watching import Report
from tinymgm.folder.inbox import ClipNote, InboxClip, Why, add_clip
from tinymgm.signals.recording import Recording

# A gesture's clip has room for a slow gesture and the motion that led to it, and for the arm to come back.
_BEFORE_SECONDS, _AFTER_SECONDS = 5, 1
_MISSED_SECONDS = 8  # The wearer first waits for the event, and then reaches for the key.
_GAP_SECONDS = 0.25  # No clip spans a longer loss of samples. A shorter one is filled in.


@dataclass
class _Cut:
    """The part of the stream that makes one clip."""

    start: int
    end: int
    note: ClipNote  # with `at_s` counted from the stream's first sample
    recording: Recording | None = None  # once it is cut out, since the stream soon forgets it
    first: int = 0  # the place of that recording's first sample


class ClipKeeper:
    """Holds the last few seconds of samples, and cuts clips from them. Call `close` at the end, to keep the last."""

    def __init__(self, folder: Path, rate_hz: float, window: int | None, automatic: bool = True) -> None:
        """`window` is the model's, in samples. Unless `automatic`, only the wearer's corrections are kept."""
        self._folder, self._rate_hz, self._window, self._automatic = folder, rate_hz, window, automatic
        self._before = window or round(_BEFORE_SECONDS * rate_hz)
        self._after = 0 if window else round(_AFTER_SECONDS * rate_hz)
        # The extra second is for a decision that arrives after its samples.
        self._samples: deque[Sample] = deque(maxlen=max(self._before, round(_MISSED_SECONDS * rate_hz)) + int(rate_hz))
        self._waiting: deque[_Cut] = deque()
        self._latest: _Cut | None = None  # what the model said last, which the wearer may call wrong
        self._origin = uuid4().hex

    def add(self, samples: Sequence[Sample], reports: Sequence[Report] = ()) -> None:
        """Take the next samples, in milli-g, with the decisions that they led to."""
        for report in reports:
            self._hear(report)
        for sample in samples:
            if self._samples and sample[0] - self._samples[-1][0] > 1 + _GAP_SECONDS * self._rate_hz:
                self._keep_due(self._samples[-1][0] + 1 + self._after)
                self._samples.clear()
            self._samples.append(sample)
            self._keep_due(sample[0] + 1)

    def wrong(self) -> InboxClip | None:
        """Keep the latest event or window as a mistake. None if there is none that is not yet kept as one."""
        if self._latest is None:
            return None
        self._latest.note = replace(self._latest.note, why="wrong")
        return self._keep(self._latest)

    def missed(self) -> InboxClip | None:
        """Keep the last few seconds, as holding something that gave no event. None if no sample has come."""
        end = self._samples[-1][0] + 1 if self._samples else 0
        return self._keep(_Cut(end - len(self._samples), end, ClipNote("missed")))

    def close(self) -> None:
        self._keep_due(math.inf)

    def _keep_due(self, end: float) -> None:
        while self._waiting and self._waiting[0].end <= end:
            self._keep(self._waiting.popleft())
        if self._latest and self._latest.end <= end:
            self._cut_out(self._latest)

    def _hear(self, report: Report) -> None:
        said = report.label if self._window else report.event or report.near_miss
        why: Why = "anomaly" if said is None else "near miss" if report.near_miss else "event"
        at = round(report.time_s * self._rate_hz)
        note = ClipNote(why, said, report.confidence, report.time_s)
        cut = _Cut(at - self._before, at + self._after, note)
        # A model of windows decides all the time, so only a change is news.
        is_news = (self._latest is None or self._latest.note.said != said) if self._window else said is not None
        if is_news and self._automatic:
            self._waiting.append(cut)
        if self._window or report.event:
            self._latest = cut

    def _cut_out(self, cut: _Cut) -> None:
        if cut.recording is None and (inside := [each for each in self._samples if cut.start <= each[0] < cut.end]):
            places, values = map(np.array, zip(*inside, strict=True))
            cut.recording, cut.first = board_recording(filled_in(places, values), self._rate_hz), int(places[0])

    def _keep(self, cut: _Cut) -> InboxClip | None:
        self._cut_out(cut)
        if cut.recording is None:
            return None
        at_s = cut.note.at_s and round(max(cut.note.at_s - cut.first / self._rate_hz, 0), 3)
        return add_clip(self._folder, cut.recording, replace(cut.note, at_s=at_s), f"{self._origin} {cut.start}")
