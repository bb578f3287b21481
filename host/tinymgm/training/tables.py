"""Fitting a bank's tables: entries start as logarithms of counts, are refined by a logistic fit, and cut to four bits.

Here all tables stand side by side in one array of (classes + 1, cells). Its cells are the 64 of each view, and then the
8 bins of each statistic, and its last class is the background. `visits` is (cells, examples), and holds the share of
each example that falls in each cell. A nat is one unit of natural log odds.
"""

from functools import reduce

import numpy as np

from tinymgm.training.logistic import one_hot, refine
from tinymgm_codegen.model.bank import CELLS, ENTRY_MAX
from tinymgm_codegen.model.statistics import BINS

# How strongly the fit pulls each entry back to its starting value. It is multiplied by the number of examples.
RIDGE = 1.5 / 8000
STEPS = 22
SMOOTHING = 0.01  # This share of each example's truth is spread over all classes, so that the fit is never certain.
CLIPPED = 0.005  # This share of the entries may be clipped, so that the others get finer steps.
# Neighbouring symbols and bins mean much the same, so the fit expects their entries to be alike. The correlation
# of two entries falls by a factor of e over this many symbols, or this many bins.
SYMBOL_REACH, BIN_REACH = 1, 4
# An example lies wholly in one bin of a statistic, but is spread over many cells of a view. Scaling the bins by
# this factor keeps them from outweighing the cells in the fit.
STATISTIC_WEIGHT = 0.2


def _alike(count: int, reach: float) -> np.ndarray:
    """A matrix that turns independent entries into ones whose correlation falls off with their distance."""
    places = np.arange(count)
    values, vectors = np.linalg.eigh(np.exp(-np.abs(places[:, None] - places) / reach))
    return (vectors * np.sqrt(values)).astype(np.float32)


def alike_cells() -> np.ndarray:
    """A (cells, cells) matrix that turns a view's independent entries into ones where neighbouring cells are alike."""
    return reduce(np.kron, [_alike(4, SYMBOL_REACH)] * 3)


def _through(rows: np.ndarray, views: int, transposed: bool = False) -> np.ndarray:
    """Multiply each view's rows and each statistic's rows, in place, by the matrix that makes neighbours alike."""
    for part, matrix in (
        (rows[: views * CELLS], alike_cells()),
        (rows[views * CELLS :], _alike(BINS, BIN_REACH) * np.float32(STATISTIC_WEIGHT)),
    ):
        for block in part.reshape(-1, len(matrix), rows.shape[1]):
            block[:] = (matrix.T if transposed else matrix) @ block
    return rows


def fit_tables(visits: np.ndarray, rows: np.ndarray, classes: np.ndarray, class_count: int, views: int) -> np.ndarray:
    """The tables, in nats, that best tell the classes of the examples that `rows` marks."""
    visits, cells = visits.compress(rows, axis=1), views * CELLS
    truth = one_hot(classes[rows], class_count + 1) * np.float32(1 - SMOOTHING) + np.float32(
        SMOOTHING / (class_count + 1)
    )
    counts = (truth @ visits[:cells].T + 0.05).reshape(len(truth), views, CELLS)
    prior = np.log(counts / counts.sum(axis=2, keepdims=True)).reshape(len(truth), -1) / views
    base = prior @ visits[:cells]

    # The fit needs far fewer steps if the mean visits are subtracted. An added input of ones then gives each class a
    # constant term, which makes up for that.
    usual = visits.mean(axis=1)
    visits -= usual[:, None]
    inputs = np.vstack([_through(visits, views, transposed=True), np.ones_like(visits[:1])])
    found = refine(inputs, truth, base, np.zeros((len(truth), len(inputs))), RIDGE * truth.shape[1], STEPS)
    tables = _through(found[:, :-1].T.copy(), views).T

    # Each class's constant term goes into the views' tables, as a span shorter than a window has no statistics.
    by_statistic = tables[:, cells:].reshape(len(truth), -1, BINS)
    constants = found[:, -1] - tables @ usual + by_statistic.mean(axis=2).sum(axis=1)
    centred = by_statistic - by_statistic.mean(axis=2, keepdims=True)
    return np.hstack([prior + tables[:, :cells] + constants[:, None] / views, centred.reshape(len(truth), -1)])


def rare_lifts(scores: np.ndarray, classes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """What to add to each class's score so that a rare class is answered as often as it should be.

    A class with little data is fitted too narrowly, however often that data is copied. `scores` are of examples that
    were left out of the fit, and `amounts` says how much data each class has.
    """
    truth, constant = one_hot(classes, len(amounts)), np.ones((1, len(classes)), np.float32)
    lifts = refine(constant, truth, scores[:-1], np.zeros((len(amounts), 1)), 10, STEPS)[:, 0]
    rarity = np.maximum(1 - 2 * amounts / amounts.max(), 0)
    return np.append((lifts - lifts[rarity == 0].mean()) * rarity, 0).astype(np.float32)[:, None]


def entry_size(tables: np.ndarray) -> float:
    """The nats that one unit of an entry stands for, chosen so that nearly all gaps between classes fit four bits.

    The gap to the background counts only if there is just one class.
    """
    rivals = tables[:-1] if len(tables) > 2 else tables
    return max(float(np.quantile(rivals.max(axis=0) - rivals, 1 - CLIPPED)), 1e-6) / ENTRY_MAX


def quantise(tables: np.ndarray, step: float) -> np.ndarray:
    """The tables as entries from 0 to ENTRY_MAX, in units of `step` nats.

    Adding a constant to all of a cell's entries changes no decision, so each cell is shifted to fit that range.
    If not all its entries can fit, the background's is clipped before any class's.
    """
    classes, background = tables[:-1] / step, tables[-1] / step
    top = np.clip(background, classes.max(axis=0), np.maximum(classes.min(axis=0) + ENTRY_MAX, classes.max(axis=0)))
    return np.clip(np.rint(tables / step - top + ENTRY_MAX), 0, ENTRY_MAX).astype(np.uint8)
