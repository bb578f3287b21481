"""The decide step: which spans of ticks are judged, and what is said of each."""

from typing import NamedTuple

import numpy as np

from tinymgm_codegen.model.decider import MOTION, TICKS, UNKNOWN, Decider, Gestures, Windows


class Spans(NamedTuple):
    """In ticks since the reset: where each span starts and stops, and when it is decided."""

    start: np.ndarray
    stop: np.ndarray
    due: np.ndarray


def leads(scores: np.ndarray, ticks: np.ndarray, background_bias: int) -> np.ndarray:
    """The best class's lead over the background."""
    return scores[:, :-1].max(axis=1) - scores[:, -1] - background_bias * ticks


def margins(scores: np.ndarray, ticks: np.ndarray, background_bias: int) -> np.ndarray:
    """The best class's lead over the next class or the background, whichever is closer."""
    ranked = np.sort(scores[:, :-1], axis=1)
    rivals = np.column_stack([ranked[:, :-1], scores[:, -1] + background_bias * ticks])
    return ranked[:, -1] - rivals.max(axis=1)


def plausible(decider: Decider, scores: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Whether each span moves about as much as its best class does."""
    low, high = np.array(decider.motion_ranges)[scores[:, :-1].argmax(axis=1)].T * evidence[:, TICKS]
    return (evidence[:, TICKS] > 0) & (low <= evidence[:, MOTION]) & (evidence[:, MOTION] <= high)


def judge(decider: Decider, scores: np.ndarray, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each span's class or UNKNOWN, and whether that is beyond doubt."""
    ticks = evidence[:, TICKS]
    known = plausible(decider, scores, evidence) & (leads(scores, ticks, decider.background_bias) >= 0)
    sure = margins(scores, ticks, decider.background_bias) >= decider.sure_margin * ticks
    return np.where(known, scores[:, :-1].argmax(axis=1), UNKNOWN), known & sure


class WindowDecider:
    def __init__(self, windows: Windows) -> None:
        self.hop = windows.hop
        self.held = UNKNOWN
        self.candidate: int | None = None

    def spans(self, elapsed: int, motion: np.ndarray) -> Spans:
        """The spans that fall due in the ticks after `elapsed`, whose motion is given."""
        stop = np.arange(max(elapsed // self.hop + 1, 2) * self.hop, elapsed + len(motion) + 1, self.hop)
        return Spans(stop - 2 * self.hop, stop, stop)

    def announce(self, candidates: np.ndarray, sure: np.ndarray) -> tuple[list[int], list[int]]:
        """Labels and events. A doubtful change waits until a second window agrees; an event ends a class's run."""
        labels, events = [], []
        for candidate, is_sure in zip(candidates.tolist(), sure.tolist(), strict=True):
            changes = candidate != self.held and (is_sure or self.candidate in (None, candidate))
            events.append(self.held if changes else UNKNOWN)
            self.held = candidate if changes else self.held
            self.candidate = candidate
            labels.append(self.held)
        return labels, events


class GestureDecider:
    def __init__(self, gestures: Gestures) -> None:
        self.gestures = gestures
        self.start: int | None = None
        self.stop = 0
        self.bursts = 0
        self.burst_of_span: list[int] = []
        self.fired_burst: int | None = None

    def spans(self, elapsed: int, motion: np.ndarray) -> Spans:
        gestures, found = self.gestures, []
        self.burst_of_span = []
        for tick, moving in enumerate((motion >= gestures.motion).tolist(), elapsed + 1):
            if moving:
                self.bursts += tick - self.stop > gestures.gap
                self.start = tick - 1 if self.start is None else self.start
                self.stop = tick
            if self.start is not None and (tick - self.stop == gestures.gap or tick - self.start == gestures.longest):
                if self.stop - self.start >= gestures.shortest:
                    found.append((self.start, self.stop, tick))
                    self.burst_of_span.append(self.bursts)
                self.start = None
        return Spans(*np.array(found, np.int64).reshape(-1, 3).T)

    def announce(self, candidates: np.ndarray, sure: np.ndarray) -> tuple[list[int], list[int]]:
        """Motion that goes on is decided piece by piece, but gives one event only."""
        labels, events = candidates.tolist(), []
        for label, burst in zip(labels, self.burst_of_span, strict=True):
            events.append(UNKNOWN if burst == self.fired_burst else label)
            if label != UNKNOWN:
                self.fired_burst = burst
        return labels, events
