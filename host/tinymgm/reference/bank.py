"""Scoring with a bank: from samples to each tick's evidence, and from summed evidence to scores.

If the bank is taught paths, each row of evidence ends with an extra column for each slot: the confidence of the best
match to that slot's lessons.
"""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.cell_learning import TaughtCells
from tinymgm.reference.embed import Ticks
from tinymgm.reference.path_learning import TaughtPaths
from tinymgm.reference.scorer import ScorerReference
from tinymgm.reference.statistics import statistics_evidence
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import PAST_TICKS, REST_TICKS, SCORE_SHIFT, Bank
from tinymgm_codegen.model.decider import FIRST_COLUMN, MOTION, TICKS


def _basis(model: Model) -> tuple | None:
    """All that a bank's counts depend on for their meaning, or None if the model has no such counts."""
    bank = model.scorer
    if not (isinstance(bank, Bank) and bank.learner):
        return None
    cells = (bank.rest, bank.streams, bank.views[: bank.cell_learning.views]) if bank.cell_learning else None
    return model.signal, bank.tick, cells


def _reach(bank: Bank) -> int:
    """How many earlier ticks a tick's evidence can depend on."""
    scored = max(lag + max(bank.streams[stream].change_ticks, 1) for view in bank.views for stream, lag in view)
    ticks = (scored + 1) * REST_TICKS + bank.rest.after + 1 if bank.rest.motion else scored
    return max(ticks, 3 * (bank.hop or 0)) + (PAST_TICKS + 1) * bank.has_invariants


class BankReference(ScorerReference):
    # Of the ticks in the latest evidence: whether each was scored, and not at rest; and each channel's means.
    awake: np.ndarray
    means: np.ndarray
    taught: TaughtCells | TaughtPaths | None = None

    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Bank)
        self.bank = bank = model.scorer
        self.tables = bank.tables.astype(np.uint16)
        self.reach = _reach(bank) * bank.tick
        super().__init__(model)

    def reset(self) -> None:
        super().reset()
        if isinstance(self.taught, TaughtPaths):
            self._matching = self.taught.new_state()
        self.elapsed = 0  # how many ticks of the stream came before the samples in `recent`

    def evidence_of(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        return self._evidence(self._ticks(recordings, 0), 0, None)

    def score(self, samples: np.ndarray, taught: int | None = None) -> np.ndarray:
        skip, joined = len(self.recent) >> self.bank.tick_shift, np.concatenate([self.recent, samples])
        ticks = self._ticks([joined], self.elapsed)
        self.recent = joined[-self.reach :].copy()
        self.elapsed += len(joined) - len(self.recent) >> self.bank.tick_shift
        return self._evidence(ticks, skip, taught)

    def _ticks(self, recordings: Sequence[np.ndarray], elapsed: int) -> Ticks:
        bank, moving = self.bank, self.model.signal.motion_channels
        lengths = np.array([len(recording) for recording in recordings]) >> bank.tick_shift
        return Ticks(np.concatenate(recordings), lengths, bank.tick_shift, moving, bank.rest, elapsed)

    def _evidence(self, ticks: Ticks, skip: int, taught: int | None) -> np.ndarray:
        """The evidence of every tick but the first `skip`, which were scored before."""
        bank = self.bank
        cells = np.array([ticks.cells(bank.streams, view)[skip:] for view in bank.views])
        sums = np.zeros((cells.shape[1], self.tables.shape[2]), np.uint16)
        for table, visited in zip(self.tables, cells, strict=True):
            sums += table.take(visited, axis=0)
        columns = self.taught.evidence(sums, cells, taught) if isinstance(self.taught, TaughtCells) else sums
        evidence = np.column_stack([np.ones(len(sums), np.int64), ticks.motion[skip:], columns, ticks.jitter[skip:]])
        self.awake, self.means = ticks.scored[skip:], ticks.means[:, skip:]
        if bank.statistics:
            ends, added, corrections = statistics_evidence(ticks, bank.statistics, bank.slots + bank.other_modes)
            new = ends >= skip
            evidence[ends[new] - skip, FIRST_COLUMN:-1] += added[new]
            self._corrections = corrections[new]
        if isinstance(self.taught, TaughtPaths):
            fresh = ticks.starts[:0] if skip else ticks.starts
            matches = self.taught.match(self._matching, self.means.T, ticks.motion[skip:], fresh, taught)
            spare = np.zeros_like(matches[:, bank.classes :])
            return np.hstack([evidence[:, :-1], spare, evidence[:, -1:], matches])
        return evidence

    def correct_windows(self, evidence: np.ndarray) -> None:
        if self.bank.statistics:
            evidence[:, FIRST_COLUMN:-1] += self._corrections

    def readout(self, evidence: np.ndarray) -> np.ndarray:
        """Each slot's score, and then the background's, which is made to win if the span is noise.

        A span is noise if it has too much jitter for its motion, as white noise does. A class that was taught in a
        spare slot may be that jittery too, so a span in which such a class scores best is never noise.
        """
        bank, ticks = self.bank, evidence[:, TICKS]
        sums = evidence[:, FIRST_COLUMN:-1] << SCORE_SHIFT
        scores = np.delete(sums, bank.classes, axis=1)
        if bank.other_modes:
            scores = scores.max(axis=1, keepdims=True)
        jittery = evidence[:, -1] - evidence[:, MOTION] > bank.most_jitter * ticks
        noise = jittery & (scores.argmax(axis=1) < bank.classes)
        return np.column_stack([scores, np.where(noise, 2 * bank.tick_bound * ticks, sums[:, bank.classes])])

    def counts(self) -> bytes:
        return self.taught.bytes.tobytes() if self.taught else b""

    def restore(self, counts: bytes) -> None:
        if self.bank.cell_learning:
            self.taught = TaughtCells(self.bank, counts)
        elif self.bank.path_learning:
            self.taught = TaughtPaths(self.bank.path_learning, counts)

    def forget(self, slot: int) -> None:
        assert self.taught
        self.taught.bytes[slot] = 0

    def merge(self, other: Model, slots: Sequence[int]) -> Model:
        # Only paths carry over, so a gesture that the other model alone was trained on would never be spotted.
        lacks_gesture = self.bank.path_learning and not set(other.labels) <= set(self.model.labels)
        if lacks_gesture or _basis(other) != _basis(self.model):
            raise InputError(
                "the models were trained differently; merge only models that were taught from one trained model"
            )
        assert self.taught
        for slot, counts in zip(slots, np.frombuffer(other.counts, np.uint8).reshape(other.slots, -1), strict=False):
            self.taught.merge(slot, counts)
        return self.model.with_taught(self.model.taught_labels, self.counts())
