"""The board's leaky sums, which lose a fixed share on every tick, in floats and for millions of ticks at once."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter
from scipy.sparse import csr_array

from tinymgm.reference.embed import Ticks
from tinymgm_codegen.model.bank import CELLS, SymbolStream, View
from tinymgm_codegen.model.decider import LEAK_SHIFT

KEPT = 1 - 1 / (1 << LEAK_SHIFT)  # the share of a sum that is left after a tick
_AGES = np.arange(3 << LEAK_SHIFT)
_LEFT = (KEPT ** np.arange(100)).astype(np.float32)  # the share that is left after 0, 1, 2, ... ticks
_WEIGHTS = (KEPT**_AGES / (KEPT**_AGES).sum()).astype(np.float32)


def last_settled(ticks: Ticks) -> np.ndarray:
    """For each tick, the latest one that was at rest or began its stream. Nothing older is left in the sums."""
    return np.maximum.accumulate(np.arange(len(ticks)) * (~ticks.scored | (ticks.numbers == 0)))


def leaky_mean(values: np.ndarray, settled: np.ndarray) -> np.ndarray:
    """The leaky sum of `values` along their last axis, scaled to be a mean. `settled` comes from `last_settled`."""
    values = values.astype(np.float32, order="C")
    means = lfilter(np.array([1 - KEPT], "f4"), np.array([1, -KEPT], "f4"), values)
    values -= means
    means += values.take(settled, axis=-1) * _LEFT.take(np.arange(len(settled)) - settled, mode="clip")
    return means


def ages_by_weight(moments: int, each: int, rng: np.random.Generator) -> np.ndarray:
    """(moments, each): how many ticks ago, drawn so that a plain mean over a row stands for the leaky mean."""
    shares = (np.arange(each) + rng.random((moments, 1))) / each
    return np.minimum(np.searchsorted(np.cumsum(_WEIGHTS), shares), _AGES[-1])


class Visited:
    """The cell that each tick visits in each view, numbered through all the views."""

    def __init__(self, ticks: Ticks, streams: Sequence[SymbolStream], views: Sequence[View]) -> None:
        self.cells = np.array([ticks.cells(streams, view) for view in views]).T.astype(np.int32, order="C")
        self.cells += np.arange(len(views), dtype=np.int32) * CELLS
        self.settled = last_settled(ticks)

    def leads(self, tables: np.ndarray, stop: int | None = None) -> np.ndarray:
        """(classes, ticks): each class's lead over the background, under tables of (classes + 1, cells)."""
        cells = self.cells[:stop]
        visits = self._matrix(cells, np.ones(cells.size, np.float32))
        return leaky_mean((visits @ (tables[:-1] - tables[-1]).T.astype(np.float32, order="C")).T, self.settled[:stop])

    def visits(self, moments: np.ndarray) -> np.ndarray:
        """(moments, cells): the weight that each cell has in the leaky mean at each of these ticks."""
        cells = self.cells[np.maximum(moments[:, None] - _AGES, self.settled[moments, None])].reshape(len(moments), -1)
        return self._matrix(cells, np.tile(np.repeat(_WEIGHTS, self.cells.shape[1]), len(moments))).toarray()

    def _matrix(self, cells: np.ndarray, weights: np.ndarray) -> csr_array:
        bounds = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
        return csr_array((weights, cells.ravel(), bounds), shape=(len(cells), CELLS * self.cells.shape[1]))
