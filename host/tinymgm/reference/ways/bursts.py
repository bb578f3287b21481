"""Decide on each burst of motion between two pauses."""

import numpy as np

from tinymgm.reference.ways import Verdicts
from tinymgm.reference.ways.spans import SpanWay
from tinymgm_codegen.model.decider import MOTION, UNKNOWN, Bursts


class BurstWay(SpanWay):
    _start: int | None = None  # how many ticks came before the span that is under way, or None if there is none
    _stop = 0  # the latest moving tick
    _bursts = 0
    _fired_burst: int | None = None

    def push(self, evidence: np.ndarray) -> Verdicts:
        start, stop, due, bursts = np.array(self._spans(evidence[:, MOTION]), np.int64).reshape(-1, 4).T
        scores, labels, confidence, _ = self.judge(self.sum_spans(evidence, start, stop))
        events = labels.copy()
        # A long burst is decided in several spans, but gives one event only.
        for row, burst in enumerate(bursts.tolist()):
            if burst == self._fired_burst:
                events[row] = UNKNOWN
            elif labels[row] != UNKNOWN:
                self._fired_burst = burst
        return Verdicts(due, labels, events, scores, confidence)

    def _spans(self, motion: np.ndarray) -> list[tuple[int, int, int, int]]:
        """Where each span starts and stops, the tick on which it is decided, and the number of its burst."""
        settings, found = self.model.decider.way, []
        assert isinstance(settings, Bursts)
        for tick, moving in enumerate((motion >= settings.motion).tolist(), self.elapsed + 1):
            if moving:
                self._bursts += tick - self._stop > settings.gap
                self._start = tick - 1 if self._start is None else self._start
                self._stop = tick
            if self._start is None:
                continue
            if tick - self._stop == settings.gap or tick - self._start == settings.longest:
                if self._stop - self._start >= settings.shortest:
                    found.append((self._start, self._stop, tick, self._bursts))
                self._start = None
        return found


WAY = BurstWay
