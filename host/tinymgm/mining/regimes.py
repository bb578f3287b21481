"""Hidden regimes: a Markov chain in which each state has its own local polynomial model of the values."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tinymgm.mining.em import Fit, Trainer, clusterings, seed_sums
from tinymgm.mining.markov import viterbi
from tinymgm.mining.moments import LaggedRows, log_densities
from tinymgm.mining.trace import Trace
from tinymgm_codegen.errors import InputError

MOST_CHOSEN_REGIMES = 16
PATIENCE = 3  # how many more regimes are tried after the best number so far
COMPONENTS = 3
MOST_FITTED_BLOCKS = 8000
MOST_SEEDS = 200
SHORTEST_STAY = 8  # In blocks. A chain that changes state more often than this is describing outliers, not regimes.
LONGEST_REPETITION_S = 20
BATCH_SAMPLES = 2000  # The moments of this many samples fit the processor's cache.
NOISE = 0.05  # Differences below this count for little. It is in g for motion, and in usual steps for other series.


class Segment(NamedTuple):
    start: int
    end: int  # one past its last sample
    regime: int


@dataclass(frozen=True, eq=False)
class Regimes:
    path: np.ndarray  # the regime of each sample; they are numbered from 1, in order of appearance
    objective: tuple[float, ...]  # what EM maximises, after each of its steps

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
    """The scale of time at which regimes are sought."""

    lag: int  # samples between the values of a row
    block: int  # regimes change only between blocks of this many samples
    seed_blocks: int  # the length of the stretches that are clustered to start EM
    odd_share: float  # the share of each such stretch's blocks that is left out as unusual
    evidence: float  # how many independent observations a block is worth
    stickiness: float
    price: float  # the log likelihood that one more regime must gain
    curve_price: float  # This, divided by the bandwidth, is added to the price where the models are curved.
    least_gap: float  # how distinct any two regimes must be, as Trainer.least_gap measures it


def find_regimes(trace: Trace, count: int | None, period: float) -> Regimes:
    """Without a `count`, regimes must outlast the `period` that holds throughout, or they are merely its phases."""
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

    # A long series is fitted on pieces from all over it: short ones, so that few regimes fall between them.
    piece = rows.blocks // -(-rows.blocks // 200) if rows.blocks <= MOST_FITTED_BLOCKS else 50
    trainer = Trainer(_sample(rows, piece, MOST_FITTED_BLOCKS // piece) * pace.evidence, piece, pace.stickiness)
    seed_blocks = min(pace.seed_blocks, rows.blocks // (count or 2))
    starts = clusterings(seed_sums(_sample(rows, seed_blocks, MOST_SEEDS), seed_blocks, pace.odd_share))
    fit = _fit_given(trainer, starts, count) if count else _choose(trainer, starts, pace, 1.5 * period / pace.block)

    batches = np.array_split(np.arange(rows.blocks), min(len(trace) // BATCH_SAMPLES + 1, rows.blocks))
    densities = np.concatenate([log_densities(rows.moments(batch), fit.models) for batch in batches])
    states = viterbi(densities * pace.evidence, fit.transitions)
    states = _without_changeovers(states) if trace.is_motion else states
    _, firsts, inverse = np.unique(states, return_index=True, return_inverse=True)
    path = (firsts.argsort().argsort() + 1)[inverse].repeat(pace.block)
    return Regimes(np.pad(path, (0, len(trace) - len(path)), mode="edge"), fit.objective)


def _without_changeovers(states: np.ndarray) -> np.ndarray:
    """A single block between two different activities holds some of each, and may look like a third."""
    before, own, after = states[:-2], states[1:-1], states[2:]
    mixed = (before != own) & (own != after) & (before != after)
    return np.concatenate([states[:1], np.where(mixed, after, own), states[-1:]])


def _components(trace: Trace) -> np.ndarray:
    """The leading principal components, scaled as NOISE expects."""
    values = trace.values - trace.values.mean(axis=0)
    if trace.unit == "mg":
        values /= 1000
    else:
        usual_step = np.maximum(np.sqrt(np.mean(np.diff(values, axis=0) ** 2, axis=0)), 1e-4 * values.std(axis=0))
        size = 2 * values.std(axis=0) if trace.is_motion else usual_step
        values /= np.where(size > 0, size, 1)
    return values @ np.linalg.eigh(values.T @ values)[1][:, ::-1][:, :COMPONENTS]


def _pace(trace: Trace, length: int, channels: int) -> _Pace:
    """In motion a regime is an activity, not a phase of one repetition, so single samples must count for little."""
    if trace.rate_hz and trace.is_motion:
        lag, block = max(round(0.1 * trace.rate_hz), 1), round(0.5 * trace.rate_hz)
        return _Pace(
            lag,
            block,
            seed_blocks=10,
            odd_share=0.2,
            evidence=0.5,
            stickiness=100,
            price=8,
            curve_price=0,
            least_gap=0.5,
        )
    parameters = 3 * channels**2 + 2 * channels + 2
    price = parameters * np.log(min(length, MOST_FITTED_BLOCKS)) / 2  # as in the Bayesian information criterion
    return _Pace(
        1, 1, seed_blocks=30, odd_share=0, evidence=1, stickiness=20, price=price, curve_price=3 * price, least_gap=0.05
    )


def _sample(rows: LaggedRows, length: int, most: int) -> np.ndarray:
    """The moments of up to `most` evenly spread runs of `length` blocks."""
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
