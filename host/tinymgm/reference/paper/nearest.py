"""Scoring by nearest-transition matching: cutting samples into transitions, and finding the nearest learned ones.

A state is a few smoothed samples taken together as one point. A transition is the move from one state to a later one.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from tinymgm.reference.paper.merge import check_mergeable
from tinymgm.reference.paper.scorer import motion_between
from tinymgm.reference.scorer import BLOCK_VALUES, ScorerReference
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import FIRST_COLUMN, MOTION, TICKS
from tinymgm_codegen.model.paper.nearest import DISTANCE_UNIT, FARTHEST, Nearest

SMOOTHING = 0.5
LARGEST_EXPONENT = 20  # caps the exponent of the penalty for unlike lengths, as a match that bad scores 0 anyway


class Embedder:
    """Subtracts a stream's first sample from all its samples, smooths them, and cuts them into transitions."""

    def __init__(self, nearest: Nearest, channels: int) -> None:
        self._nearest, self._elapsed = nearest, 0
        self._first, self._memory = np.zeros((2, 1, channels))
        self._recent = np.zeros((0, channels), np.int16)

    def __call__(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the samples that end a transition, and for each a row with the transition's two states."""
        restart = self._nearest.restart
        cuts = range(restart - self._elapsed, len(samples), restart) if restart else range(0)
        rows, found = zip(*map(self._embed, np.split(samples, cuts)), strict=True)
        return np.concatenate([r + start for r, start in zip(rows, [0, *cuts], strict=True)]), np.concatenate(found)

    def _embed(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from scipy.signal import lfilter  # slow to import, and other models do without

        nearest = self._nearest
        if not self._elapsed:
            self._first, self._memory, self._recent = samples[:1].astype(float), self._memory * 0, self._recent[:0]
        smooth, self._memory = lfilter([SMOOTHING], [1, SMOOTHING - 1], samples - self._first, axis=0, zi=self._memory)
        joined = np.concatenate([self._recent, to_int16(smooth)])
        wait = nearest.reach - self._elapsed
        rows = np.arange(wait if wait > 0 else wait % nearest.stride, len(samples), nearest.stride)
        lags = [step + k * nearest.delay for step in (0, nearest.slide) for k in range(nearest.dimension)]
        found = joined[rows[:, None] + len(self._recent) - nearest.reach + lags]
        self._recent, self._elapsed = joined[-nearest.reach :].copy(), self._elapsed + len(samples)
        if self._elapsed == nearest.restart:
            self._elapsed = 0
        return rows, found.reshape(len(rows), len(lags) * samples.shape[1])


class Shapes:
    """What the distance needs of each transition: its vector, its length and its midpoint.

    Midpoints are doubled to keep them whole, so that sums of their products are exact in any order.
    """

    def __init__(self, transitions: np.ndarray) -> None:
        left, entered = np.split(transitions.astype(float), 2, axis=1)
        self.vectors, self.twice_middles = entered - left, entered + left
        self.lengths = np.sqrt(np.maximum((self.vectors**2).sum(axis=1), 1))
        self.squares = (self.twice_middles**2).sum(axis=1)


def least_distances(tested: Shapes, learned: Shapes, alpha: float, beta: float) -> np.ndarray:
    """Each tested transition's distance to the nearest learned one.

    It adds up how far apart their midpoints are, and penalties for unlike lengths (weighted by `alpha`) and directions
    (by `beta`). The published distance is greater by alpha + beta, which is left out so that a perfect match gives 0.
    """
    # `squares` becomes the squared distance between each tested and each learned doubled midpoint.
    squares = tested.twice_middles @ (-2 * learned.twice_middles.T)
    squares += learned.squares
    squares += tested.squares[:, None]
    products = tested.vectors @ learned.vectors.T

    def distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        lengths, others = tested.lengths[rows], learned.lengths[columns]
        angles = np.arccos((products[rows, columns] / lengths / others).clip(-1, 1))
        stretch = np.minimum((others / lengths - 1) ** 2, LARGEST_EXPONENT)
        return np.sqrt(squares[rows, columns]) / (2 * lengths) + alpha * np.expm1(stretch) + beta * np.expm1(angles)

    # Start with the learned transition whose midpoint is nearest. Most others lose to it on their midpoints alone, so
    # only the rest need their whole distance worked out.
    least = distances(np.arange(len(squares)), squares.argmin(axis=1))
    rows, columns = np.divmod(np.flatnonzero(squares < (2 * least * tested.lengths)[:, None] ** 2), squares.shape[1])
    np.minimum.at(least, rows, distances(rows, columns))
    return least


@lru_cache(maxsize=2)
def _trained_shapes(nearest: Nearest) -> list[Shapes]:
    return [Shapes(nearest.trained[nearest.trained[:, 0] == slot, 1:]) for slot in range(nearest.slots)]


class NearestReference(ScorerReference):
    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Nearest)
        self.nearest = model.scorer
        super().__init__(model)
        self.block = min(self.block, 4 * BLOCK_VALUES // max(self.nearest.slots, self.nearest.trained.shape[1]))

    def reset(self) -> None:
        super().reset()
        self._embed = Embedder(self.nearest, len(self.model.signal.channels))

    def restore(self, counts: bytes) -> None:
        self._taught = _taught_rows(self.nearest, counts)

    def counts(self) -> bytes:
        size = len(self.model.counts) // self.nearest.slots
        rows = (np.insert(taught, 0, 1, axis=1).astype("<i2") for taught in self._taught)
        return b"".join(each.tobytes().ljust(size, b"\0") for each in rows)

    def forget(self, slot: int) -> None:
        self._taught[slot] = self._taught[slot][:0]

    def count(self, samples: np.ndarray, taught: int) -> None:
        self.recent = samples[-1:].copy()
        self._keep(self._embed(samples)[1], taught)

    def score(self, samples: np.ndarray, taught: int | None = None) -> np.ndarray:
        evidence = np.zeros((len(samples), FIRST_COLUMN + self.nearest.columns), np.int64)
        motion = motion_between([np.concatenate([self.recent, samples])], self.model.signal.motion_channels)
        evidence[:, TICKS], evidence[:, MOTION] = 1, motion[len(self.recent) :]
        self.recent = samples[-1:].copy()
        rows, transitions = self._embed(samples)
        evidence[rows, -1] = FARTHEST
        for slot, trained in enumerate(_trained_shapes(self.nearest)):
            column, known = evidence[:, FIRST_COLUMN + slot], self._taught[slot]
            column[rows] = self._nearness(transitions, trained)
            if slot == taught:
                lessons = np.zeros(len(rows), np.int64)
                for number, transition in enumerate(transitions[:, None]):
                    lessons[number] = self._nearness(transition, Shapes(self._taught[slot]))[0]
                    self._keep(transition, slot)
            else:
                lessons = self._nearness(transitions, Shapes(known))
            column[rows] = np.maximum(column[rows], lessons)
            # A slot with any transitions gains 1 on each tick, so that an empty slot cannot win a tie.
            if len(trained.lengths) or len(known):
                column += 1
            elif slot == taught and len(rows):
                column[rows[0] + 1 :] += 1
        return evidence

    def readout(self, evidence: np.ndarray) -> np.ndarray:
        return evidence[:, FIRST_COLUMN:]

    def merge(self, other: Model, slots: Sequence[int]) -> Model:
        ours, theirs = self.nearest, other.scorer
        check_mergeable(self.model, other)
        assert isinstance(theirs, Nearest)
        stretch = np.tile(np.divide(self.model.signal.scales, other.signal.scales), 2 * ours.dimension)
        parts = [ours.trained]
        for slot, rows in enumerate(self._taught[: len(self.model.all_labels)]):
            parts.append(np.insert(rows, 0, slot, axis=1))
        for index, (slot, rows) in enumerate(zip(slots, _taught_rows(theirs, other.counts), strict=False)):
            both = np.concatenate([theirs.trained[theirs.trained[:, 0] == index, 1:], rows])
            parts.append(np.insert(to_int16(both * stretch), 0, slot, axis=1))
        scorer, empty = replace(ours, trained=np.concatenate(parts)), bytes(ours.counts_size)
        return replace(self.model, labels=self.model.all_labels, scorer=scorer, taught_labels=(), counts=empty)

    def _keep(self, transitions: np.ndarray, slot: int) -> None:
        self._taught[slot] = np.concatenate([self._taught[slot], transitions])[-self.nearest.capacity :]

    def _nearness(self, transitions: np.ndarray, learned: Shapes) -> np.ndarray:
        nearness = np.zeros(len(transitions), np.int64)
        if len(learned.lengths):
            step = BLOCK_VALUES // 8 // len(learned.lengths) + 1
            for start in range(0, len(transitions), step):
                tested = Shapes(transitions[start : start + step])
                least = least_distances(tested, learned, self.nearest.alpha, self.nearest.beta)
                nearness[start : start + step] = np.maximum(FARTHEST - np.rint(least * DISTANCE_UNIT), 0)
        return nearness


def _taught_rows(nearest: Nearest, counts: bytes) -> list[np.ndarray]:
    slots = np.frombuffer(counts, "<i2").reshape(nearest.slots, nearest.capacity, -1)
    return [rows[rows[:, 0] != 0, 1:] for rows in slots]
