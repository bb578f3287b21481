"""A model's answers on one recording, of any length, in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tinymgm.reading import Recording, signal_warnings
from tinymgm.reading.convert import to_sample_blocks
from tinymgm.reference import Decisions, Stream
from tinymgm.signals.recording import Mark
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import UNKNOWN

# This many samples at a recording's start are checked for signs of a sensor that is set up unlike the model's.
_CHECKED_SAMPLES = 2**17
_GESTURE_TICKS = 28  # Training chooses the tick so that a gesture, and the wait for its event, take about this many.


@dataclass(frozen=True)
class Prediction:
    source: str
    label: str | None  # the class of the whole recording, or None if a board would have answered unknown
    best: str  # the best class over the whole recording, however doubtful
    start_s: float
    rate_hz: float
    samples: int
    decisions: Decisions
    notes: list[str]
    repetitions: dict[str, int]  # the number of repetitions, by label, of each class that had any

    def time_s(self, sample: float) -> float:
        return round(self.start_s + sample / self.rate_hz, 3)

    def spans(self, model: Model) -> Iterator[tuple[float, float, int]]:
        """`spans_in` the decisions, with times from the first sample of the file."""
        for start, end, index in zip(*spans_in(model, self.decisions, self.samples), strict=True):
            yield self.time_s(float(start)), self.time_s(float(end)), int(index)

    def marks(self, model: Model) -> list[Mark]:
        """What the model found, as marks for the user to correct.

        A model does not know where a gesture began. So its mark ends at the event, and is of about the usual length.
        """
        marks, earliest_s = [], self.time_s(0)
        length_s = 0 if model.window else _GESTURE_TICKS * model.scorer.tick / self.rate_hz
        for start_s, end_s, index in self.spans(model):
            if index != UNKNOWN:
                marks.append(Mark(max(round(start_s - length_s, 3), earliest_s), end_s, model.all_labels[index]))
                earliest_s = end_s
        return marks


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def spans_in(model: Model, decisions: Decisions, samples: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What a stream said: the starts, the ends and the classes of its events, or of its runs of equal windows."""
    if not model.window:
        return decisions.sample, decisions.sample, decisions.event
    index = decisions.index
    changes = np.flatnonzero(np.diff(index)) + 1
    # A decision describes its window's middle, so a change lies halfway between two middles.
    edges = np.concatenate([[0], decisions.sample[changes] - 0.75 * model.window, [samples] * bool(len(index))])
    return edges[:-1], edges[1:], np.append(index[:1], index[changes])


def predict_pieces(model: Model, pieces: Iterable[Recording], keep_scores: bool) -> Prediction:
    rest = iter(pieces)
    first = next(rest)
    stream = Stream(model)
    slots = model.slots if keep_scores else 0
    parts, checked, count = [], [], 0
    for samples in to_sample_blocks(chain([first], rest), model.signal):
        decisions = stream.push_block(samples)
        parts.append(decisions._replace(scores=decisions.scores[:, :slots].astype(np.int32)))
        if count < _CHECKED_SAMPLES:
            checked.append(samples[: _CHECKED_SAMPLES - count])
        count += len(samples)
    rate_hz = rate_after(first.rate_hz, model.signal.rate_hz)
    notes = [*first.notes, *signal_warnings(np.concatenate(checked), model.signal)]
    if rate_hz != first.rate_hz:
        loss = ", which cannot bring back quick motion" * (rate_hz > 1.5 * first.rate_hz)
        notes.append(f"resampled from {first.rate_hz:.4g} Hz to the model's {rate_hz:.4g} Hz{loss}")
    if model.window and count < model.window:
        notes.append(f"a recording is shorter than the window of {model.window} samples; a board would not decide yet")
    decisions, best = Decisions.join(parts, slots), stream.best()
    label = dict(enumerate(model.all_labels)).get(_overall_class(stream, decisions, best))
    repeated = {name: times for name, times in zip(model.all_labels, stream.repetitions(), strict=False) if times}
    facts = first.start_s, rate_hz, count, decisions, notes, repeated
    return Prediction(first.source, label, model.all_labels[best], *facts)


def _overall_class(stream: Stream, decisions: Decisions, best: int) -> int:
    """The class of the whole recording, or UNKNOWN.

    It is `best` if some decision named that class, and otherwise the class that was named most often.
    """
    model = stream.model
    said = decisions.index if model.window else decisions.event
    if not len(said):  # The recording ended before a decision fell due, as a closely trimmed gesture does.
        return stream.finish().index
    named = said[said != UNKNOWN]
    # A model of one class looks for anomalies, so the recording is unknown unless most of its windows are normal.
    if not len(named) or (model.window and len(model.all_labels) == 1 and 2 * len(named) <= len(said)):
        return UNKNOWN
    return best if best in named else int(np.bincount(named).argmax())
