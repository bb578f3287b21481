"""Examples, and the embedding that turns each into visits: its share in each cell of a view and bin of a statistic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tinymgm.reference.embed import Ticks, cell_of
from tinymgm.reference.statistics import bins_of, window_statistics
from tinymgm_codegen.model.bank import CELLS, SymbolStream, View
from tinymgm_codegen.model.statistics import BINS, Statistic

# Statistics read only this many channels, counted from the first. A board must track every channel up to the last one
# that a statistic reads, which takes RAM and time.
MEASURED_CHANNELS = 12


@dataclass(frozen=True)
class Examples:
    """Each example is some ticks whose evidence adds up to one score. A stranger's class follows the last class."""

    ticks: Ticks
    counted: np.ndarray  # the numbers of the examples' ticks, example after example
    lengths: np.ndarray
    classes: np.ndarray
    folds: np.ndarray
    window: int | None = None  # in ticks. Only examples of this length have statistics.
    _earlier: dict[int, np.ndarray] = field(default_factory=dict, init=False)
    _symbols: dict[tuple[SymbolStream, int], np.ndarray] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def owners(self) -> np.ndarray:
        """For each counted tick, the number of its example."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def where(self, chosen: np.ndarray) -> "Examples":
        counted, lengths = self.counted[chosen[self.owners]], self.lengths[chosen]
        return replace(self, counted=counted, lengths=lengths, classes=self.classes[chosen], folds=self.folds[chosen])

    def summed(self, values: np.ndarray) -> np.ndarray:
        """For each example, the sum of `values` over its ticks. `values` has one item for every tick."""
        return np.add.reduceat(values[self.counted], np.cumsum(self.lengths) - self.lengths, dtype=np.int64)

    def cells(self, streams: Sequence[SymbolStream], view: View) -> np.ndarray:
        """The cell of the view that each counted tick visits."""
        return cell_of(*(self._tapped(streams[stream], lag) for stream, lag in view))

    def _tapped(self, stream: SymbolStream, lag: int) -> np.ndarray:
        if lag not in self._earlier:
            self._earlier[lag] = self.ticks.earlier(self.counted, lag)
        if (stream, lag) not in self._symbols:
            self._symbols[stream, lag] = self.ticks.symbols(stream).take(self._earlier[lag])
        return self._symbols[stream, lag]

    def view_visits(self, streams: Sequence[SymbolStream], view: View) -> np.ndarray:
        """The share of each example's ticks in each cell, as (cells, examples)."""
        places = self.cells(streams, view) * np.int64(len(self)) + self.owners
        counts = np.bincount(places, minlength=CELLS * len(self)).reshape(CELLS, -1)
        return counts.astype(np.float32) / self.lengths.astype(np.float32)

    def measured(self, invariant: bool) -> np.ndarray:
        """The statistics of the examples that fill a window, as (measures, channels, examples)."""
        assert self.window
        starts = self.counted[np.cumsum(self.lengths) - self.lengths][self.lengths == self.window]
        return window_statistics(self.ticks, starts, self.window // 2, MEASURED_CHANNELS, invariant)

    def bin_visits(self, statistics: Sequence[Statistic]) -> Iterator[np.ndarray]:
        """For each statistic, (bins, examples): 1 in the example's bin, or an even spread if it fills no window."""
        values = self.measured(statistics[0].invariant) if statistics else np.zeros(0)
        for statistic in statistics:
            visits = np.full((BINS, len(self)), 1 / BINS, np.float32)
            visits[:, self.lengths == self.window] = bins_of(values, statistic) == np.arange(BINS)[:, None]
            yield visits


class Embedding(NamedTuple):
    streams: Sequence[SymbolStream]  # all that the search may tap, whether or not a view does
    views: Sequence[View] = ()
    statistics: tuple[Statistic, ...] = ()

    @property
    def cells(self) -> int:
        return len(self.views) * CELLS

    def visits(self, examples: Examples) -> Iterator[np.ndarray]:
        """The visits to each view and then to each statistic, with a column for each example."""
        examples = replace(examples)  # What the copy works out on the way is freed with it.
        yield from (examples.view_visits(self.streams, view) for view in self.views)
        yield from examples.bin_visits(self.statistics)

    def scores(self, tables: np.ndarray, examples: Examples) -> np.ndarray:
        """The examples' scores per tick, as (..., columns, examples). `tables` is (..., columns, inputs)."""
        scores, first = np.zeros((*tables.shape[:-1], len(examples)), np.float32), 0
        for visits in self.visits(examples):
            scores += tables[..., first : first + len(visits)] @ visits
            first += len(visits)
        return scores

    def tapped(self) -> tuple[tuple[SymbolStream, ...], tuple[View, ...]]:
        """Only the streams that the views tap, and the views renumbered to match."""
        used = sorted({stream for view in self.views for stream, _ in view})
        number = used.index
        renumbered = (((number(a), i), (number(b), j), (number(c), k)) for (a, i), (b, j), (c, k) in self.views)
        return tuple(self.streams[stream] for stream in used), tuple(renumbered)
