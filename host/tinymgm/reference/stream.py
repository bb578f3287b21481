"""A stream of samples through embed, score and decide, exactly as a board runs them."""

import numpy as np

from tinymgm.reference.counter import CounterReference
from tinymgm.reference.decide import GestureDecider, WindowDecider, judge
from tinymgm.reference.decisions import Decision, Decisions
from tinymgm.reference.scorers import reference_for
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import FIRST_COLUMN, MOTION, TICKS, UNKNOWN, Windows


class Stream:
    """Takes int16 arrays of (samples, channels). How they are split into calls changes nothing."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.scorer = reference_for(model)
        self.reset()

    def reset(self) -> None:
        """Start afresh, keeping what was taught."""
        self.scorer.reset()
        spans = self.model.decider.spans
        self._decider = WindowDecider(spans) if isinstance(spans, Windows) else GestureDecider(spans)
        self._waiting = np.zeros((0, len(self.model.signal.channels)), np.int16)  # less than a tick
        self._counter = CounterReference(self.model.counter) if self.model.counter else None
        self._repetitions = 0
        self._ticks = 0
        self._total = np.zeros(FIRST_COLUMN + self.model.scorer.columns, np.int64)
        self._running = self._total[None].copy()  # sums up to each of the latest ticks, which never fade

    def push(self, samples: np.ndarray) -> list[Decision]:
        return self.push_block(samples).listed(self.model.all_labels)

    def learn(self, samples: np.ndarray, index: int) -> list[Decision]:
        """`push` that also counts, for the slot `index`, each tick that ends in these samples."""
        return self.push_block(samples, index).listed(self.model.all_labels)

    def push_block(self, samples: np.ndarray, taught: int | None = None) -> Decisions:
        parts = []
        for start in range(0, len(samples), self.scorer.block):
            block, seen = samples[start : start + self.scorer.block], self._samples
            repetitions = self._counter.push(block) if self._counter else np.zeros(len(block), np.int64)
            self._repetitions = int(repetitions[-1])
            joined = np.concatenate([self._waiting, block], dtype=np.int16)
            whole = len(joined) - len(joined) % self.model.scorer.tick
            self._waiting = joined[whole:]
            if whole:
                sample, labels, events, scores = self._decide(self.scorer.score(joined[:whole], taught))
                parts.append(Decisions(sample, labels, events, scores, repetitions[sample - seen - 1]))
        return Decisions.join(parts, self.model.slots)

    def finish(self) -> Decision:
        """Decide now, on all since the reset."""
        scores = self.scorer.readout(self._total[None])
        index, _ = judge(self.model.decider, scores, self._total[None])
        sample, event, repetitions = np.array([[self._samples], [UNKNOWN], [self._repetitions]])
        decisions = Decisions(sample, index, event, scores[:, :-1], repetitions)
        return decisions.listed(self.model.all_labels)[0]

    def best(self) -> int:
        """The best class over all since the reset, however doubtful."""
        total = self._running[-1:]
        if not self._ticks and len(self._waiting):
            total = self.scorer.totals([self._waiting])
            self.scorer.reset()
        return int(self.scorer.readout(total)[0, : len(self.model.all_labels)].argmax())

    def forget(self, index: int) -> None:
        self.scorer.forget(index)

    def counts(self) -> bytes:
        return self.scorer.counts()

    def restore(self, counts: bytes) -> None:
        self.scorer.restore(counts)

    @property
    def _samples(self) -> int:
        return self._ticks * self.model.scorer.tick + len(self._waiting)

    def _decide(self, evidence: np.ndarray) -> tuple[np.ndarray, ...]:
        start, stop, due = self._decider.spans(self._ticks, evidence[:, MOTION])
        oldest = self._ticks + 1 - len(self._running)
        running = np.concatenate([self._running, self._running[-1] + evidence.cumsum(axis=0)])
        self._running = running[-self.model.decider.spans.longest - 1 :].copy()
        self._ticks += len(evidence)
        self._add_to_total(evidence)

        sums = running[stop - oldest] - running[start - oldest]
        scores = self.scorer.readout(sums)
        labels, events = np.array(self._decider.announce(*judge(self.model.decider, scores, sums)), np.int64)
        return due * self.model.scorer.tick, labels, events, scores[:, :-1]

    def _add_to_total(self, evidence: np.ndarray) -> None:
        """On a board the total halves before it can overflow."""
        while len(evidence):
            fitting, evidence = np.split(evidence, [self.model.most_ticks - self._total[TICKS]])
            self._total += fitting.sum(axis=0)
            if self._total[TICKS] == self.model.most_ticks:
                self._total -= self._total >> 1
