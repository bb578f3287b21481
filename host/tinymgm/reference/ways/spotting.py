"""Spot gestures in motion that never has to pause.

Each column of evidence has a sum that leaks by an eighth on every tick. A class's height is its lead over the
background, counted from where its confidence would be 0. A peak in the best height becomes an event once it has not
been topped for a while. A class's area is a weighted sum of its heights above 0, and is its score for a whole stream.
"""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.decide import confidence_of
from tinymgm.reference.leak import leaky_sums
from tinymgm.reference.scorer import ScorerReference, whole_ticks
from tinymgm.reference.ways import Ratings, Verdicts, Way
from tinymgm_codegen.model.bank import SCORE_SHIFT
from tinymgm_codegen.model.decider import AS_TRAINED, FIRST_COLUMN, LEAK_SHIFT, MOTION, TICKS, UNKNOWN, Spotting

LARGEST_AREA = 2**31 - 1
_UPPER_WEIGHT = 8
_AREA_TICKS = 64  # An area divided by this is about as large as a lead, so that `rate` gives both on one scale.


class SpottingWay(Way):
    def __init__(self, scorer: ScorerReference, sensitivity: int) -> None:
        super().__init__(scorer, sensitivity)
        assert isinstance(self.model.decider.way, Spotting)
        self._settings = self.model.decider.way
        self._step = self.model.confidence_step
        self._depth = AS_TRAINED * self._step
        self._elapsed = 0
        self._sums = np.zeros(self.model.slots + 2, np.int64)
        self._leaking = slice(MOTION, MOTION + len(self._sums))  # the columns of motion, slots and background
        # Each slot's height on the latest tick.
        self._latest = np.full(self.model.slots, self._depth - self.model.decider.background_bias)
        self._areas = np.zeros(self.model.slots, np.int64)  # each slot's weighted sum of its heights above 0
        self._highest = 0
        # The peak that is waiting to become an event: its height, its class, and the tick on which it is due.
        self._peak: tuple[int, int, int] | None = None
        self._quiet_until = 0

    def push(self, evidence: np.ndarray) -> Verdicts:
        first, fresh = self._elapsed + 1, np.zeros(int(not self._elapsed), np.int64)
        sums, heights, counted = self._follow(evidence, fresh)
        best, tops = self._best(sums, counted)
        self._sums, self._latest, self._elapsed = sums[-1], heights[-1], self._elapsed + len(sums)
        self._areas = np.minimum(self._areas + self._weighed(counted).sum(axis=0), LARGEST_AREA)
        self._highest = max(self._highest, int(tops.max()))

        high = np.flatnonzero(tops >= max((100 - self.sensitivity) * self._step, 1))
        events = self._events((high + first).tolist(), tops[high].tolist(), best[high].tolist())
        peaks, labels, ticks = np.array(events, np.int64).reshape(-1, 3).T
        scores = heights[ticks - first]
        scores[np.arange(len(labels)), labels] = peaks
        return Verdicts(ticks, labels, labels, scores - self._depth, confidence_of(peaks - self._depth, self._step))

    def finish(self) -> Verdicts:
        scores, confidence = self.overall_scores(), confidence_of(np.array([self._highest - self._depth]), self._step)
        label = scores.argmax() if self._highest and confidence[0] >= 100 - self.sensitivity else UNKNOWN
        return Verdicts(np.array([self._elapsed]), np.array([label]), np.array([UNKNOWN]), scores[None], confidence)

    def overall_scores(self) -> np.ndarray:
        """Each slot's area. A slot whose area is 0 gets its present height instead, which is not above 0."""
        return np.where(self._areas, self._areas, self._latest)

    def rate(self, recordings: Sequence[np.ndarray]) -> Ratings:
        trimmed = [whole_ticks(recording, self.model.scorer.tick) for recording in recordings]
        lengths = np.array([len(recording) for recording in trimmed], np.int64)
        scores, highest = np.zeros((len(trimmed), self.model.slots)), np.zeros(len(trimmed))
        for row in np.flatnonzero(lengths > self.scorer.block):
            scores[row], highest[row] = self._rate_long(trimmed[row])
        for rows in self.scorer.batches(lengths):
            ticks = lengths[rows] // self.model.scorer.tick
            starts, evidence = np.cumsum(ticks) - ticks, self.scorer.evidence_of([trimmed[row] for row in rows])
            sums, heights, counted = self._follow(evidence, starts)
            areas = np.minimum(np.add.reduceat(self._weighed(counted), starts), LARGEST_AREA)
            scores[rows] = np.where(areas, areas, heights[starts + ticks - 1])
            highest[rows] = np.maximum.reduceat(self._best(sums, counted)[1], starts)
        return Ratings(scores / _AREA_TICKS, highest - self._depth)

    def _rate_long(self, recording: np.ndarray) -> tuple[np.ndarray, int]:
        self.scorer.reset()
        way = SpottingWay(self.scorer, self.sensitivity)
        for start in range(0, len(recording), self.scorer.block):
            way.push(self.scorer.score(recording[start : start + self.scorer.block]))
        return way.overall_scores(), way._highest

    def _follow(self, evidence: np.ndarray, fresh: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each tick's sums and heights, and the heights that count: those above 0, on ticks that are not at rest.

        On a tick at rest, the sums jump to where they would settle if that tick were repeated for ever.
        """
        awake, added = evidence[:, TICKS], evidence[:, self._leaking].copy()
        added[:, 0] *= awake
        sums = leaky_sums(added, self._sums, np.union1d(fresh, np.flatnonzero(awake == 0)))
        heights = self._heights(sums, evidence)
        return sums, heights, heights.clip(0) * awake[:, None]

    def _weighed(self, heights: np.ndarray) -> np.ndarray:
        """What each height adds to its area.

        The part above a confidence of 25 weighs more, so that a brief, sure match outweighs a long and doubtful one.
        """
        return heights + _UPPER_WEIGHT * (heights - (self._depth >> 1)).clip(0)

    def _heights(self, sums: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Each slot's height, from its lead. If the likeness to one of a slot's lessons gives more, that is used."""
        background = 1 + len(self.model.labels)
        leads = np.delete(sums, [0, background], axis=1) - sums[:, background, None] << SCORE_SHIFT - LEAK_SHIFT
        heights = leads - self.model.decider.background_bias + self._depth
        matched = evidence[:, FIRST_COLUMN + self.model.scorer.columns :] * self._step
        return np.where(matched, np.maximum(matched, heights), heights) if matched.size else heights

    def _best(self, sums: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each tick's best class and its height, which is 0 if there is more or less motion than that class accepts."""
        best, motion = heights.argmax(axis=1), sums[:, 0] >> LEAK_SHIFT
        low, high = np.array(self.model.decider.motion_ranges)[best].T
        return best, heights.max(axis=1) * ((low <= motion) & (motion <= high))

    def _events(self, ticks: list[int], heights: list[int], classes: list[int]) -> list[tuple[int, int, int]]:
        """The peaks that have become events by the latest tick, as (height, class, tick of the event).

        The arguments list the ticks whose best height was enough for an event, with that height and its class.
        """
        events = []

        def fire_by(tick: int) -> None:
            if self._peak and self._peak[2] <= tick:
                events.append(self._peak)
                self._peak, self._quiet_until = None, events[-1][2] + self._settings.quiet

        for tick, height, index in zip(ticks, heights, classes, strict=True):
            fire_by(tick - 1)
            if tick <= self._quiet_until:
                # No event may follow another until the height has fallen, so that a long gesture gives only one.
                self._quiet_until = max(self._quiet_until, tick + 1)
            elif not self._peak or height > self._peak[0]:
                self._peak = height, index, tick + self._settings.wait
        fire_by(self._elapsed)
        return events


WAY = SpottingWay
