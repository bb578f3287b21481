"""What the reference asks of each kind of scorer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import FIRST_COLUMN, MOTION_CAP, motion_shift

BLOCK_VALUES = 2**19  # long input is scored in blocks of about this many numbers, which bounds memory


def motion_of(changes: np.ndarray, scale: int = 256) -> np.ndarray:
    """The motion of each tick. `changes` is (channels, ticks): how far each channel moved since the tick before.

    The changes' summed magnitude is multiplied by `scale` / 256. Given details and a scale, the result is the jitter.
    """
    scaled = np.abs(changes).sum(axis=0, dtype=np.int64) * scale >> 8
    return np.minimum(scaled >> motion_shift(len(changes)), MOTION_CAP)


def whole_ticks(samples: np.ndarray, tick: int) -> np.ndarray:
    """The samples, cut down to whole ticks of `tick` samples. Less than one tick is padded with its last sample."""
    if len(samples) < tick:
        return np.pad(samples, ((0, tick - len(samples)), (0, 0)), mode="edge")
    return samples[: len(samples) // tick * tick]


def earlier_equals(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each of `values`, how many equal ones come before it and are `counted`. Both arrays are read row by row."""
    order = np.argsort(values, axis=None, kind="stable")
    sizes, before = np.bincount(values.ravel()), np.append(0, counted.ravel()[order].cumsum())
    earlier = np.empty(values.size, np.int64)
    earlier[order] = before[:-1] - before[sizes.cumsum() - sizes].repeat(sizes)
    return earlier.reshape(values.shape)


class ScorerReference(ABC):
    """Turns one stream's samples into evidence and scores, and keeps the counts that the model was taught."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.block = max(BLOCK_VALUES // len(model.signal.channels) // model.scorer.tick, 1) * model.scorer.tick
        self.restore(model.counts)
        self.reset()

    def reset(self) -> None:
        """Forget the stream's history, but not the counts."""
        self.recent = np.zeros((0, len(self.model.signal.channels)), np.int16)  # samples that later ticks depend on

    @abstractmethod
    def score(self, samples: np.ndarray, taught: int | None = None) -> np.ndarray:
        """The evidence of each tick in `samples`, which must hold whole ticks, as one int64 row for each tick.

        A row has a 1 that counts the tick, then the motion, and then the scorer's own columns. With `taught`, each tick
        is scored first and then taught to that slot.
        """

    @abstractmethod
    def readout(self, evidence: np.ndarray) -> np.ndarray:
        """From rows of summed evidence to rows of scores: one per slot, then the background's."""

    def correct_windows(self, evidence: np.ndarray) -> None:  # noqa: B027
        """Correct in place the summed evidence of each window that ended in the latest call of `score`.

        Only a bank with statistics needs this, as they belong to whole windows and not to ticks.
        """

    def count(self, samples: np.ndarray, taught: int) -> None:
        """Teach the samples to the slot `taught`, as `score` does, for a caller that needs no evidence."""
        self.score(samples, taught)

    def counts(self) -> bytes:
        return b""

    def forget(self, slot: int) -> None:
        raise NotImplementedError

    def restore(self, counts: bytes) -> None:  # noqa: B027
        """Replace what was taught with `counts`. The stream's history stays."""

    def merge(self, other: Model, slots: Sequence[int]) -> Model:
        """This model with the counts of `other` added. Class i of `other` goes to slots[i].

        Raises InputError unless the two models are so alike that their counts mean the same.
        """
        raise NotImplementedError

    def evidence_of(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Each recording's evidence, scored from a reset, joined into one array. A subclass may score all at once."""
        parts = []
        for recording in recordings:
            self.reset()
            parts.append(self.score(recording))
        return np.concatenate(parts)

    def batches(self, recordings: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray, bool, np.ndarray]]:
        """Score each recording from a reset: short ones many at a time, and long ones a block at a time.

        Each batch has the indices of its recordings, the tick on which each begins in the batch, whether those are
        their first ticks, and the evidence.
        """
        trimmed = [whole_ticks(recording, self.model.scorer.tick) for recording in recordings]
        lengths = np.array([len(recording) for recording in trimmed], np.int64)
        short = np.flatnonzero(lengths <= self.block)
        numbers = np.cumsum(lengths[short]) // self.block
        for rows in (short[numbers == number] for number in np.unique(numbers)):
            starts = (np.cumsum(lengths[rows]) - lengths[rows]) // self.model.scorer.tick
            yield rows, starts, True, self.evidence_of([trimmed[row] for row in rows])
        for row in np.flatnonzero(lengths > self.block):
            self.reset()
            for start in range(0, lengths[row], self.block):
                yield np.array([row]), np.array([0]), not start, self.score(trimmed[row][start : start + self.block])

    def totals(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """The summed evidence of each recording."""
        totals = np.zeros((len(recordings), FIRST_COLUMN + self.model.scorer.columns), np.int64)
        for rows, starts, _, evidence in self.batches(recordings):
            totals[rows] += np.add.reduceat(evidence, starts)
        return totals
