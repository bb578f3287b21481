"""Fitting a bank's tables by logistic regression, and cutting their entries to four bits.

Here all tables stand side by side in one array of (classes + 1, inputs). The inputs are the 64 cells of each view, and
then the 8 bins of each statistic. The last class is the background. A nat is one unit of natural log odds.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.logistic import one_hot, refine
from tinymgm.training.recipes import Recipe
from tinymgm_codegen.model.bank import ENTRY_MAX
from tinymgm_codegen.model.statistics import BINS

CLIPPED = 0.005  # This share of the entries may be clipped, so that the others get finer steps.
# Neighbouring symbols and bins mean much the same, so the fit expects their entries to be alike. The correlation
# of two entries falls by a factor of e over this many symbols, or this many bins.
SYMBOL_REACH, BIN_REACH = 1, 4
# An example lies wholly in one bin of a statistic, but is spread over many cells of a view. Scaling the bins by
# this factor keeps them from outweighing the cells in the fit.
BIN_WEIGHT = 0.2


def _alike(count: int, reach: float) -> np.ndarray:
    """A matrix that turns independent entries into ones whose correlation falls off with their distance."""
    places = np.arange(count)
    values, vectors = np.linalg.eigh(np.exp(-np.abs(places[:, None] - places) / reach))
    return (vectors * np.sqrt(values)).astype(np.float32)


def cell_patterns(count: int) -> np.ndarray:
    """The `count` smoothest patterns in a view's table, as (cells, patterns). Each is as large as it is likely."""
    patterns = reduce(np.kron, [_alike(4, SYMBOL_REACH)] * 3)
    return patterns[:, np.argsort(-np.linalg.norm(patterns, axis=0).round(4), kind="stable")[:count]]


class TableFit:
    """A fit to examples that are added as they are found. Each fit starts where the one before it stopped."""

    def __init__(self, embedding: Embedding, classes: int, recipe: Recipe, examples: Examples, room: int = 0) -> None:
        """`room` is the most examples that will be added later."""
        self.embedding, self.recipe = embedding, recipe
        cells, bins = cell_patterns(recipe.patterns), _alike(BINS, BIN_REACH) * np.float32(BIN_WEIGHT)
        self._blends = [cells] * len(embedding.views) + [bins] * len(embedding.statistics)
        self._bounds = np.cumsum([blend.shape[1] for blend in self._blends])
        # The fit needs far fewer steps if the usual visits are subtracted. A last input of ones makes up for that.
        self._inputs, self._usual = (
            np.empty((self._bounds[-1] + 1, len(examples) + room), np.float32),
            np.zeros(0, np.float32),
        )
        self._inputs[-1] = 1
        self._weights = np.zeros((classes + 1, len(self._inputs)), np.float32)
        self._classes, self._folds = np.zeros((2, 0), np.int64)
        self.add(examples)

    def add(self, examples: Examples) -> None:
        """Add the examples, and fit again."""
        added = self._inputs[:-1, len(self._classes) : len(self._classes) + len(examples)]
        blocks = zip(np.split(added, self._bounds[:-1]), self._blends, self.embedding.visits(examples), strict=True)
        for block, blend, visits in blocks:
            block[:] = blend.T @ visits
        if not len(self._classes):
            self._usual = added.mean(axis=1)
        added -= self._usual[:, None]
        self._classes, self._folds = np.append(self._classes, examples.classes), np.append(self._folds, examples.folds)
        steps = self.recipe.steps // 2 if self._weights.any() else self.recipe.steps
        self._weights = self._refined(slice(len(self._classes)), self._weights, steps)

    @property
    def tables(self) -> np.ndarray:
        return self._tables_of(self._weights)

    def without(self, fold: int) -> np.ndarray:
        """The tables of a fresh fit that leaves one fold out."""
        rows = np.flatnonzero(self._folds != fold)
        return self._tables_of(self._refined(rows, np.zeros_like(self._weights), self.recipe.steps))

    def _refined(self, rows: slice | np.ndarray, start: np.ndarray, steps: int) -> np.ndarray:
        inputs = self._inputs[:, rows] if isinstance(rows, slice) else self._inputs.take(rows, axis=1)
        smoothing = np.float32(self.recipe.smoothing)
        truth = one_hot(self._classes[rows], len(start)) * (1 - smoothing) + smoothing / len(start)
        return refine(inputs, truth, start, self.recipe.ridge * truth.shape[1] / 10_000, steps)

    def _tables_of(self, weights: np.ndarray) -> np.ndarray:
        blocks = np.split(weights[:, :-1], self._bounds[:-1], axis=1)
        tables = [block @ blend.T for block, blend in zip(blocks, self._blends, strict=True)]
        # Each table's visits add up to 1, so constants can move between tables. They all go into the views', as a span
        # shorter than a window has no statistics.
        means = [table.mean(axis=1, keepdims=True) for table in tables]
        constants = (weights[:, -1] - weights[:, :-1] @ self._usual)[:, None] + sum(means)
        centred = np.hstack([table - mean for table, mean in zip(tables, means, strict=True)])
        centred[:, : self.embedding.cells] += constants / len(self.embedding.views)
        return centred


