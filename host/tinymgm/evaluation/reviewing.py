"""Helps to review a clip: which label it most likely has, and where in it the gesture is.

It compares the clip with the user's takes, not with the model, since the clips that matter are the model's mistakes.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tinymgm.folder.inbox import IGNORED, ClipNote
from tinymgm.signals.bursts import find_bursts, moving_span
from tinymgm.signals.recording import Recording
from tinymgm.training.takes import Takes

_MOST_EXAMPLES = 20  # of each label
_POINTS = 24  # A gesture's shape is compared at this many points.
_STRETCHES = (0.65, 0.8, 1, 1.25, 1.55)  # how much longer than a take's gesture the clip's may last
_STEP_SECONDS, _MARGIN_SECONDS, _LEAD_IN_SECONDS = 0.04, 0.3, 2.5
_GOOD_MATCH = 0.15  # Everyday motion is seldom less unlike a gesture than this.
_EVENT_SECONDS = (-1.5, 1)  # when a gesture ends, counted from its event


class Proposal(NamedTuple):
    label: str | None  # IGNORED, a label, or None to set the clip aside
    spans: dict[str, slice]  # for each known label, the samples that would be its take
    other: slice  # the same for a new label

    def span_for(self, label: str | None) -> slice:
        return self.spans.get(str(label), slice(None) if label == IGNORED else self.other)


class Reviewer:
    def __init__(self, takes: Takes | None, said: Iterable[str] = ()) -> None:
        """`takes` are the folder's, if it has any. The labels that the model `said` are offered along with theirs."""
        by_label = defaultdict(list)
        for each in takes.recordings if takes else ():
            if takes and each.label not in takes.ignored:
                by_label[str(each.label)].append(each)
        self._examples = {label: found[:: -(-len(found) // _MOST_EXAMPLES)] for label, found in by_label.items()}
        self._gestures = not takes or takes.task in ("gestures", "clips")
        self.labels = sorted({*by_label, *said})

    def propose(self, clip: Recording, note: ClipNote) -> Proposal:
        spans, other = {}, slice(None)
        if self._gestures:
            found = {label: _best_match(clip, examples, note.at_s) for label, examples in self._examples.items()}
            unlikeness = {label: match[0] for label, match in found.items()}
            if note.why != "take":  # A take by button stays whole, and training finds its repetitions.
                spans = {label: _whole_gesture(clip, *match[1:]) for label, match in found.items()}
                other = _strongest_burst(clip)
            if note.at_s and found:
                # A real gesture may have come a little earlier, and must not be ignored along with this.
                lead_in = max(stop - start for _, start, stop in found.values()) + _LEAD_IN_SECONDS * clip.rate_hz
                spans[IGNORED] = slice(max(round(note.at_s * clip.rate_hz - lead_in), 0), None)
        else:
            unlikeness = {label: _gap(clip, examples) for label, examples in self._examples.items()}
        likest = min(unlikeness, key=unlikeness.__getitem__, default=None)
        if note.why == "wrong":
            others = {label: value for label, value in unlikeness.items() if label != note.said}
            likest = min(others, key=others.__getitem__, default=IGNORED)
            # Among activities something is always going on. But a wrong gesture was nothing, unless another fits well.
            if self._gestures and others.get(likest, np.inf) > min(_GOOD_MATCH, unlikeness.get(str(note.said), np.inf)):
                likest = IGNORED
        elif note.why == "anomaly":
            likest = None  # It may be a real fault, which must not become normal by a careless key.
        elif note.why in ("event", "near miss"):
            likest = note.said or likest
        return Proposal(likest, spans, other)


def _shapes(recording: Recording, starts: np.ndarray, length: float) -> np.ndarray:
    """For each start, the acceleration's mean over each of _POINTS equal steps, less its mean over all of them."""
    sums = np.cumsum(np.pad(recording.samples[:, :3], ((1, 0), (0, 0))), axis=0, dtype=float)
    edges = starts[:, None] + np.linspace(0, length, _POINTS + 1)
    means = np.diff([np.interp(edges, np.arange(len(sums)), axis) for axis in sums.T]) * _POINTS / length
    return np.hstack(means - means.mean(axis=2, keepdims=True))


def _best_match(clip: Recording, examples: list[Recording], at_s: float | None) -> tuple[float, int, int]:
    """The stretch of the clip that is most like an example: how unlike it is, from 0 to 2, its start and its stop."""
    spans = [moving_span(each.samples, each.rate_hz) for each in examples]
    pairs = list(zip(examples, spans, strict=True))
    known = np.vstack([_shapes(each, np.array([start]), stop - start) for each, (start, stop) in pairs])
    seconds = np.median([(stop - start) / each.rate_hz for each, (start, stop) in pairs])
    best = (np.inf, 0, len(clip))
    for length in np.clip(np.multiply(_STRETCHES, seconds * clip.rate_hz), 1, len(clip)):
        starts = np.arange(0, len(clip) - length + 1, max(_STEP_SECONDS * clip.rate_hz, 1))
        if at_s is not None:
            late = (starts + length) / clip.rate_hz - at_s
            starts = starts[(_EVENT_SECONDS[0] <= late) & (late <= _EVENT_SECONDS[1])]
        if len(starts) and (shapes := _shapes(clip, starts, length)).shape[1] == known.shape[1]:
            sizes = (shapes**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) + 1
            unlike = (1 - 2 * shapes @ known.T / sizes).min(axis=1)
            start = starts[unlike.argmin()]
            best = min(best, (unlike.min(), round(start), round(start + length)))
    return best


def _whole_gesture(clip: Recording, start: int, stop: int) -> slice:
    """The match with a margin. Any pauses around it show its ends better, since it may be made in a new way."""
    bursts = find_bursts(clip.samples, clip.rate_hz)
    for (first, last), span in zip(bursts.spans.tolist(), bursts.with_margins(), strict=True):
        if first <= (start + stop) / 2 <= last and 0.6 <= (last - first) / (stop - start) <= 1.6:
            return span
    margin = round(_MARGIN_SECONDS * clip.rate_hz)
    return slice(max(start - margin, 0), stop + margin)


def _strongest_burst(clip: Recording) -> slice:
    spans = find_bursts(clip.samples, clip.rate_hz).with_margins()
    return max(spans, key=lambda span: np.abs(np.diff(clip.samples[span, :3], axis=0)).sum(), default=slice(None))


def _gap(clip: Recording, examples: list[Recording]) -> float:
    """How far the clip is from the nearest example, in its posture and in how strongly each axis moves."""

    def traits(each: Recording) -> np.ndarray:
        return np.append(each.samples[:, :3].mean(axis=0) / 500, np.log(each.samples[:, :3].std(axis=0) + 5))

    alike = [each for each in examples if each.samples[:, :3].shape[1] == clip.samples[:, :3].shape[1]]
    return min((float(np.linalg.norm(traits(each) - traits(clip))) for each in alike), default=np.inf)
