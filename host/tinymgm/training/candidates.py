"""The symbol streams, statistics and views that the search may choose from."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import get_args

import numpy as np

from tinymgm.training.embedding import Examples
from tinymgm.training.job import Job
from tinymgm.training.logistic import one_hot, refine
from tinymgm_codegen.model.bank import INVARIANTS, MAX_LAG, ChangeTicks, Source, SymbolStream, View
from tinymgm_codegen.model.statistics import BINS, MEASURES, Statistic

LAGS = (0, 1, 2, 3, 4, 6, 8, 11, 14)
QUARTILE_TICKS = 20_000
RANKING_RIDGE, RANKING_STEPS = 30, 8


def streams_for(examples: Examples, job: Job) -> list[SymbolStream]:
    """All the symbol streams that the search may tap, each cut at its quartiles in the examples.

    Changes over more than a third of a window or a clip are left out, as they would mostly show how it starts.
    """
    longest = np.inf if job.task == "gestures" else max(np.median(examples.lengths) / 3, 1)
    streams = []
    for source in _sources(len(job.signal.channels), job.worn):
        for ticks in (ticks for ticks in get_args(ChangeTicks) if ticks <= longest * source.has_history or not ticks):
            values = examples.ticks.values(source, ticks)[:: len(examples.ticks) // QUARTILE_TICKS | 1]
            cuts = np.quantile(values, [0.25, 0.5, 0.75], method="lower").tolist()
            streams.append(SymbolStream(source, ticks, tuple(cuts)))
    return streams


def _sources(channels: int, worn: str) -> Iterator[Source]:
    """The sources that may be used. If the device may be worn any way round, invariants replace the single axes."""
    if worn == "any":
        yield from (Source("invariant", number) for number in range(INVARIANTS))
    for channel in range(channels // 3 * 3 if worn == "any" else 0, channels):
        yield Source("mean", channel)
        yield Source("detail", channel)
    for start in range(0, channels - 2, 3):
        yield Source("size", start)
        yield Source("roughness", start)
    yield Source("motion")


def ranked_statistics(examples: Examples, invariant: bool) -> list[Statistic]:
    """Every statistic that varies, cut into equally full bins. Those that tell most about the classes come first."""
    values = examples.measured(invariant)
    if not (values.size and np.ptp(values, axis=2).any()):
        return []
    cuts = np.quantile(values, np.arange(1, BINS) / BINS, axis=2, method="lower").transpose(1, 2, 0)
    offered = [
        Statistic(MEASURES[measure], channel, tuple(cuts[measure, channel].tolist()), invariant)
        for measure, channel in np.argwhere(np.ptp(values, axis=2)).tolist()
    ]
    visits, truth = np.vstack(list(examples.bin_visits(offered))), one_hot(examples.classes)
    tables = refine(visits, truth, np.zeros((len(truth), len(visits))), RANKING_RIDGE, RANKING_STEPS)
    weights = tables.reshape(len(truth), -1, BINS).var(axis=2).sum(axis=0)
    return [offered[index] for index in np.argsort(-weights, kind="stable")]


def random_view(
    chance: Random, parents: Sequence[View], used: Sequence[int], others: Sequence[int], delayed: float
) -> View:
    """A new view, or one of `parents` with a tap changed. With the chance `delayed`, all its taps lie in the past.

    Its symbol streams are drawn from `used`, which the bank already taps, and from `others`.
    """

    def stream() -> int:
        return chance.choice(others if others and (not used or chance.random() < 0.6) else used)

    kind = chance.random()
    if parents and kind < 0.4:
        taps, place = list(chance.choice(parents)), chance.randrange(3)
        taps[place] = (stream(), taps[place][1]) if chance.random() < 0.6 else (taps[place][0], chance.choice(LAGS))
    elif kind < 0.55:  # one symbol stream at three evenly spaced lags
        one, step = stream(), chance.randint(1, 4)
        taps = [(one, 0), (one, step), (one, 2 * step)]
    elif kind < 0.8:  # three symbol streams on the same tick
        taps = [(stream(), 0) for _ in range(3)]
    else:
        taps = [(stream(), 0), (stream(), chance.choice(LAGS)), (stream(), chance.choice(LAGS))]
    lags = [lag for _, lag in taps]
    shift = chance.randint(-min(lags), MAX_LAG - max(lags)) if chance.random() < delayed else -min(lags)
    first, second, third = sorted((stream, lag + shift) for stream, lag in taps)
    return first, second, third
