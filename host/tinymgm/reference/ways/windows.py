"""Decide on half-overlapping windows."""

import numpy as np

from tinymgm.reference.ways import Verdicts
from tinymgm.reference.ways.spans import SpanWay
from tinymgm_codegen.model.decider import UNKNOWN, Windows


class WindowWay(SpanWay):
    _held = UNKNOWN  # the label that was last announced
    _candidate: int | None = None  # the last window's own label, before smoothing
    _agreed = 0  # how many windows in a row before it had that label too

    def push(self, evidence: np.ndarray) -> Verdicts:
        hop = self.model.decider.way.longest // 2
        stop = np.arange(max(self.elapsed // hop + 1, 2) * hop, self.elapsed + len(evidence) + 1, hop)
        sums = self.sum_spans(evidence, stop - 2 * hop, stop)
        self.scorer.correct_windows(sums)
        scores, candidates, confidence, sure = self.judge(sums)
        labels, events = np.array(self._smooth(candidates.tolist(), sure.tolist()), np.int64)
        return Verdicts(stop, labels, events, scores, confidence)

    def _smooth(self, candidates: list[int], sure: list[bool]) -> tuple[list[int], list[int]]:
        """Each window's smoothed label and its event, from its own label in `candidates`.

        The label changes only when two windows in a row agree, or when a window is `sure`, which means that its class
        leads by a wide margin. Unknown may take more: the way's `patience`. The label that then ends is the event.
        """
        labels, events, way = [], [], self.model.decider.way
        assert isinstance(way, Windows)
        for candidate, is_sure in zip(candidates, sure, strict=True):
            self._agreed = self._agreed + 1 if candidate == self._candidate else 0
            steady = self._candidate is None or self._agreed > way.patience * (candidate == UNKNOWN)
            changes = candidate != self._held and (is_sure or steady)
            events.append(self._held if changes else UNKNOWN)
            self._held = candidate if changes else self._held
            self._candidate = candidate
            labels.append(self._held)
        return labels, events


WAY = WindowWay
