"""The lessons of a bank that spots gestures, and how closely motion follows them.

A lesson is kept as a path, with a point (x, y and z) for each tick. A match starts with an allowance, the lesson's
credit. Along the path it pays the motion's distance from each point, and a fee, the toll, to linger on a point or skip
one. The more credit is left, the better the match. firmware/scorer/mgm_lessons.h does the same, tick by tick.
"""

from dataclasses import dataclass, field

import numpy as np

from tinymgm.reference.leak import leaky_sums
from tinymgm_codegen.model.lessons import AXES, FEWEST_POINTS, LESSON_HEADER, LESSON_SIZE, MOST_POINTS, Lessons

ENTRY_TOLLS = 2
_ALL_CREDIT = 1 << 16  # More than any lesson's credit, so paying this much ends a match.
_CHUNK_VALUES = 2**16  # Matching so many ticks times lessons at once keeps the arrays in the processor's cache.


@dataclass
class Pupil:
    """What one stream carries from tick to tick in order to match lessons and to record new ones."""

    credits: np.ndarray  # (points, lessons): the credit left to the best match that has reached each point
    postures: np.ndarray | None = None
    lively: int = 0
    taught: int | None = None  # the slot that `draft`, the lesson being recorded, is for
    draft: list[list[int]] = field(default_factory=list)
    stored: bool = False  # whether the slot already holds the draft's first points, as its newest lesson


