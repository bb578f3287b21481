"""A stream of samples through a model's scorer and its way to decide, exactly as a board runs them."""

import numpy as np

from tinymgm.reference.counter import CounterReference, EventTally, Tally
from tinymgm.reference.decisions import Decision, Decisions, NearMiss
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm_codegen.model import Model


def _counting_for(model: Model) -> tuple[CounterReference | None, Tally]:
    """What finds repetitions in the samples, if the model needs that, and what gives them to the classes."""
    if not model.counter:
        return None, Tally(0, model.slots)
    if model.decider.way.counts_events:
        return None, EventTally(model.slots)
    return CounterReference(model.counter), Tally(model.counter.steady, model.slots)


class Stream:
    """Turns samples, as int16 (samples, channels), into decisions. How they are split into calls changes nothing."""

    def __init__(self, model: Model, sensitivity: int | None = None) -> None:
        self.model, self.sensitivity = model, model.with_sensitivity(sensitivity).sensitivity
        self.scorer = reference_for(model)
        self.reset()

    def reset(self) -> None:
        """Start afresh, keeping the sensitivity and what was taught."""
        self.scorer.reset()
        self._way = way_for(self.scorer, self.sensitivity)
        self._waiting = np.zeros((0, len(self.model.signal.channels)), np.int16)  # samples short of a whole tick
        self._counter, self._tally = _counting_for(self.model)
        self._repetitions = 0  # the counter's total, which includes repetitions of unknown motion
        self._samples = 0

    def push(self, samples: np.ndarray) -> list[Decision]:
        return self.push_block(samples).listed(self.model.all_labels)

    def learn(self, samples: np.ndarray, index: int) -> list[Decision]:
        """Like `push`, but also teaches the slot `index` each tick that ends in these samples."""
        return self.push_block(samples, index).listed(self.model.all_labels)

    def push_block(self, samples: np.ndarray, taught: int | None = None) -> Decisions:
        parts, self._way.near_misses = [], []
        for start in range(0, len(samples), self.scorer.block):
            block, seen = samples[start : start + self.scorer.block], self._samples
            self._samples += len(block)
            repetitions = self._counter.push(block) if self._counter else np.zeros(len(block), np.int64)
            self._repetitions = int(repetitions[-1])
            joined = np.concatenate([self._waiting, block], dtype=np.int16)
            whole = len(joined) - len(joined) % self.model.scorer.tick
            self._waiting = joined[whole:]
            if whole:
                tick, index, event, scores, confidence = self._way.push(self.scorer.score(joined[:whole], taught))
                sample = tick * self.model.scorer.tick
                credited = self._tally.settle(index, repetitions[sample - seen - 1])
                parts.append(Decisions(sample, index, event, scores, credited, confidence))
        return Decisions.join(parts, self.model.slots)

    @property
    def near_misses(self) -> list[NearMiss]:
        """The gestures of the latest push that were nearly sure enough for an event."""
        return self._way.near_misses

    @property
    def confidences(self) -> np.ndarray:
        """Each slot's confidence, from 0 to 100, in the latest push that judged anything. It is only for display."""
        return self._way.confidences

    def set_sensitivity(self, level: int) -> None:
        """Change the sensitivity from the next sample on, without a reset."""
        self.sensitivity = self._way.sensitivity = self.model.with_sensitivity(level).sensitivity

    def finish(self) -> Decision:
        """Decide now, on all the samples since the reset."""
        _, index, event, scores, confidence = self._way.finish()
        sample, repetitions = np.array([[self._samples], [self._tally.overall(self._repetitions)]])
        return Decisions(sample, index, event, scores, repetitions, confidence).listed(self.model.all_labels)[0]

    def repetitions(self) -> list[int]:
        """The repetitions of each slot since the reset."""
        return self._tally.by_class.copy()

    def best(self) -> int:
        """The index of the best class over all the samples since the reset, however low its confidence."""
        if 0 < self._samples < self.model.scorer.tick:
            scores = self._way.rate([self._waiting]).scores[0]
            self.scorer.reset()
        else:
            scores = self._way.overall_scores()
        return int(scores[: len(self.model.all_labels)].argmax())

    def forget(self, index: int) -> None:
        self.scorer.forget(index)

    def counts(self) -> bytes:
        return self.scorer.counts()

    def restore(self, counts: bytes) -> None:
        self.scorer.restore(counts)
