"""The forward-backward and Viterbi algorithms, for a hidden Markov chain that is equally likely to start anywhere."""

from typing import NamedTuple

import numpy as np


class Posterior(NamedTuple):
    log_likelihood: float
    shares: np.ndarray  # (pieces, steps, states): the probability of each state at each step
    moves: np.ndarray  # (states, states): the expected number of each transition


def forward_backward(log_densities: np.ndarray, transitions: np.ndarray) -> Posterior:
    """The likelihood of the data, each state's probability at each step, and the expected transitions.

    `log_densities` is (pieces, steps, states). The pieces are independent sequences, so all are worked on together.
    """
    peaks = log_densities.max(axis=2, keepdims=True)
    densities = np.ascontiguousarray(np.exp(log_densities - peaks).transpose(1, 0, 2))
    steps, pieces, states = densities.shape
    forward, backward, totals = np.empty_like(densities), np.ones_like(densities), np.empty((steps, pieces, 1))
    ones = np.ones((states, 1))
    expected = np.full((pieces, states), 1 / states)
    for step in range(steps):
        joint = expected * densities[step]
        totals[step] = total = joint @ ones
        forward[step] = known = joint / total
        expected = known @ transitions
    densities /= totals
    for step in range(steps - 1, 0, -1):
        backward[step - 1] = (densities[step] * backward[step]) @ transitions.T
    moves = transitions * (forward[:-1].reshape(-1, states).T @ (densities * backward)[1:].reshape(-1, states))
    return Posterior(float(np.log(totals).sum() + peaks.sum()), (forward * backward).transpose(1, 0, 2), moves)


def viterbi(log_densities: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The likeliest sequence of states, for `log_densities` of shape (steps, states)."""
    arrivals = np.log(transitions).T
    best = log_densities.copy()
    for step in range(1, len(best)):
        best[step] += (arrivals + best[step - 1]).max(axis=1)
    path = [best[-1].argmax()]
    for scores in best[-2::-1]:
        path.append((scores + arrivals[path[-1]]).argmax())
    return np.array(path[::-1])