class Matcher:
    def __init__(self, settings: Lessons, counts: bytes) -> None:
        self.settings, self.slots = settings, len(counts) // settings.slot_size
        self.restore(counts)

    def restore(self, counts: bytes) -> None:
        self.bytes = np.frombuffer(counts, np.uint8).reshape(self.slots, self.settings.kept, LESSON_SIZE).copy()

    def new_pupil(self) -> Pupil:
        return Pupil(np.zeros((MOST_POINTS, self.slots * self.settings.kept), np.int64))

    def merge(self, slot: int, lessons: np.ndarray) -> None:
        """Add `lessons` to the slot's own, without duplicates. If not all fit, the oldest of each set are dropped."""
        both = np.concatenate([lessons, self.bytes[slot]])
        ages = np.concatenate([np.arange(len(lessons)), np.arange(self.settings.kept)])
        both = both[np.lexsort((ages, both[:, 0] == 0))]
        firsts = np.sort(np.unique(both, axis=0, return_index=True)[1])[: self.settings.kept]
        self.bytes[slot] = np.pad(both[firsts], ((0, self.settings.kept - len(firsts)), (0, 0)))

    def agreement(self) -> np.ndarray:
        """For each of the first slot's lessons, the confidence that the others give when its own path is made."""
        lessons, found = self.bytes[0, self.bytes[0, :, 0] > 0], []
        for number, lesson in enumerate(lessons):
            others = Matcher(self.settings, np.delete(self.bytes[0], number, axis=0).tobytes() + bytes(LESSON_SIZE))
            points = lesson[LESSON_HEADER:].reshape(-1, AXES)[: lesson[0]].astype(np.int64)
            found.append(others._match(others.new_pupil().credits, points, np.zeros(len(points), bool)).max())
        return np.array(found)

    def attend(
        self, pupil: Pupil, means: np.ndarray, motion: np.ndarray, fresh: np.ndarray, taught: int | None
    ) -> np.ndarray:
        """The confidence of each slot's best match, as (ticks, slots). `fresh` lists the ticks that start a stream.

        With `taught`, the ticks are recorded as lessons of that slot, and nothing is matched.
        """
        means = means[:, :AXES]
        postures = leaky_sums(means, means[0] if pupil.postures is None else pupil.postures, fresh)
        points = np.clip((32 * means - 3 * postures >> 10) + 128, 0, 255)
        moves, pause = motion >= self.settings.moving, self.settings.pause
        ticks = np.arange(len(means))
        lively_until = np.where(moves, ticks + pause, np.where(np.isin(ticks, fresh), ticks, pupil.lively - 1))
        known = np.maximum.accumulate(np.where(moves | np.isin(ticks, fresh), ticks, 0))
        lively = lively_until[known] > ticks
        pupil.postures, pupil.lively = postures[-1], max(int(lively_until[known[-1]] - ticks[-1]), 0)

        matches = np.zeros((len(means), self.slots), np.int64)
        if taught is None:
            pupil.taught = None
            anew = np.concatenate([[False], ~lively[:-1]]) | np.isin(ticks, fresh)
            step, active = max(_CHUNK_VALUES // pupil.credits.shape[1], 1), np.flatnonzero(lively)
            for start in range(0, len(active), step):
                chunk = active[start : start + step]
                matches[chunk] = self._match(pupil.credits, points[chunk], anew[chunk])
        else:
            self._draft(pupil, points.tolist(), moves.tolist(), lively.tolist(), taught)
        if taught is not None or not lively[-1]:
            pupil.credits[:] = 0
        return matches

    def _draft(self, pupil: Pupil, points: list[list[int]], moves: list[bool], lively: list[bool], slot: int) -> None:
        latest = None
        for point, moving, in_motion in zip(points, moves, lively, strict=True):
            if not in_motion or pupil.taught != slot:
                self._store(slot, latest)
                pupil.taught, pupil.draft, pupil.stored, latest = slot if moving else None, [], False, None
            if pupil.taught is None or len(pupil.draft) >= MOST_POINTS:
                continue
            pupil.draft.append(point)
            if moving and len(pupil.draft) >= FEWEST_POINTS:
                if not pupil.stored:
                    self.bytes[slot, 1:] = self.bytes[slot, :-1].copy()
                pupil.stored, latest = True, pupil.draft.copy()
        self._store(slot, latest)

    def _store(self, slot: int, draft: list[list[int]] | None) -> None:
        if draft:
            points = np.array(draft)
            spread = int(np.abs(points - points.sum(axis=0) // len(points)).sum())
            straightness = (np.ptp(points, axis=0).sum() << 7) // (np.abs(np.diff(points, axis=0)).sum() + 1)
            credit = spread - (spread * straightness >> 8)
            header = len(points), (5 * spread >> 4) // len(points), credit & 255, credit >> 8
            self.bytes[slot, 0] = np.pad([*header, *points.flat], (0, AXES * MOST_POINTS - points.size))

    def _match(self, credits: np.ndarray, points: np.ndarray, anew: np.ndarray) -> np.ndarray:
        """The confidence of each slot's best match, as (ticks, slots). Updates `credits` in place.

        `anew` marks the ticks on which every match under way is abandoned. All ticks are done at once: the credit at a
        point is the best that any match arrived there with, less what that match has since paid to linger.
        """
        lessons = self.bytes.reshape(-1, LESSON_SIZE).astype(np.int64)
        lengths, granted = np.minimum(lessons[:, 0], MOST_POINTS), lessons[:, 2] + 256 * lessons[:, 3]
        used, earlier = (lengths > 0) & (granted > 0), credits.copy()
        credits *= not anew.any()
        closeness = np.zeros((len(lessons), len(points)), np.int64)
        paths = lessons[used, LESSON_HEADER:].reshape(-1, MOST_POINTS, AXES)
        rows, lengths, tolls, granted = np.flatnonzero(used), lengths[used], lessons[used, 1:2], granted[used, None]
        two_back, one_back = np.zeros_like(tolls), granted - ENTRY_TOLLS * tolls
        lost, goes_on = tolls + anew * _ALL_CREDIT, ~anew
        for place in range(lengths.max(initial=0)):
            distances = sum(np.abs(points[:, axis] - paths[:, place, axis, None]) for axis in range(AXES))
            arriving = np.maximum(one_back, two_back - distances - tolls) - distances
            paid, before = np.cumsum(distances + lost, axis=1), earlier[place, rows, None]
            here = (np.maximum(np.maximum.accumulate(arriving + paid, axis=1), before) - paid).clip(0)
            two_back, one_back = one_back, np.hstack([before, here[:, :-1]]) * goes_on
            credits[place, rows] = np.where(place < lengths, here[:, -1], credits[place, rows])
            ending = lengths == place + 1
            closeness[rows[ending]] = np.minimum((here[ending] << 8) // granted[ending], 255)
        best = closeness.reshape(self.slots, self.settings.kept, -1).max(axis=1)
        return (best - self.settings.floor).clip(0).T
