"""Spot gestures in motion that never has to pause.

Each column of evidence has a sum that leaks by an eighth on every tick. A class's height is its lead over the
background, counted from where its confidence would be 0. A peak in the best height becomes an event if it is high
enough for the sensitivity. A class's area, a weighted sum of its heights above 0, is its score for a whole stream.
"""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.bank import BankReference
from tinymgm.reference.decide import confidence_of
from tinymgm.reference.decisions import NearMiss
from tinymgm.reference.leak import leaky_sums
from tinymgm.reference.peaks import Peak, PeakFinder
from tinymgm.reference.scorer import ScorerReference
from tinymgm.reference.ways import Ratings, Verdicts, Way
from tinymgm_codegen.model.bank import SCORE_SHIFT
from tinymgm_codegen.model.decider import AS_TRAINED, FIRST_COLUMN, LEAK_SHIFT, MOTION, UNKNOWN, Spotting
from tinymgm_codegen.model.path_learning import AXES

LARGEST_AREA = 2**31 - 1
_UPPER_WEIGHT = 8
_AREA_TICKS = 64  # An area divided by this is about as large as a lead, so that `rate` gives both on one scale.
NEAR_POINTS = 15  # A peak that lacks at most this much confidence is a near miss.
_POSTURE_SHIFT = 6  # A posture has a byte for each axis, in steps of 64 milli-g.
_LEAST_TURN = 8  # the steps, over all axes, by which a held pose differs from the posture before it


class SpottingWay(Way):
    scorer: BankReference

    def __init__(self, scorer: ScorerReference, sensitivity: int) -> None:
        super().__init__(scorer, sensitivity)
        assert isinstance(self.model.decider.way, Spotting)
        self._step = self.model.confidence_step
        self._depth = AS_TRAINED * self._step
        self._elapsed = 0
        self._sums = np.zeros(self.model.slots + 2, np.int64)
        self._leaking = slice(MOTION, MOTION + len(self._sums))  # the columns of motion, slots and background
        # Each slot's height on the latest tick.
        self._latest = np.full(self.model.slots, self._depth - self.model.decider.background_bias)
        self._areas = np.zeros(self.model.slots, np.int64)  # each slot's weighted sum of its heights above 0
        self._highest = 0
        self._finder = PeakFinder(self.model.decider.way, self._depth)
        self._posture = np.zeros(AXES, np.int8)  # on the latest calm tick that was in no peak's wait
        self._fired_class, self._turn = 0, np.zeros(AXES, np.int64)  # the latest event's class and change of posture

    def push(self, evidence: np.ndarray) -> Verdicts:
        first, fresh = self._elapsed + 1, np.zeros(int(not self._elapsed), np.int64)
        heights, counted, best, tops = self._follow(evidence, fresh)
        self._latest, self._elapsed = heights[-1], self._elapsed + len(heights)
        self._areas = np.minimum(self._areas + self._weighed(counted).sum(axis=0), LARGEST_AREA)
        self.confidences = np.minimum(counted.max(axis=0) // self._step, 100)
        self._highest = max(self._highest, int(tops.max()))

        ended, waiting = self._finder.push(tops, best)
        events = self._events(ended, waiting, evidence[:, MOTION] < self.scorer.bank.rest.motion, first)
        ticks, peaks, labels = np.array(events, np.int64).reshape(-1, 3).T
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
        areas, latest = np.zeros((2, len(recordings), self.model.slots), np.int64)
        highest = np.zeros(len(recordings))
        for rows, starts, fresh, evidence in self.scorer.batches(recordings):
            heights, counted, _, tops = self._follow(evidence, starts if fresh else starts[:0])
            areas[rows] += np.add.reduceat(self._weighed(counted), starts)
            latest[rows] = heights[np.append(starts[1:], len(heights)) - 1]
            highest[rows] = np.maximum(highest[rows], np.maximum.reduceat(tops, starts))
        return Ratings(np.where(areas, np.minimum(areas, LARGEST_AREA), latest) / _AREA_TICKS, highest - self._depth)

    def _follow(self, evidence: np.ndarray, fresh: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each tick: the heights; those that count, being above 0 and not at rest; the best class; and its height.

        That last is 0 if there is more or less motion than the class accepts. On a tick at rest, the sums jump to where
        they would settle if that tick were repeated for ever. `fresh` lists the ticks that start a stream.
        """
        awake, added = self.scorer.awake, evidence[:, self._leaking].copy()
        added[:, 0] *= awake
        sums = leaky_sums(added, self._sums, np.union1d(fresh, np.flatnonzero(awake == 0)))
        self._sums, heights = sums[-1], self._heights(sums, evidence)
        counted, motion = heights.clip(0) * awake[:, None], sums[:, 0] >> LEAK_SHIFT
        best = counted.argmax(axis=1)
        low, high = np.array(self.model.decider.motion_ranges)[best].T
        return heights, counted, best, counted.max(axis=1) * ((low <= motion) & (motion <= high))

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

    def _events(self, peaks: list[Peak], waiting: np.ndarray, calm: np.ndarray, first: int) -> list[Peak]:
        """The peaks that give an event, with their ticks counted from the reset. Near misses are noted.

        The way back from a held pose looks just like the way there. So a peak gives nothing if it has the latest
        event's class, and undoes that event's turn. A turn counts only if the gesture ended calmly.
        """
        postures = np.vstack([self._posture, (self.scorer.means[:AXES].T >> _POSTURE_SHIFT).astype(np.int8)])
        before = np.maximum.accumulate(np.where(calm & ~waiting, np.arange(1, len(calm) + 1), 0))
        self._posture, events = postures[before[-1]].copy(), []
        for at, height, index in peaks:
            confidence = min(height // self._step, 100)
            lacking = 100 - self.sensitivity - confidence
            if lacking > NEAR_POINTS:
                continue
            turn = (postures[at + 1] - postures[before[at]]).astype(np.int64) * calm[at]
            there, net = np.abs(self._turn).sum(), np.abs(self._turn + turn).sum()
            back = index == self._fired_class and there > _LEAST_TURN and 2 * net < there
            if lacking <= 0:
                self._fired_class, self._turn = UNKNOWN if back else index, turn
            if not back and lacking <= 0:
                events.append(Peak(first + at, height, index))
            elif not back:
                self.near_misses.append(NearMiss((first + at) * self.model.scorer.tick, index, confidence))
        return events


WAY = SpottingWay
