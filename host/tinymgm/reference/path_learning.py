"""The lessons of a bank that spots gestures, and how closely motion follows them.

A lesson is kept as a path, with a point (x, y and z) for each tick, and is matched by dynamic time warping. A match
starts with the lesson's budget. It pays the motion's distance from each point, and a warp penalty to linger on a point
or skip one. The more is left, the better the match. firmware/scorer/mgm_path_learning.h does the same, tick by tick.
"""

from dataclasses import dataclass, field

import numpy as np

from tinymgm.reference.leak import leaky_sums
from tinymgm_codegen.model.path_learning import AXES, LESSON_HEADER, LESSON_SIZE, MOST_POINTS, PathLearning

FEWEST_POINTS = 4  # A shorter motion is a mere twitch, and is not kept.
ENTRY_PENALTIES = 2
FIDGET_SHIFT = 3  # A lesson with an eighth of the budget of its slot's largest is a fidget, and would match all day.
_ANY_BUDGET = 1 << 16  # More than any lesson's budget, so paying this much ends a match.
_CHUNK_VALUES = 2**16  # Matching so many ticks times lessons at once keeps the arrays in the processor's cache.


@dataclass
class MatchState:
    """What one stream carries from tick to tick in order to match lessons and to record new ones."""

    budgets: np.ndarray  # (points, lessons): what is left to the best match that has reached each point
    postures: np.ndarray | None = None
    lively: int = 0
    taught: int | None = None  # the slot that `draft`, the lesson being recorded, is for
    draft: list[list[int]] = field(default_factory=list)
    stored: bool = False  # whether the slot already holds the draft's first points, as its newest lesson


