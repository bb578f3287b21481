"""A stage: passages of motion with their gestures marked, on which a spotting model is tried at every tick.

A spotting model's scores are leaky sums, which lose a fixed share of themselves on every tick so that old motion fades.
An example is a moment: one tick, with the ticks before it that its sums still hold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinymgm.reference.embed import Ticks, cell_of
from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.recipes import SpottingRecipe
from tinymgm_codegen.model.bank import CELLS, MAX_LAG
from tinymgm_codegen.model.decider import LEAK_SHIFT

KEPT = 1 - 1 / (1 << LEAK_SHIFT)  # the share of a sum that is left after a tick
SETTLING_TICKS = 16  # For this many ticks after a reset the sums are still settling, so no event there counts as false.
NEIGHBOURS = 8  # Of this many ticks in a row, only the one most like a gesture is worth learning from.
# A gesture's end is no further back than this many ticks, however long it is: the sums would have forgotten it.
LONGEST_END = 32
NO_MARKS = np.zeros((0, 3), np.int64)
NO_CLASS = -1


class Passage(NamedTuple):
    samples: np.ndarray
    fold: int
    marks: np.ndarray = NO_MARKS  # as in `MarkedStream`. A mark that is only partly there has NO_CLASS.
    # If the passage is part of a gesture, that gesture's class. The part may be a whole gesture of another class, as a
    # tap is of a double tap, so only events of this class are known to be false.
    part_of: int = NO_CLASS


class Stage:
    """Gesture i has the class classes[i], and its event is due between the ticks due[i] and stops[i]."""

    def __init__(self, ticks: Ticks, tick: int, passages: Sequence[Passage], recipe: SpottingRecipe, grace: int):
        """`ticks` are those of the passages, of `tick` samples each. An event may come `grace` ticks late."""
        self.ticks, self.grace = ticks, grace
        self.folds = np.repeat(np.array([each.fold for each in passages], np.int8), ticks.lengths)
        self._part_of = np.repeat(np.array([each.part_of for each in passages], np.int16), ticks.lengths)
        marks = np.concatenate([each.marks for each in passages])
        owners = np.repeat(np.arange(len(passages)), [len(each.marks) for each in passages])
        firsts, lasts = ticks.starts[owners], (ticks.starts + ticks.lengths - 1)[owners]
        starts, stops = marks[:, :2].T // tick + firsts
        starts, stops = np.clip([starts, np.maximum(stops, starts + recipe.briefest)], firsts, lasts)
        ends, whole = np.minimum(stops - starts, LONGEST_END), marks[:, 2] != NO_CLASS
        allowed = np.where(whole, stops - (ends * recipe.allowed).astype(np.int64), starts)
        changes = np.bincount(allowed, minlength=len(ticks) + 1)
        changes -= np.bincount(np.minimum(stops + grace, lasts) + 1, minlength=len(changes))
        # Whether an event on each tick would be false.
        self.idle = (np.cumsum(changes)[:-1] == 0) & (ticks.numbers >= SETTLING_TICKS) & ticks.scored
        self.classes, self.starts, self.stops = marks[whole, 2], starts[whole], stops[whole]
        self.due = self.stops - (ends[whole] * recipe.due).astype(np.int64)
        # The sums start afresh on a tick that is at rest or follows a reset.
        self._fresh = ~ticks.scored | (ticks.numbers == 0)

    def leads(self, embedding: Embedding, tables: np.ndarray) -> np.ndarray:
        """Each class's lead over the background on each tick, as (classes, ticks).

        Only scored ticks enter the history, so among those a lag is a plain shift, which is quick. It lets the first
        ticks of a passage see the one before, but they are settling anyway.
        """
        scored, used = np.flatnonzero(self.ticks.scored), {stream for view in embedding.views for stream, _ in view}
        padded = np.pad(scored, (MAX_LAG, 0))
        symbols = {stream: self.ticks.symbols(embedding.streams[stream]).take(padded) for stream in used}
        # NumPy gathers and adds rows most quickly if they are multiples of 16 bytes.
        rows = np.pad((tables[:-1] - tables[-1]).T, ((0, 0), (0, (1 - len(tables)) % 4))).astype(np.float32)
        sums = np.zeros((len(scored), rows.shape[1]), np.float32)
        for table, view in zip(rows.reshape(-1, CELLS, rows.shape[1]), embedding.views, strict=True):
            sums += table.take(cell_of(*(symbols[each][MAX_LAG - lag :][: len(scored)] for each, lag in view)), axis=0)
        return self._leaky_mean(sums.T[: len(tables) - 1].take(np.cumsum(self.ticks.scored) - 1, axis=1))

    def motion(self) -> np.ndarray:
        """The recent motion on each tick, as the board reads it: after the sum has leaked."""
        return KEPT * self._leaky_mean((self.ticks.motion * self.ticks.scored).astype(np.float32))

    def _leaky_mean(self, values: np.ndarray) -> np.ndarray:
        """The leaky sum along the last axis, scaled to be a mean. Each step doubles how far back it reaches."""
        kept = np.where(self._fresh, np.float32(0), np.float32(KEPT))
        means = values * (1 - kept)
        for step in (1, 2, 4, 8, 16, 32):
            means[..., step:] += kept[step:] * means[..., :-step]
            kept[step:] *= kept[:-step]
        return means

    def examples(self, moments: np.ndarray, classes: np.ndarray, each: int, rng: np.random.Generator) -> Examples:
        """The moments, as `each` ticks apiece. A tick is drawn as often as it weighs in the leaky mean."""
        shares = (np.arange(each) + rng.random((len(moments), 1))) / each
        ages = (np.log1p(-shares) / np.log(KEPT)).astype(np.int64)
        oldest = np.maximum.accumulate(np.arange(len(self.ticks)) * self._fresh)[moments, None]
        counted = np.maximum(moments[:, None] - ages, oldest).ravel()
        return Examples(self.ticks, counted, np.full(len(moments), each), classes, self.folds[moments].astype(int))

    def best_moments(self, leads: np.ndarray) -> np.ndarray:
        """The tick near each gesture's end at which its class leads most. One high tick is enough for an event."""
        near = self.due[:, None] - 1 + np.arange((self.stops - self.due).max() + 3)
        near = np.clip(near, 0, np.minimum(self.stops[:, None] + 1, len(self.ticks) - 1))
        heights = np.where(self.ticks.scored[near], leads[self.classes[:, None], near], -np.inf)
        return near[np.arange(len(near)), heights.argmax(axis=1)]

    def idle_moments(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Ticks that should give no event. Those that move as much as a gesture are drawn most."""
        idle, motion = np.flatnonzero(self.idle & (self._part_of == NO_CLASS)), self.ticks.motion
        weights = np.minimum(motion[idle], np.median(motion[self.due])) + 5
        return rng.choice(idle, count, p=weights / weights.sum())

    def hard_moments(self, leads: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` of the ticks that should give no event but come nearest to giving one."""
        heights = np.where(self.idle, leads.max(axis=0), -np.inf)
        parts = np.flatnonzero(self._part_of != NO_CLASS)
        heights[parts[leads[:, parts].argmax(axis=0) != self._part_of[parts]]] = -np.inf
        runs = heights[: len(heights) // NEIGHBOURS * NEIGHBOURS].reshape(-1, NEIGHBOURS)
        peaks = runs.argmax(axis=1) + NEIGHBOURS * np.arange(len(runs))
        hardest = peaks[np.argsort(-heights[peaks], kind="stable")[: count * 3 // 2]]
        return rng.permutation(hardest[heights[hardest] > -np.inf])[:count]
