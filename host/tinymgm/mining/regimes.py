"""Hidden regimes: a Markov chain in which each state has its own local polynomial model of the values."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tinymgm.mining.em import Fit, Trainer, clusterings
from tinymgm.mining.markov import viterbi
from tinymgm.mining.moments import LaggedRows, log_densities
from tinymgm.mining.trace import Trace
from tinymgm_codegen.errors import InputError

MOST_CHOSEN_REGIMES = 16
PATIENCE = 3  # The search for the number of regimes tries at most this many more than the best number so far.
COMPONENTS = 3
MOST_FITTED_BLOCKS = 8000
MOST_SEEDS = 200
# The fewest blocks of samples that a regime must last on average. Briefer ones describe outliers, not regimes.
SHORTEST_STAY = 8
LONGEST_REPETITION_S = 20
BATCH_SAMPLES = 2000  # Samples are scored in batches of this many, so that the work fits the processor's cache.
# The standard deviation of the noise that every value is assumed to have, so that smaller differences matter little.
# It is in g for acceleration, and _components scales other values to suit.
NOISE = 0.05


class Segment(NamedTuple):
    start: int
    end: int  # one past its last sample
    regime: int


@dataclass(frozen=True, eq=False)
class Regimes:
    path: np.ndarray  # the regime of each sample; they are numbered from 1, in order of appearance
    objective: tuple[float, ...]  # the log likelihood plus log prior, after each step of expectation-maximisation (EM)

    @property
    def count(self) -> int:
        return int(self.path.max())

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.path)[1:] / len(self.path)

    @property
    def segments(self) -> list[Segment]:
        edges = [0, *(np.flatnonzero(np.diff(self.path)) + 1).tolist(), len(self.path)]
        return [Segment(start, end, int(self.path[start])) for start, end in pairwise(edges)]


class _Pace(NamedTuple):
    """The settings of the search for regimes, which depend on how fast the series changes."""

    lag: int  # a value is predicted from those that are this many and twice this many samples before it
    block: int  # regimes change only between blocks of this many samples
    seed_blocks: int  # the length, in blocks, of the stretches that are clustered to start EM
    evidence: float  # how many independent observations a block is worth
    stickiness: float
    price: float  # the log likelihood that one more regime must gain
    curve_price: float  # curve_price / bandwidth is added to `price`, so models that can bend more must gain more
    least_gap: float  # how distinct any two regimes must be, as Trainer.least_gap measures it


def find_regimes(trace: Trace, count: int | None, period: float) -> Regimes:
    """Finds `count` regimes in the trace, or chooses their number if that is None.

    `period` is the length in steps of a cycle that holds throughout, or 0. When their number is chosen, regimes must
    outlast that period, or they would be merely its phases.
    """
    if trace.is_motion and period > LONGEST_REPETITION_S * (trace.rate_hz or 0):
        period = 0  # A circuit of exercises repeats too, but its phases are the very regimes that are wanted.
    values = _components(trace)
    pace = _pace(trace, *values.shape)
    rows = LaggedRows(values, pace.lag, pace.block, NOISE)
    if count and count > 1 and rows.blocks < count * SHORTEST_STAY:
        most = max(rows.blocks // SHORTEST_STAY, 1)
        raise InputError(f"{trace.name}: is too short for {count} regimes; ask for at most {most}")
    if rows.blocks < 2 * SHORTEST_STAY:
        return Regimes(np.ones(len(trace), int), ())

    # A long series is fitted on stretches from all over it. They are short and many, so that few regimes are missed.
    piece = rows.blocks // -(-rows.blocks // 200) if rows.blocks <= MOST_FITTED_BLOCKS else 50
    trainer = Trainer(_sample(rows, piece, MOST_FITTED_BLOCKS // piece) * pace.evidence, piece, pace.stickiness)
    seed_blocks = min(pace.seed_blocks, rows.blocks // (count or 2))
    seeds = _sample(rows, seed_blocks, MOST_SEEDS).sum(axis=1, keepdims=True)
    starts = clusterings(seeds.reshape(-1, seed_blocks, *seeds.shape[1:]).sum(axis=1))
    fit = _fit_given(trainer, starts, count) if count else _choose(trainer, starts, pace, 1.5 * period / pace.block)

    batches = np.array_split(np.arange(rows.blocks), min(len(trace) // BATCH_SAMPLES + 1, rows.blocks))
    densities = np.concatenate([log_densities(rows.moments(batch), fit.models) for batch in batches])
    states = viterbi(densities * pace.evidence, fit.transitions)
    path = (pd.factorize(states)[0] + 1).repeat(pace.block)
    return Regimes(np.pad(path, (0, len(trace) - len(path)), mode="edge"), fit.objective)


def _components(trace: Trace) -> np.ndarray:
    """The trace's first COMPONENTS principal components, in g for acceleration, or else on a scale that suits NOISE."""
    values = trace.values - trace.values.mean(axis=0)
    if trace.unit == "mg":
        values /= 1000
    else:
        usual_step = np.maximum(np.sqrt(np.mean(np.diff(values, axis=0) ** 2, axis=0)), 1e-4 * values.std(axis=0))
        size = 2 * values.std(axis=0) if trace.is_motion else usual_step
        values /= np.where(size > 0, size, 1)
    return values @ np.linalg.eigh(values.T @ values)[1][:, ::-1][:, :COMPONENTS]