class TaughtPaths:
    def __init__(self, settings: PathLearning, counts: bytes) -> None:
        self.settings, self.slots = settings, len(counts) // settings.slot_size
        self.bytes = np.frombuffer(counts, np.uint8).reshape(self.slots, settings.kept, LESSON_SIZE).copy()

    def new_state(self) -> MatchState:
        return MatchState(np.zeros((MOST_POINTS, self.slots * self.settings.kept), np.int64))

    def merge(self, slot: int, lessons: np.ndarray) -> None:
        """Add `lessons` to the slot's own, without duplicates. If not all fit, the oldest of each set are dropped."""
        both = np.concatenate([lessons.reshape(-1, LESSON_SIZE), self.bytes[slot]])
        ages = np.concatenate([np.arange(lessons.size // LESSON_SIZE), np.arange(self.settings.kept)])
        both = both[np.lexsort((ages, both[:, 0] == 0))]
        firsts = np.sort(np.unique(both, axis=0, return_index=True)[1])[: self.settings.kept]
        self.bytes[slot] = np.pad(both[firsts], ((0, self.settings.kept - len(firsts)), (0, 0)))

    def agreement(self) -> np.ndarray:
        """For each of the first slot's lessons, the confidence that the others give when its own path is made."""
        lessons, found = self.bytes[0, self.bytes[0, :, 0] > 0], []
        for number, lesson in enumerate(lessons):
            others = TaughtPaths(self.settings, np.delete(self.bytes[0], number, axis=0).tobytes() + bytes(LESSON_SIZE))
            points = lesson[LESSON_HEADER:].reshape(-1, AXES)[: lesson[0]].astype(np.int64)
            found.append(others._warp(others.new_state().budgets, points, np.zeros(len(points), bool)).max())
        return np.array(found)

    def match(
        self, state: MatchState, means: np.ndarray, motion: np.ndarray, fresh: np.ndarray, taught: int | None
    ) -> np.ndarray:
        """The confidence of each slot's best match, as (ticks, slots). `fresh` lists the ticks that start a stream.

        With `taught`, the ticks are recorded as lessons of that slot, and nothing is matched.
        """
        means = means[:, :AXES]
        postures = leaky_sums(means, means[0] if state.postures is None else state.postures, fresh)
        points = np.clip((32 * means - 3 * postures >> 10) + 128, 0, 255)
        moves, pause = motion >= self.settings.moving, self.settings.pause
        ticks = np.arange(len(means))
        lively_until = np.where(moves, ticks + pause, np.where(np.isin(ticks, fresh), ticks, state.lively - 1))
        known = np.maximum.accumulate(np.where(moves | np.isin(ticks, fresh), ticks, 0))
        lively = lively_until[known] > ticks
        state.postures, state.lively = postures[-1], max(int(lively_until[known[-1]] - ticks[-1]), 0)

        matches = np.zeros((len(means), self.slots), np.int64)
        if taught is None:
            state.taught = None
            anew = np.concatenate([[False], ~lively[:-1]]) | np.isin(ticks, fresh)
            step, active = max(_CHUNK_VALUES // state.budgets.shape[1], 1), np.flatnonzero(lively)
            for start in range(0, len(active), step):
                chunk = active[start : start + step]
                matches[chunk] = self._warp(state.budgets, points[chunk], anew[chunk])
        else:
            self._draft(state, points, moves, lively, taught)
        if taught is not None or not lively[-1]:
            state.budgets[:] = 0
        return matches

    def _draft(self, state: MatchState, points: np.ndarray, moves: np.ndarray, lively: np.ndarray, slot: int) -> None:
        latest = None
        for point, moving, in_motion in zip(points.tolist(), moves.tolist(), lively.tolist(), strict=True):
            if not in_motion or state.taught != slot:
                self._store(slot, latest)
                state.taught, state.draft, state.stored, latest = slot if moving else None, [], False, None
            if state.taught is None or len(state.draft) >= MOST_POINTS:
                continue
            state.draft.append(point)
            if moving and len(state.draft) >= FEWEST_POINTS:
                if not state.stored:
                    self.bytes[slot, 1:] = self.bytes[slot, :-1].copy()
                state.stored, latest = True, state.draft.copy()
        self._store(slot, latest)

    def _store(self, slot: int, draft: list[list[int]] | None) -> None:
        if draft:
            points = np.array(draft)
            spread = int(np.abs(points - points.sum(axis=0) // len(points)).sum())
            straightness = (np.ptp(points, axis=0).sum() << 7) // (np.abs(np.diff(points, axis=0)).sum() + 1)
            budget = spread - (spread * straightness >> 8)
            header = len(points), (5 * spread >> 4) // len(points), budget & 255, budget >> 8
            self.bytes[slot, 0] = np.pad([*header, *points.flat], (0, AXES * MOST_POINTS - points.size))

    def _warp(self, budgets: np.ndarray, points: np.ndarray, anew: np.ndarray) -> np.ndarray:
        """The confidence of each slot's best match, as (ticks, slots). Updates `budgets` in place.

        `anew` marks the ticks on which every match under way is abandoned. All ticks are done at once: the budget at a
        point is the best that any match arrived there with, less what that match has since paid to linger.
        """
        lessons = self.bytes.reshape(-1, LESSON_SIZE).astype(np.int64)
        lengths, granted = np.minimum(lessons[:, 0], MOST_POINTS), lessons[:, 2] + 256 * lessons[:, 3]
        least = granted.reshape(self.slots, -1).max(axis=1).repeat(self.settings.kept) >> FIDGET_SHIFT
        used, earlier = (lengths > 0) & (granted >= least.clip(1)), budgets.copy()
        budgets *= not anew.any()
        closeness = np.zeros((len(lessons), len(points)), np.int64)
        paths = lessons[used, LESSON_HEADER:].reshape(-1, MOST_POINTS, AXES)
        rows, lengths, granted = np.flatnonzero(used), lengths[used], granted[used, None]
        penalties = lessons[used, 1:2]
        two_back, one_back = np.zeros_like(penalties), granted - ENTRY_PENALTIES * penalties
        lost, goes_on = penalties + anew * _ANY_BUDGET, ~anew
        for place in range(lengths.max(initial=0)):
            distances = sum(np.abs(points[:, axis] - paths[:, place, axis, None]) for axis in range(AXES))
            arriving = np.maximum(one_back, two_back - distances - penalties) - distances
            paid, before = np.cumsum(distances + lost, axis=1), earlier[place, rows, None]
            here = (np.maximum(np.maximum.accumulate(arriving + paid, axis=1), before) - paid).clip(0)
            two_back, one_back = one_back, np.hstack([before, here[:, :-1]]) * goes_on
            budgets[place, rows] = np.where(place < lengths, here[:, -1], budgets[place, rows])
            ending = lengths == place + 1
            closeness[rows[ending]] = np.minimum((here[ending] << 8) // granted[ending], 255)
        best = closeness.reshape(self.slots, self.settings.kept, -1).max(axis=1)
        doublings = (int(np.count_nonzero(self.bytes[:, 0, 0])) >> 1).bit_length()
        return (best - self.settings.floor - doublings * self.settings.crowding).clip(0).T
