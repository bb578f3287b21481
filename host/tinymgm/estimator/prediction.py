"""A model's answers on one recording, of any length, in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tinymgm.reading import Recording, signal_warnings
from tinymgm.reading.convert import to_sample_blocks
from tinymgm.reference import Decisions, Stream
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.model import Model

_CHECKED_SAMPLES = 2**17  # at the start of a recording, for signs of a sensor set up otherwise


@dataclass(frozen=True)
class Prediction:
    source: str
    label: str  # the best class over the whole recording, however doubtful
    start_s: float
    rate_hz: float
    samples: int
    decisions: Decisions
    notes: list[str]

    def time_s(self, sample: float) -> float:
        return round(self.start_s + sample / self.rate_hz, 3)

    def runs(self, window: int) -> Iterator[tuple[float, float, int]]:
        """Start, end and class of each run of equal decisions. A decision stands for the middle of its window."""
        index, sample = self.decisions.index, self.decisions.sample
        changes = np.flatnonzero(np.diff(index)) + 1
        edges = [self.time_s(edge) for edge in (0, *(sample[changes] - 0.75 * window).tolist(), self.samples)]
        return zip(edges, edges[1:], [*index[:1].tolist(), *index[changes].tolist()], strict=False)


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
    label = model.all_labels[stream.best()]
    return Prediction(first.source, label, first.start_s, rate_hz, count, Decisions.join(parts, slots), notes)
