"""Scoring and learning by the published method, whose equations are in docs/paper.md.

The recent changes of a group of channels are the coordinates of a cell in a grid. A transition is the move from one
sample's cell to the next's, and its key is the bytes that name it. A cell's weight is log(visits + 1), and a slot's
normaliser is the summed weight of all its cells in one group.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tinymgm.reference.paper.embed import completing, on_lattice, transitions
from tinymgm.reference.paper.merge import merged
from tinymgm.reference.paper.neighbours import Neighbourhoods, earlier_neighbours
from tinymgm.reference.paper.taught import TaughtTransitions, table_of
from tinymgm.reference.scorer import BLOCK_VALUES, ScorerReference, earlier_equals, motion_of
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import FIRST_COLUMN, MOTION, TICKS
from tinymgm_codegen.model.paper.logs import LOG_SHIFT, SHARE_SHIFT, log, share
from tinymgm_codegen.model.paper.scorer import GEOGRAPHIC_FLOOR, SUM_MAX, TRANSITION_FLOOR, Paper, weight
from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, PERIOD, Table, distinct, without_slots


class TaughtSlot(NamedTuple):
    """All the transitions that one slot was taught, indexed for scoring."""

    records: bytes
    sums: Neighbourhoods
    normalisers: np.ndarray  # one for each group of channels, from the taught and the trained counts together


class Prepared:
    """A model's transitions, indexed for scoring: the trained ones, and a cache of each slot's taught ones."""

    def __init__(self, paper: Paper) -> None:
        self.sums = Neighbourhoods(Table.from_records(paper.trained), paper.radius, paper.slots, paper.grid.groups)
        self.normalisers = paper.normalisers()
        self._paper = paper
        self._taught_slots: dict[int, TaughtSlot] = {}

    def taught_slot(self, slot: int, records: bytes) -> TaughtSlot:
        of_slot, grid = self._taught_slots.get(slot), self._paper.grid
        if of_slot is None or of_slot.records != records:
            keys, counts = table_of(records, grid.record_size)
            sums = Neighbourhoods(Table(without_slots(keys), counts), self._paper.radius, 1, grid.groups)
            cells, visits = sums.cells
            before = self.sums.visits(cells)[:, slot]
            gains = np.bincount(cells[:, GROUP], weight(before + visits) - weight(before), grid.groups)
            of_slot = self._taught_slots[slot] = TaughtSlot(
                records, sums, self.normalisers[:, slot] + gains.astype(np.int64)
            )
        return of_slot


# The indexes are cached, because predict and partial_fit make a new PaperReference for each call.
_prepared = lru_cache(maxsize=2)(Prepared)


class PaperReference(ScorerReference):
    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Paper)
        self.paper, self.grid = model.scorer, model.scorer.grid
        super().__init__(model)
        self.block = min(self.block, 2 * BLOCK_VALUES // max(self.paper.columns, self.grid.width))

    def restore(self, counts: bytes) -> None:
        self._taught = TaughtTransitions(self.paper, counts)
        self._waiting: list[np.ndarray] = []  # taught samples, kept so as to count many at once, which is quicker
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
        return self.evidence_of([self._continued(samples)], taught)[-len(samples) :]

    def readout(self, evidence: np.ndarray) -> np.ndarray:
        """Each slot's score, and then the background's, which is 0, like that of an empty slot."""
        columns = evidence[:, FIRST_COLUMN:].reshape(len(evidence), 1 + self.grid.groups, self.paper.slots)
        sums = columns[:, 1:]
        geographic = (log(sums) + GEOGRAPHIC_FLOOR - (SHARE_SHIFT << LOG_SHIFT)) * (sums > 0)
        return np.column_stack([columns[:, 0] + geographic.sum(axis=1), np.zeros(len(evidence), np.int64)])

    def _continued(self, samples: np.ndarray) -> np.ndarray:
        """`samples`, with the earlier samples of the stream that their first transition needs put in front."""
        joined = np.concatenate([self.recent, samples])
        self.recent = joined[-self.grid.reach :].copy()
        return joined

    def _as_counted(self, keys: np.ndarray) -> np.ndarray:
        return on_lattice(keys, self.paper.radius) if self.paper.pools else keys

    def _count_waiting(self) -> None:
        if self._waiting:
            keys = transitions(self.grid, self._waiting, self._waiting_slot)
            self._taught.add(self._waiting_slot, self._as_counted(keys))
            self._waiting, self._waiting_samples = [], 0

    def evidence_of(self, recordings: Sequence[np.ndarray], taught: int | None = None) -> np.ndarray:
        self._count_waiting()
        complete = completing(self.grid, recordings)
        evidence = np.zeros((len(complete), FIRST_COLUMN + self.paper.columns), np.int64)
        evidence[:, TICKS] = 1
        evidence[:, MOTION] = motion_between(recordings, self.model.signal.motion_channels)
        columns = evidence[:, FIRST_COLUMN:].reshape(len(evidence), 1 + self.grid.groups, self.paper.slots)
        # A slot gains 1 a tick for each group in which it has counts, so that an empty slot cannot win a tie.
        columns[~complete, 0] = np.count_nonzero(self._taught_slots()[1], axis=0)

        keys, rows = transitions(self.grid, recordings, taught or 0), np.flatnonzero(complete)
        ends = [] if taught is None else range(PERIOD - self._taught.clock, len(keys), PERIOD)
        for piece, piece_rows in zip(np.split(keys, ends), np.split(rows, ends), strict=True):
            if len(piece):
                columns[piece_rows] = self._columns(piece, taught)
        return evidence

    def _taught_slots(self) -> tuple[dict[int, TaughtSlot], np.ndarray]:
        """The `TaughtSlot` of each slot that was taught, and every slot's normalisers as (groups, slots)."""
        prepared = _prepared(self.paper)
        taught_slots = {
            slot: prepared.taught_slot(slot, records) for slot, records in enumerate(self._taught.records) if records
        }
        normalisers = prepared.normalisers.copy()
        for slot, of_slot in taught_slots.items():
            normalisers[:, slot] = of_slot.normalisers
        return taught_slots, normalisers

    def _columns(self, keys: np.ndarray, taught: int | None) -> np.ndarray:
        """What each transition in `keys` adds to the columns. With `taught`, each is then counted for that slot.

        Counts may be halved after every PERIOD taught ticks, so taught keys must not run past such a point.
        """
        taught_slots, normalisers = self._taught_slots()
        trained, listed = _prepared(self.paper).sums, keys.reshape(-1, keys.shape[2])
        sums = trained(listed)
        for slot, of_slot in taught_slots.items():
            sums[:, :, slot] += of_slot.sums(listed)[:, :, 0]
        sums = sums.reshape(3, len(keys), *normalisers.shape)
        if taught is not None:
            added = self._as_counted(keys)
            listed, counted = added.reshape(listed.shape), self._taught.add(taught, added)
            known = trained.visits(listed)[:, taught]
            if taught in taught_slots:
                known += taught_slots[taught].sums.visits(listed)[:, 0]
            sums[..., taught] += earlier_neighbours(keys, added, counted, self.paper.radius)
            cells = distinct(listed[:, : CELLS + self.grid.width])[1]
            known = (known + earlier_equals(cells, counted)).reshape(counted.shape)
            gains = (weight(known + 1) - weight(known)) * counted
            normalisers = np.tile(normalisers, (len(keys), 1, 1))
            normalisers[..., taught] += gains.cumsum(axis=0) - gains
        visits, leaving, matching = np.minimum(sums, SUM_MAX, out=sums)
        likely = np.maximum(log(matching) - log(leaving) + TRANSITION_FLOOR, 0) * (matching > 0) + (normalisers > 0)
        return np.concatenate([likely.sum(axis=1, keepdims=True), share(weight(visits), normalisers)], axis=1)


def motion_between(recordings: Sequence[np.ndarray], channels: int) -> np.ndarray:
    """The motion of each sample, with the recordings end to end. The first of each has none."""
    samples = np.concatenate(recordings)[:, :channels].T.astype(np.int32, order="C")
    motion = motion_of(np.diff(samples, prepend=0))
    motion[np.cumsum([0, *map(len, recordings[:-1])])] = 0
    return motion
