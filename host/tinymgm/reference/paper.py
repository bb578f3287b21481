"""The paper's score step, and its learning."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tinymgm.reference.paper_embed import completing, transitions
from tinymgm.reference.paper_merge import merged
from tinymgm.reference.paper_neighbours import Neighbourhoods, earlier_neighbours
from tinymgm.reference.paper_taught import Taught, table_of
from tinymgm.reference.scorer import BLOCK_VALUES, ScorerReference, motion_of
from tinymgm_codegen.decider import FIRST_COLUMN, MOTION, TICKS
from tinymgm_codegen.model import Model
from tinymgm_codegen.logs import LOG_SHIFT, SHARE_SHIFT, log, share
from tinymgm_codegen.paper import GEOGRAPHIC_FLOOR, SUM_MAX, TRANSITION_FLOOR, Paper, weight
from tinymgm_codegen.transitions import CELLS, GROUP, PERIOD, SLOT, Table


class Trained:
    """The constant counts, ready to be asked."""

    def __init__(self, paper: Paper) -> None:
        table = Table.from_records(paper.trained)
        self.groups = [Neighbourhoods(part, paper.radius, paper.slots) for part in _by_group(table, paper)]
        self.normalisers = paper.normalisers()


class Lesson:
    """What one slot was taught, likewise. Its normalisers take in the trained counts."""

    def __init__(self, records: bytes, slot: int, paper: Paper, trained: Trained) -> None:
        self.groups, self.normalisers = [], trained.normalisers[:, slot].copy()
        for group, (keys, counts) in enumerate(_by_group(table_of(records, paper.grid.record_size), paper)):
            keys[:, SLOT] = 0
            self.groups.append(Neighbourhoods(Table(keys, counts), paper.radius, 1))
            cells, visits = self.groups[-1].cells
            before = trained.groups[group].visits(cells[:, CELLS:])[:, slot]
            self.normalisers[group] += (weight(before + visits) - weight(before)).sum()


@lru_cache(maxsize=2)
def _prepared(paper: Paper) -> tuple[Trained, dict[int, tuple[bytes, Lesson]]]:
    """With the latest lesson of each slot, these outlive a reference: predict and partial_fit make one per call."""
    return Trained(paper), {}


def _by_group(table: Table, paper: Paper) -> list[Table]:
    order = np.argsort(table.keys[:, GROUP], kind="stable")
    starts = np.searchsorted(table.keys[order, GROUP], np.arange(1, paper.grid.groups))
    return [table.where(rows) for rows in np.split(order, starts)]


class PaperReference(ScorerReference):
    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Paper)
        super().__init__(model)
        self.paper, self.grid = model.scorer, model.scorer.grid
        self.block = min(self.block, 4 * BLOCK_VALUES // max(self.paper.columns, self.grid.width))
        self.restore(model.counts)

    def reset(self) -> None:
        self._recent = np.zeros((0, len(self.model.signal.channels)), np.int16)

    def restore(self, counts: bytes) -> None:
        self._taught = Taught(self.paper, counts)
        self._waiting: list[np.ndarray] = []  # to be counted together, which is quicker
        self._waiting_slot = self._waiting_samples = 0

    def counts(self) -> bytes:
        self._count_waiting()
        return self._taught.counts()

    def forget(self, slot: int) -> None:
        self._count_waiting()
        self._taught.forget(slot)

    def merge(self, other: Model, slots: Sequence[int]) -> Model:
        return merged(self.model.with_taught(self.model.taught_labels, self.counts()), other, slots)

    def count(self, samples: np.ndarray, taught: int) -> None:
        if taught != self._waiting_slot or self._waiting_samples >= self.block:
            self._count_waiting()
        self._waiting.append(self._continued(samples))
        self._waiting_slot, self._waiting_samples = taught, self._waiting_samples + len(self._waiting[-1])

    def score(self, samples: np.ndarray, taught: int | None = None) -> np.ndarray:
        return self._evidence([self._continued(samples)], taught)[-len(samples) :]

    def totals(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Short recordings go many at a time."""
        lengths = np.array([len(recording) for recording in recordings], np.int64)
        totals = np.zeros((len(recordings), FIRST_COLUMN + self.paper.columns), np.int64)
        long, short = np.flatnonzero(lengths > self.block), np.flatnonzero(lengths <= self.block)
        totals[long] = super().totals([recordings[i] for i in long])
        batches = np.cumsum(lengths[short]) // self.block
        for batch in np.unique(batches):
            rows = short[batches == batch]
            starts = np.cumsum(lengths[rows]) - lengths[rows]
            totals[rows] = np.add.reduceat(self._evidence([recordings[i] for i in rows]), starts)
        return totals

    def readout(self, evidence: np.ndarray) -> np.ndarray:
        """The background's score is that of a class which has never seen anything like it."""
        columns = evidence[:, FIRST_COLUMN:].reshape(len(evidence), 1 + self.grid.groups, self.paper.slots)
        sums = columns[:, 1:]
        geographic = (log(sums) + GEOGRAPHIC_FLOOR - (SHARE_SHIFT << LOG_SHIFT)) * (sums > 0)
        return np.column_stack([columns[:, 0] + geographic.sum(axis=1), np.zeros(len(evidence), np.int64)])

    def _continued(self, samples: np.ndarray) -> np.ndarray:
        """The samples, after as much of the stream as their first transition needs."""
        joined = np.concatenate([self._recent, samples])
        self._recent = joined[-self.grid.reach :].copy()
        return joined

    def _count_waiting(self) -> None:
        if self._waiting:
            self._taught.add(self._waiting_slot, transitions(self.grid, self._waiting, self._waiting_slot))
            self._waiting, self._waiting_samples = [], 0

    def _evidence(self, recordings: Sequence[np.ndarray], taught: int | None = None) -> np.ndarray:
        self._count_waiting()
        complete = completing(self.grid, recordings)
        evidence = np.zeros((len(complete), FIRST_COLUMN + self.paper.columns), np.int64)
        evidence[:, TICKS] = 1
        evidence[:, MOTION] = motion_between(recordings, self.model.signal.motion_channels)
        columns = evidence[:, FIRST_COLUMN:].reshape(len(evidence), 1 + self.grid.groups, self.paper.slots)
        # A point for having counts at all keeps an empty slot from winning a tie.
        columns[~complete, 0] = np.count_nonzero(self._lessons()[1], axis=0)

        keys, rows = transitions(self.grid, recordings, taught or 0), np.flatnonzero(complete)
        ends = [] if taught is None else range(PERIOD - self._taught.clock, len(keys), PERIOD)
        for piece, piece_rows in zip(np.split(keys, ends), np.split(rows, ends), strict=True):
            if len(piece):
                columns[piece_rows] = self._columns(piece, taught)
        return evidence

    def _lessons(self) -> tuple[dict[int, Lesson], np.ndarray]:
        """Those of the slots that were taught, and the normalisers of all."""
        trained, latest = _prepared(self.paper)
        lessons, normalisers = {}, trained.normalisers.copy()
        for slot, records in enumerate(self._taught.records):
            if records:
                known = latest.get(slot)
                if known is None or known[0] != records:
                    known = latest[slot] = records, Lesson(records, slot, self.paper, trained)
                lessons[slot], normalisers[:, slot] = known[1], known[1].normalisers
        return lessons, normalisers

    def _columns(self, keys: np.ndarray, taught: int | None) -> np.ndarray:
        """With `taught`, the keys lie within one period, so that no count is halved between them."""
        (trained, _), (lessons, all_normalisers) = _prepared(self.paper), self._lessons()
        counted = None if taught is None else self._taught.add(taught, keys)
        columns = np.zeros((1 + self.grid.groups, len(keys), self.paper.slots), np.int64)
        for group, normalisers in enumerate(all_normalisers):
            moves = keys[:, group, CELLS:]
            sums = trained.groups[group](moves)
            for slot, lesson in lessons.items():
                sums[:, :, slot] += lesson.groups[group](moves)[:, :, 0]
            if counted is not None:
                sums[:, :, taught] += earlier_neighbours(moves, counted[:, group], self.paper.radius)
                gains = (weight(sums[0, :, taught] + 1) - weight(sums[0, :, taught])) * counted[:, group]
                normalisers = np.tile(normalisers, (len(keys), 1))
                normalisers[:, taught] += gains.cumsum() - gains
            visits, leaving, matching = np.minimum(sums, SUM_MAX)
            columns[0] += np.maximum(log(matching) - log(leaving) + TRANSITION_FLOOR, 0) * (matching > 0)
            columns[0] += normalisers > 0
            columns[1 + group] = share(weight(visits), normalisers)
        return columns.transpose(1, 0, 2)


def motion_between(recordings: Sequence[np.ndarray], channels: int) -> np.ndarray:
    """The motion of each sample, with the recordings end to end. The first of each has none."""
    samples = np.concatenate(recordings)[:, :channels].T.astype(np.int32, order="C")
    motion = motion_of(np.diff(samples, prepend=0))
    motion[np.cumsum([0, *map(len, recordings[:-1])])] = 0
    return motion