def _pace(trace: Trace, length: int, channels: int) -> _Pace:
    """The settings for this trace: one set for motion, and one for any other series.

    In motion a regime should be a whole activity, not a phase of one repetition, so blocks are long and weigh little.
    """
    if trace.rate_hz and trace.is_motion:
        lag, block = max(round(0.1 * trace.rate_hz), 1), round(0.5 * trace.rate_hz)
        return _Pace(lag, block, seed_blocks=10, evidence=0.5, stickiness=100, price=8, curve_price=0, least_gap=0.5)
    parameters = 3 * channels**2 + 2 * channels + 2
    price = parameters * np.log(min(length, MOST_FITTED_BLOCKS)) / 2  # as in the Bayesian information criterion
    return _Pace(1, 1, seed_blocks=30, evidence=1, stickiness=20, price=price, curve_price=3 * price, least_gap=0.05)


def _sample(rows: LaggedRows, length: int, most: int) -> np.ndarray:
    """The moments (see moments.py) of the blocks in up to `most` evenly spread runs of `length` blocks."""
    firsts = np.linspace(0, rows.blocks - length, min(most, rows.blocks // length)).astype(int)
    return np.concatenate([rows.moments(first + np.arange(length)) for first in firsts])


def _fit_given(trainer: Trainer, starts: list[np.ndarray], count: int) -> Fit:
    fits = [trainer.fit(starts[count - 1])]
    if 1 < count < len(starts) - 1:
        fits.append(trainer.pruned(trainer.pruned(trainer.fit(starts[count + 1]))))
    return max(fits, key=lambda fit: fit.log_likelihood)


def _choose(trainer: Trainer, starts: list[np.ndarray], pace: _Pace, stay: float) -> Fit:
    def worth(fit: Fit) -> float:
        lasting = fit.transitions.diagonal().min() >= 1 - 1 / max(stay, SHORTEST_STAY)
        distinct = trainer.least_gap(fit) >= pace.least_gap
        price = pace.price + pace.curve_price / fit.bandwidth
        return fit.log_likelihood - price * len(fit.transitions) if lasting and distinct else -np.inf

    best = trainer.fit(starts[0])
    for start in starts[1:MOST_CHOSEN_REGIMES]:
        if len(start) > len(best.transitions) + PATIENCE:
            break
        fit = trainer.fit(start)
        best = max(best, trainer.pruned(fit), fit, key=worth)
    return best
