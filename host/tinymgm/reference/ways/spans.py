"""What windows and bursts share: each judges the evidence summed over a span of ticks."""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.decide import confidence_of, leads, margins, plausible
from tinymgm.reference.scorer import ScorerReference
from tinymgm.reference.ways import Ratings, Verdicts, Way
from tinymgm_codegen.model.decider import FIRST_COLUMN, TICKS, UNKNOWN


class SpanWay(Way):
    def __init__(self, scorer: ScorerReference, sensitivity: int) -> None:
        super().__init__(scorer, sensitivity)
        self.elapsed = 0
        self._total = np.zeros(FIRST_COLUMN + self.model.scorer.columns, np.int64)
        # The evidence summed from the reset up to each of the latest ticks. Unlike the total, it is never halved.
        self._running = self._total[None].copy()

    def sum_spans(self, evidence: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Take in the `evidence` of more ticks, and return each span's summed evidence.

        `start` and `stop` have each span's two ends, in ticks since the reset.
        """
        oldest = self.elapsed + 1 - len(self._running)
        running = np.concatenate([self._running, self._running[-1] + evidence.cumsum(axis=0)])
        self._running = running[-self.model.decider.way.longest - 1 :].copy()
        self.elapsed += len(evidence)
        self._add_to_total(evidence)
        return running[stop - oldest] - running[start - oldest]

    def judge(self, sums: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each span's scores, its class or UNKNOWN, its confidence, and whether the class leads by `sure_margin`."""
        decider, scores, ticks = self.model.decider, self.scorer.readout(sums), sums[:, TICKS]
        moves_right, steps = plausible(decider, scores, sums), self.model.confidence_step * ticks
        confidence = confidence_of(leads(scores, ticks, decider.background_bias), steps) * moves_right
        known = moves_right & (confidence >= 100 - self.sensitivity)
        sure = known & (margins(scores, ticks, decider.background_bias) >= decider.sure_margin * ticks)
        scores = scores[:, :-1]
        if len(sums):
            self.confidences = np.maximum(confidence[-1] - (scores[-1].max() - scores[-1]) // max(steps[-1], 1), 0)
        return scores, np.where(known, scores.argmax(axis=1), UNKNOWN), confidence, sure

    def finish(self) -> Verdicts:
        scores, index, confidence, _ = self.judge(self._total[None])
        return Verdicts(np.array([self.elapsed]), index, np.array([UNKNOWN]), scores, confidence)

    def overall_scores(self) -> np.ndarray:
        return self.scorer.readout(self._running[-1:])[0, :-1]

    def rate(self, recordings: Sequence[np.ndarray]) -> Ratings:
        sums, decider = self.scorer.totals(recordings), self.model.decider
        scores, ticks = self.scorer.readout(sums), sums[:, TICKS]
        penalty = np.where(plausible(decider, scores, sums), 0, 4 * self.model.scorer.tick_bound)
        return Ratings(scores[:, :-1] / ticks[:, None], leads(scores, ticks, decider.background_bias) / ticks - penalty)

    def _add_to_total(self, evidence: np.ndarray) -> None:
        """Add the evidence to the total. As on a board, the total is halved at `most_ticks`, before it can overflow."""
        while len(evidence):
            fitting, evidence = np.split(evidence, [self.model.most_ticks - self._total[TICKS]])
            self._total += fitting.sum(axis=0)
            if self._total[TICKS] == self.model.most_ticks:
                self._total -= self._total >> 1
