"""Choosing the bank's views, one at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy.sparse import csc_array

from tinymgm.reference.embed import cell_of
from tinymgm.training.examples import FOLDS, Examples
from tinymgm.training.logistic import log_shares, refine
from tinymgm_codegen.bank import CELLS, Source, Stream, View
from tinymgm_codegen.signal import Signal

SPANS = (0, 1, 2, 4)
LAGS = (0, 1, 2, 3, 4, 6, 8, 11, 14)
QUANTILES = ((0.25, 0.5, 0.75),)
SEARCH_EXAMPLES = 3000
SEARCH_TICKS = 64_000
CANDIDATES = 100
KEPT = 30
RIDGE = 1.0
STEPS = 4
DAMP = 2
AGREE = 1
FLOOR = -1e9


def sources_for(signal: Signal) -> Iterator[tuple[Source, tuple[int, ...]]]:
    """Each source worth trying, with its spans."""
    channels = len(signal.channels)
    for channel in range(channels):
        yield Source("mean", channel), SPANS
        yield Source("detail", channel), (0,)
    for start in range(0, channels - 2, 3):
        yield Source("size", start), SPANS
        yield Source("roughness", start), (0,)
    yield Source("motion"), (0,)


def streams_for(examples: Examples, signal: Signal) -> list[Stream]:
    streams = []
    for source, spans in sources_for(signal):
        for span in spans:
            values = examples.ticks.values(source, span)[:: max(len(examples.ticks) // 20_000, 1)]
            for cuts in np.quantile(values, QUANTILES, method="lower").tolist():
                streams.append(Stream(source, span, tuple(cuts)))
    return streams


def visits_of(cells: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(cells, examples): the share of each example's ticks in each cell of one view."""
    places = cells * np.int64(len(lengths)) + np.repeat(np.arange(len(lengths)), lengths)
    counts = np.bincount(places, minlength=CELLS * len(lengths)).reshape(CELLS, -1)
    return counts.astype(np.float32) / lengths.astype(np.float32)


def _gains(candidates: np.ndarray, fold_cells: np.ndarray, bounds: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """How much each candidate would mend, counting only what different folds of people agree on."""
    shape = (FOLDS * CELLS, len(errors))
    ticks = csc_array((np.ones(len(fold_cells), np.float32), fold_cells.copy(), bounds), shape=shape)
    sums = np.empty((len(candidates), shape[0], errors.shape[1]), np.float32)
    for total, cells in zip(sums, candidates, strict=True):
        np.add(fold_cells, cells, out=ticks.indices)
        total[:] = ticks @ errors
    by_fold = sums.reshape(len(candidates), FOLDS, CELLS, -1)
    pulls, stiffness = by_fold[..., :-1], by_fold[..., -1].sum(axis=1)
    agreement = pulls.sum(axis=1) ** 2 - AGREE * (pulls**2).sum(axis=1)
    agreement = np.maximum(agreement, FLOOR).sum(axis=2)
    return (agreement / (stiffness + DAMP)).sum(axis=1)


class Search:
    """Greedy: each round tries random views and variants of the last round's best, and keeps one."""

    def __init__(self, examples: Examples, streams: list[Stream], rng: np.random.Generator, jobs: int | None) -> None:
        self.examples, self.streams, self.rng, self.jobs = examples, streams, rng, jobs
        count = min(SEARCH_EXAMPLES, len(examples.classes))
        bounds = examples.bounds[: count + 1]
        self.counted, self.lengths = examples.counted[: bounds[-1]], np.diff(bounds)
        self.truth = np.eye(examples.classes.max() + 1, dtype=np.float32)[:, examples.classes[:count]]
        self.folds = examples.folds[:count]
        self.symbols: dict[tuple[int, int], np.ndarray] = {}
        self.chosen: list[View] = []
        self.used: set[int] = set()

    def cells(self, view: View) -> np.ndarray:
        for stream, lag in set(view) - self.symbols.keys():
            self.symbols[stream, lag] = self.examples.ticks.symbols(self.streams[stream], lag)[self.counted]
        return cell_of(*(self.symbols[tap] for tap in view))

    def run(
        self, views: int, most_streams: int, fits: Callable[[list[View]], bool], progress: Callable[[float], None]
    ) -> list[View]:
        classes, count = self.truth.shape
        fold_cells = np.repeat(self.folds * CELLS, self.lengths).astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(self.lengths)]).astype(np.int32)
        visits = np.empty((views * CELLS, count), np.float32)
        table, shares = np.zeros((classes, 0), np.float32), np.full(self.truth.shape, 1 / classes, np.float32)
        ranked: list[View] = []
        with Parallel(n_jobs=self.jobs, prefer="threads") as parallel:
            while len(self.chosen) < views and (candidates := self.candidates(ranked, most_streams, fits)):
                errors = np.vstack([self.truth - shares, (shares * (1 - shares)).mean(axis=0)]) / self.lengths
                errors = np.ascontiguousarray(errors.T, np.float32)
                parts = np.array_split(np.array([self.cells(view) for view in candidates]), effective_n_jobs(self.jobs))
                gains = parallel(delayed(_gains)(part, fold_cells, bounds, errors) for part in parts if len(part))
                best, *ranked = (candidates[i] for i in np.argsort(-np.concatenate(gains), kind="stable"))
                self.chosen.append(best)
                self.used |= {stream for stream, _ in best}

                filled = visits[: len(self.chosen) * CELLS]
                filled[-CELLS:] = visits_of(self.cells(best), self.lengths)
                table = refine(filled, self.truth, 0, np.pad(table, ((0, 0), (0, CELLS))), RIDGE, STEPS)
                shares = np.exp(log_shares(table @ filled))
                progress(len(self.chosen) / views)
        return self.chosen

    def candidates(self, ranked: list[View], most_streams: int, fits: Callable[[list[View]], bool]) -> list[View]:
        def allowed(view: View) -> bool:
            streams = self.used | {stream for stream, _ in view}
            fresh = len(set(view)) == 3 and view not in self.chosen
            return fresh and len(streams) <= most_streams and fits([*self.chosen, view])

        found = dict.fromkeys(filter(allowed, ranked[:KEPT]))
        for _ in range(10 * CANDIDATES):
            if allowed(view := self.invent(ranked[: KEPT // 2], len(self.used) < most_streams)):
                found[view] = None
            if len(found) >= CANDIDATES:
                break
        return list(found)

    def invent(self, parents: list[View], room: bool) -> View:
        rng, used = self.rng, sorted(self.used)

        def pick(choices: "list | tuple | range") -> int:
            return choices[rng.integers(len(choices))]

        def stream() -> int:
            return pick(range(len(self.streams)) if room and (not used or rng.random() < 0.6) else used)

        kind = rng.random()
        if parents and kind < 0.4:
            taps, place = list(parents[rng.integers(len(parents))]), rng.integers(3)
            taps[place] = (stream(), taps[place][1]) if rng.random() < 0.6 else (taps[place][0], pick(LAGS))
        elif kind < 0.55:  # a delay embedding of one stream
            one, step = stream(), pick((1, 2, 3, 4))
            taps = [(one, 0), (one, step), (one, 2 * step)]
        elif kind < 0.8:  # one moment of three streams
            taps = [(stream(), 0) for _ in range(3)]
        else:
            taps = [(stream(), 0), (stream(), pick(LAGS)), (stream(), pick(LAGS))]
        newest = min(lag for _, lag in taps)
        first, second, third = sorted((stream, lag - newest) for stream, lag in taps)
        return first, second, third