def rare_lifts(scores: np.ndarray, classes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """What to add to each class's score so that a rare class is answered as often as it should be.

    A class with little data is fitted too narrowly, however often that data is copied. `scores` are of examples that
    were left out of the fit, and `amounts` says how much data each class has.
    """
    truth, constant = one_hot(classes, len(amounts)), np.ones((1, len(classes)), np.float32)
    lifts = refine(constant, truth, np.zeros((len(amounts), 1)), 10, 20, base=scores[:-1])[:, 0]
    rarity = np.maximum(1 - 2 * amounts / amounts.max(), 0)
    return np.append((lifts - lifts[rarity == 0].mean()) * rarity, 0).astype(np.float32)[:, None]


class Rounding(NamedTuple):
    """What one unit of an entry stands for. A statistic's unit differs, so that both kinds use all of four bits."""

    step: float  # the nats in one unit of a view's entry
    weight: int  # A statistic's unit is `weight` / hop times that.
    units: np.ndarray  # for each input, the nats in one unit

    @classmethod
    def of(cls, tables: np.ndarray, cells: int, window: int | None) -> "Rounding":
        step, hop, weight = _entry_size(tables[:, :cells]), (window or 2) // 2, 1
        if tables.shape[1] > cells:
            weight = int(np.clip(round(hop * _entry_size(tables[:, cells:]) / step), 1, 4 * hop))
        return cls(step, weight, np.where(np.arange(tables.shape[1]) < cells, step, step * weight / hop))

    def entries(self, tables: np.ndarray) -> np.ndarray:
        """The tables as entries from 0 to ENTRY_MAX.

        Adding a constant to all of a cell's entries changes no decision, so each cell is shifted to fit that range.
        If not all its entries can fit, the background's is clipped before any class's.
        """
        exact = tables / self.units
        highest = exact[:-1].max(axis=0)
        top = np.clip(exact[-1], highest, np.maximum(exact[:-1].min(axis=0) + ENTRY_MAX, highest))
        return np.clip(np.rint(exact - top + ENTRY_MAX), 0, ENTRY_MAX).astype(np.uint8)

    def rounded(self, tables: np.ndarray) -> np.ndarray:
        """The tables as the board will have them, but still in nats."""
        return (self.entries(tables) * self.units).astype(np.float32)


def _entry_size(tables: np.ndarray) -> float:
    """The nats in a unit, so that nearly all gaps between classes fit. The background counts only beside one class."""
    rivals = tables[:-1] if len(tables) > 2 else tables
    return max(float(np.quantile(rivals.max(axis=0) - rivals, 1 - CLIPPED)), 1e-6) / ENTRY_MAX
