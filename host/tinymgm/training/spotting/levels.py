"""A spotting model's leaky sums, worked out in floats and for millions of ticks at once, for training.

A leaky sum adds up evidence, but loses a fixed share of itself on every tick, so that old motion fades.
"""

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
    """For each tick, the number of the latest tick up to it that was at rest or began a stream.

    The leaky sums start afresh on such a tick, so nothing older is left in them.
    """
    return np.maximum.accumulate(np.arange(len(ticks)) * (~ticks.scored | (ticks.numbers == 0)))


def leaky_mean(values: np.ndarray, settled: np.ndarray) -> np.ndarray:
    """The leaky sum of `values` along their last axis, scaled to be a mean. `settled` comes from `last_settled`."""
    values = values.astype(np.float32, order="C")
    means = lfilter(np.array([1 - KEPT], "f4"), np.array([1, -KEPT], "f4"), values)
    values -= means
    means += values.take(settled, axis=-1) * _LEFT.take(np.arange(len(settled)) - settled, mode="clip")
    return means


def ages_by_weight(moments: int, each: int, rng: np.random.Generator) -> np.ndarray:
    """Random ages in ticks, `each` of them for each moment, as (moments, each).

    An age is as likely as its weight in the leaky mean, so a plain mean over the ticks of those ages estimates it.
    """
    shares = (np.arange(each) + rng.random((moments, 1))) / each
    return np.minimum(np.searchsorted(np.cumsum(_WEIGHTS), shares), _AGES[-1])


class Visited:
    """The cell that each tick visits in each view. The first view's cells are 0 to 63, the second's 64 to 127, etc."""

    def __init__(self, ticks: Ticks, streams: Sequence[SymbolStream], views: Sequence[View]) -> None:
        self.cells = np.array([ticks.cells(streams, view) for view in views]).T.astype(np.int32, order="C")
        self.cells += np.arange(len(views), dtype=np.int32) * CELLS
        self.settled = last_settled(ticks)

    def leads(self, tables: np.ndarray, stop: int | None = None) -> np.ndarray:
        """Each class's lead on each tick before `stop`, as (classes, ticks). `tables` is (classes + 1, cells)."""
        cells = self.cells[:stop]
        visits = self._matrix(cells, np.ones(cells.size, np.float32))
        return leaky_mean((visits @ (tables[:-1] - tables[-1]).T.astype(np.float32, order="C")).T, self.settled[:stop])

    def visits(self, moments: np.ndarray) -> np.ndarray:
        """The weight of each cell in the leaky mean at each of the ticks `moments`, as (moments, cells)."""
        cells = self.cells[np.maximum(moments[:, None] - _AGES, self.settled[moments, None])].reshape(len(moments), -1)
        return self._matrix(cells, np.tile(np.repeat(_WEIGHTS, self.cells.shape[1]), len(moments))).toarray()

    def _matrix(self, cells: np.ndarray, weights: np.ndarray) -> csr_array:
        bounds = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
        return csr_array((weights, cells.ravel(), bounds), shape=(len(cells), CELLS * self.cells.shape[1]))
