"""Choosing the bank's views, one at a time."""

from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy.sparse import csc_array

from tinymgm.reference.embed import cell_of
from tinymgm.training.candidates import random_view
from tinymgm.training.examples import Examples
from tinymgm.training.logistic import log_shares, one_hot, refine
from tinymgm.training.pieces import FOLDS
from tinymgm_codegen.model.bank import CELLS, SymbolStream, View

CANDIDATES = 80  # Each round tries this many views.
KEPT = 30  # This many of the best views that were not chosen are tried again in the next round.
# The penalty on large entries, and the number of steps, in the rough fit of the tables after each round.
RIDGE, STEPS = 1.0, 4
# A candidate view's gain (its promised fall in loss) is cut by this share if only one fold of people would have it.
LONE_DISCOUNT = 0.7
# This is added to the loss's second derivative in each cell, so that a hardly visited cell cannot promise much gain.
DAMPING = 2


def visits_of(cells: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The share of each example's ticks that falls in each cell of one view, as (cells, examples).

    `cells` has the cell of every tick, example after example, and `lengths` has each example's number of ticks.
    """
    places = cells * np.int64(len(lengths)) + np.repeat(np.arange(len(lengths)), lengths)
    counts = np.bincount(places, minlength=CELLS * len(lengths)).reshape(CELLS, -1)
    return counts.astype(np.float32) / lengths.astype(np.float32)


def _gains(candidates: np.ndarray, fold_cells: np.ndarray, bounds: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """For each candidate view, about how far a Newton step on its table would lower the loss.

    What the folds agree on counts most, so a view that suits only a few people gains little. `errors` has a row
    for each example: the loss's downward slope for each class's score, and then the loss's curvature.
    """
    shape = (FOLDS * CELLS, len(errors))
    ticks = csc_array((np.ones(len(fold_cells), np.float32), fold_cells.copy(), bounds), shape=shape)
    sums = np.empty((len(candidates), shape[0], errors.shape[1]), np.float32)
    for total, cells in zip(sums, candidates, strict=True):
        np.add(fold_cells, cells, out=ticks.indices)
        total[:] = ticks @ errors
    by_fold = sums.reshape(len(candidates), FOLDS, CELLS, -1)
    pulls, curvature = by_fold[..., :-1], by_fold[..., -1].sum(axis=1)
    agreement = (pulls.sum(axis=1) ** 2 - LONE_DISCOUNT * (pulls**2).sum(axis=1)).sum(axis=2)
    return (agreement / (curvature + DAMPING)).sum(axis=1)


class Search:
    """A greedy search for views. Each round tries random views and variants of the last round's best, and adds one."""

    def __init__(
        self,
        examples: Examples,
        streams: list[SymbolStream],
        most_streams: int,
        fits: Callable[[list[View]], bool],
        rng: np.random.Generator,
    ) -> None:
        self.examples, self.streams, self.most_streams, self.fits, self.rng = examples, streams, most_streams, fits, rng
        self.bounds = examples.bounds.astype(np.int32)
        self.symbols: dict[tuple[int, int], np.ndarray] = {}
        # For each lag, the tick that lies that far before each tick of the examples.
        self.earlier: dict[int, np.ndarray] = {}
        self.chosen: list[View] = []
        self.used: set[int] = set()

    def go_on_from(self, views: list[View]) -> None:
        """Start with `views` already chosen. Their visits (see `visits_of`) must be passed to `run`, in `given`."""
        self.chosen, self.used = list(views), {stream for view in views for stream, _ in view}

    def run(
        self, views: int, jobs: int | None, progress: Callable[[float], None], given: np.ndarray | None = None
    ) -> list[View]:
        """Choose views until there are `views` of them or no further one is allowed, and return them all.

        `given` is (inputs, examples): the visits to the model's statistics and to the views already chosen. New views
        are judged by what they add to those.
        """
        lengths, classes = np.diff(self.bounds), self.examples.classes.max() + 1
        truth = one_hot(self.examples.classes, classes)
        fold_cells = np.repeat(self.examples.folds * CELLS, lengths).astype(np.int32)
        filled = truth[:0] if given is None else given
        visits = np.vstack([filled, np.empty((views * CELLS, len(lengths)), np.float32)])
        table = np.zeros((classes, len(filled)), np.float32)
        if len(filled):
            table = refine(filled, truth, 0, table, RIDGE, 2 * STEPS)
        ranked: list[View] = []
        with Parallel(n_jobs=jobs, prefer="threads") as parallel:
            while len(self.chosen) < views and (candidates := self._candidates(ranked)):
                shares = np.exp(log_shares(table @ filled))
                errors = np.vstack([truth - shares, (shares * (1 - shares)).mean(axis=0)]) / lengths
                errors = np.ascontiguousarray(errors.T, np.float32)
                parts = np.array_split(np.array([self._cells(view) for view in candidates]), effective_n_jobs(jobs))
                gains = parallel(delayed(_gains)(part, fold_cells, self.bounds, errors) for part in parts if len(part))
                best, *ranked = (candidates[i] for i in np.argsort(-np.concatenate(gains), kind="stable"))
                self.chosen.append(best)
                self.used |= {stream for stream, _ in best}

                filled = visits[: len(filled) + CELLS]
                filled[-CELLS:] = visits_of(self._cells(best), lengths)
                table = refine(filled, truth, 0, np.pad(table, ((0, 0), (0, CELLS))), RIDGE, STEPS)
                progress(len(self.chosen) / views)
        return self.chosen

    def _cells(self, view: View) -> np.ndarray:
        ticks = self.examples.ticks
        for stream, lag in set(view) - self.symbols.keys():
            if lag not in self.earlier:
                self.earlier[lag] = ticks.earlier(self.examples.counted, lag)
            self.symbols[stream, lag] = ticks.symbols(self.streams[stream]).take(self.earlier[lag])
        return cell_of(*(self.symbols[tap] for tap in view))

    def _candidates(self, ranked: list[View]) -> list[View]:
        found = dict.fromkeys(filter(self._allowed, ranked[:KEPT]))
        others = range(len(self.streams) if len(self.used) < self.most_streams else 0)
        for _ in range(10 * CANDIDATES):
            if self._allowed(view := random_view(self.rng, ranked[: KEPT // 2], sorted(self.used), others)):
                found[view] = None
            if len(found) >= CANDIDATES:
                break
        return list(found)

    def _allowed(self, view: View) -> bool:
        fresh = len(set(view)) == 3 and view not in self.chosen
        streams = self.used | {stream for stream, _ in view}
        return fresh and len(streams) <= self.most_streams and self.fits([*self.chosen, view])
