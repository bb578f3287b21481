"""The counts that a learnable bank is taught, and what they add to each tick's evidence."""

import numpy as np

from tinymgm.reference.scorer import earlier_equals
from tinymgm_codegen.model.bank import CELLS, Bank
from tinymgm_codegen.model.cell_learning import EVEN_ODDS, LOG_STEPS, LOGS, SLOT_HEADER

FULL_COUNT, FULL_TICKS = 255, 65_535
# How many ticks are counted at once. When a full count halves the slot's counts, the rest of the stretch is counted
# again. That can happen every 127 ticks, so a much longer stretch would waste work.
_STRETCH = 1024


class TaughtCells:
    def __init__(self, bank: Bank, counts: bytes) -> None:
        assert bank.cell_learning
        self.bank, self.learning = bank, bank.cell_learning
        self.bytes = np.frombuffer(counts, np.uint8).reshape(bank.slots, -1).copy()
        self.ticks = self.bytes[:, :2].view("<u2")[:, 0]
        self.counts = self.bytes[:, SLOT_HEADER:]

    def evidence(self, sums: np.ndarray, cells: np.ndarray, taught: int | None) -> np.ndarray:
        """Each tick's evidence, with what the counts add, in the columns of the classes, background and spare slots.

        `sums` is the evidence from the trained tables alone, as (ticks, classes + 1). `cells` is (views, ticks).
        """
        learning, classes = self.learning, self.bank.classes
        places = cells[: learning.views] + CELLS * np.arange(learning.views, dtype=np.uint16)[:, None]
        columns = np.pad(sums.astype(np.int64), ((0, 0), (0, learning.spare)))
        newcomer = np.maximum((columns[:, :classes].sum(axis=1) * self.bank.reciprocal >> 10) + learning.newcomer, 0)
        for slot in range(self.bank.slots):
            surprises = learning.surprises[min(slot, classes)].ravel()
            if slot == taught:
                counts, ticks = self.count(slot, places)
                gain = self._gains(counts, surprises[places], ticks).sum(axis=0)
            elif ticks := self.ticks[slot]:
                gain = self._gains(self.counts[slot], surprises, ticks)[places].sum(axis=0)
            else:
                gain = np.int64(0)
            if slot < classes:
                columns[:, slot] += np.where(ticks, gain, learning.untaught)
            else:
                columns[:, slot + 1] = np.where(ticks, gain + newcomer, 0)
        most = (columns[:, :classes] - sums[:, :classes]).max(axis=1)
        columns[:, classes] += np.minimum(most, learning.untaught)
        return columns

    def count(self, slot: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Teach `slot` the ticks in `places`, which is (views, ticks): the index of each visited cell among its counts.

        Returns, as they were just before each tick, the counts of those cells and how many ticks the slot was taught.
        """
        counts, ticks, done = np.empty(places.shape, np.int64), np.empty(places.shape[1], np.int64), 0
        while done < len(ticks):
            stretch = places[:, done : done + _STRETCH]
            before = self.counts[slot][stretch] + earlier_equals(stretch, np.ones(stretch.shape, bool))
            elapsed = int(self.ticks[slot]) + np.arange(stretch.shape[1])
            full = np.flatnonzero((before >= FULL_COUNT).any(axis=0) | (elapsed >= FULL_TICKS))
            free = full[0] if len(full) else len(elapsed)
            taken = min(free + 1, len(elapsed))
            counts[:, done : done + taken], ticks[done : done + taken] = before[:, :taken], elapsed[:taken]
            self._visit(slot, stretch[:, :free])
            if len(full):  # a count is full, so all the slot's counts are halved before this tick is added
                self.counts[slot] >>= 1
                self.ticks[slot] >>= 1
                self._visit(slot, stretch[:, free:taken])
            done += taken
        return counts, ticks

    def merge(self, slot: int, other: np.ndarray) -> None:
        """Add the bytes of another model's slot."""
        self._add(slot, other[SLOT_HEADER:], int.from_bytes(other[:2].tobytes(), "little"))

    def _add(self, slot: int, counts: np.ndarray, ticks: int) -> None:
        counts, ticks = self.counts[slot] + counts.astype(np.int64), int(self.ticks[slot]) + ticks
        halve = int(counts.max() > FULL_COUNT or ticks > FULL_TICKS)
        self.counts[slot], self.ticks[slot] = counts >> halve, ticks >> halve

    def _visit(self, slot: int, places: np.ndarray) -> None:
        self._add(slot, np.bincount(places.ravel(), minlength=self.counts.shape[1]), places.shape[1])

    def _gains(self, counts: np.ndarray, surprises: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        halvings = np.maximum(np.frexp(np.asarray(ticks, float))[1] - 8, 0)
        log_ticks = LOGS[ticks >> halvings] + LOG_STEPS * halvings
        odds = np.maximum(EVEN_ODDS + LOGS[counts] + surprises - log_ticks, 0)
        return np.where(counts, self.learning.gains[odds], 0).astype(np.int64)
