"""Expectation-maximisation (EM) for a Markov chain of regimes, and the clustering that starts it.

The series comes in blocks of samples, each in one regime. A block's moments are the products of its values from which
models are fitted (see moments.py). "Sums" are moments added up over many blocks. A seed is the sums of one short
stretch, and clusters of seeds are the first guess at the regimes. A curved model is linear only locally: the smaller
its bandwidth, the more it can bend.
"""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tinymgm.mining.markov import Posterior, forward_backward
from tinymgm.mining.moments import BINS, Models, choose_bandwidth, fit_models, log_densities, weigh

MOST_ITERATIONS = 30
SMALLEST_GAIN = 5e-4  # EM stops once a step gains less log likelihood than this for each block.


class Fit(NamedTuple):
    models: Models
    bandwidth: float
    transitions: np.ndarray
    shares: np.ndarray  # (blocks, regimes): the probability of each regime in each block
    log_likelihood: float
    objective: tuple[float, ...]  # the log likelihood plus the log prior of the transitions, after each step


class Trainer:
    def __init__(self, moments: np.ndarray, piece: int, stickiness: float) -> None:
        """`moments` has an entry for each block. Each run of `piece` entries is one unbroken stretch of the series.

        The prior on the transitions counts as if each regime had already been seen to follow itself `stickiness` times.
        """
        self._moments, self._piece, self._stickiness = moments, piece, stickiness
        self._unbinned = moments.sum(axis=1, keepdims=True)

    def fit(self, sums: np.ndarray) -> Fit:
        """Runs EM from the regimes that `sums` describe: first with linear models, and then with curved ones."""
        linear = self._improve(self._unbinned, fit_models(sums, np.inf), self._prior(len(sums)), np.inf)
        start = linear.models._replace(coefficients=linear.models.coefficients.repeat(BINS, axis=1))
        fit = linear._replace(models=start)
        # Each fit tells the regimes apart better, which may favour a smaller bandwidth. Fit again while it does.
        while (bandwidth := choose_bandwidth(self._moments, fit.shares)) < fit.bandwidth:
            local = self._improve(self._moments, fit.models, fit.transitions, bandwidth)
            fit = local._replace(objective=fit.objective + local.objective[1:])
        return fit

    def pruned(self, fit: Fit) -> Fit:
        """Fits again with one regime fewer, dropping the one whose removal lowers the likelihood least.

        EM can get stuck after a poor start. Fitting too many regimes and then dropping some often gets past that.
        """
        densities = log_densities(self._moments, fit.models).reshape(-1, self._piece, len(fit.transitions))

        def without(regime: int) -> Posterior:
            kept = np.arange(len(fit.transitions)) != regime
            return forward_backward(densities[..., kept], _normalised(fit.transitions[kept][:, kept]))

        _, shares, moves = max(map(without, range(len(fit.transitions))), key=itemgetter(0))
        shares = shares.reshape(len(self._moments), -1)
        bandwidth = choose_bandwidth(self._moments, shares)
        models = fit_models(weigh(self._moments, shares), bandwidth)
        return self._improve(self._moments, models, moves + self._prior(len(moves)), bandwidth)

    def least_gap(self, fit: Fit) -> float:
        """How distinct the two most alike regimes are.

        That is the log likelihood that an observation loses when the other regime's model scores it.
        """
        sums = weigh(self._moments, fit.shares)
        suits = log_densities(sums, fit.models) / sums[..., 0, 0].sum(axis=1, keepdims=True)
        gaps = suits.diagonal()[:, None] - suits
        return float(gaps[~np.eye(len(gaps), dtype=bool)].min(initial=np.inf))

    def _prior(self, regimes: int) -> np.ndarray:
        return np.eye(regimes) * self._stickiness + 0.1 / regimes

    def _improve(self, moments: np.ndarray, models: Models, moves: np.ndarray, bandwidth: float) -> Fit:
        prior = self._prior(len(moves))

        def expect(models: Models, moves: np.ndarray, history: tuple[float, ...]) -> tuple[Fit, np.ndarray]:
            transitions = _normalised(moves)
            densities = log_densities(moments, models).reshape(-1, self._piece, len(moves))
            likelihood, shares, moves = forward_backward(densities, transitions)
            history += (likelihood + float(np.sum(prior * np.log(transitions))),)
            return Fit(models, bandwidth, transitions, shares.reshape(len(moments), -1), likelihood, history), moves

        fit, moves = expect(models, moves, ())
        for _ in range(MOST_ITERATIONS):
            better, moves = expect(fit_models(weigh(moments, fit.shares), bandwidth), moves + prior, fit.objective)
            gain = better.objective[-1] - fit.objective[-1]
            # A curved model is fitted separately to each range of values, so a step can lower the overall likelihood.
            # Such a step is not kept.
            if gain >= 0:
                fit = better
            if gain < SMALLEST_GAIN * len(moments):
                break
        return fit


def clusterings(seeds: np.ndarray) -> list[np.ndarray]:
    """The sums of each cluster, for 1, 2, 3 and more clusters of `seeds`.

    Each seed starts as a cluster. Each step then merges the two clusters whose merging lowers the likelihood least.
    """
    seeds = seeds.copy()
    alive = np.ones(len(seeds), bool)
    own = _costs(seeds)
    losses = np.array([_costs(seeds + seed) for seed in seeds]) - own - own[:, None]
    np.fill_diagonal(losses, np.inf)
    found = [seeds[alive]]
    for _ in range(len(seeds) - 1):
        kept, gone = divmod(losses.argmin(), len(seeds))
        seeds[kept] += seeds[gone]
        own[kept] = _costs(seeds[[kept]])[0]
        alive[gone] = False
        losses[kept, alive] = losses[alive, kept] = _costs(seeds[alive] + seeds[kept]) - own[alive] - own[kept]
        losses[gone] = losses[:, gone] = losses[kept, kept] = np.inf
        found.append(seeds[alive])
    return found[::-1]


def _normalised(moves: np.ndarray) -> np.ndarray:
    return moves / moves.sum(axis=1, keepdims=True)


def _costs(sums: np.ndarray) -> np.ndarray:
    return sums[:, 0, 0, 0] * np.linalg.slogdet(fit_models(sums, np.inf).covariances)[1]
