"""DDE-MGM's equations in floats, written straight from the paper. They share no code with the product."""

from collections import Counter

import numpy as np
from scipy.spatial import KDTree

TRANSITION_FLOOR, GEOGRAPHIC_FLOOR = 1e-3, 1e-6


def states(series, cell, s, d, tau):
    """x(t) = G(y'(t), y'(t + s), ..., y'(t + (d - 1) s)), for (samples, channels)."""
    y = np.asarray(series, float)
    derivative = (y[tau:] - y[:-tau]) / tau
    rounded = np.floor(derivative / cell + 0.5)
    count = max(len(rounded) - (d - 1) * s, 0)
    return np.hstack([rounded[k * s : k * s + count] for k in range(d)])


class MarkovGeographicModel:
    def __init__(self, trajectories, radius, last_state):
        self.radius, self.kept = radius, slice(None if last_state else -1)
        self.visits = Counter(tuple(state) for x in trajectories for state in x[self.kept].tolist())
        self.normaliser = sum(np.log(n + 1) for n in self.visits.values())
        self.left = KDTree(np.vstack([x[:-1] for x in trajectories]))
        self.transitions = KDTree(np.vstack([np.hstack([x[:-1], x[1:]]) for x in trajectories]))

    def log_similarity(self, x):
        geographic = np.log([self.visits[tuple(state)] + 1 for state in x[self.kept].tolist()]).sum() / self.normaliser
        near = {"r": self.radius, "p": np.inf, "return_length": True}
        numerators = self.transitions.query_ball_point(np.hstack([x[:-1], x[1:]]), **near)
        denominators = self.left.query_ball_point(x[:-1], **near)
        markov = np.maximum(numerators / np.maximum(denominators, 1), TRANSITION_FLOOR)
        return np.log(max(geographic, GEOGRAPHIC_FLOOR)) + np.log(markov).sum()


class Equations:
    """With a trained model's settings. Without `last_state`, a state counts only once it is left, as on a board."""

    def __init__(self, model, recordings, labels, last_state=True):
        self.grid = grid = model.scorer.grid
        self.cells = np.array([2**shift / multiplier / grid.tau for multiplier, shift in grid.scales])
        self.groups = [slice(None)] if grid.joint else [[channel] for channel in range(len(self.cells))]
        self.classes = []
        for name in model.labels:
            own = [self.embed(each) for each, label in zip(recordings, labels, strict=True) if label == name]
            by_group = zip(*own, strict=True)
            self.classes.append([MarkovGeographicModel(x, model.scorer.radius, last_state) for x in by_group])

    def embed(self, series):
        grid = self.grid
        return [states(series[:, g], self.cells[g], grid.delay, grid.dimension, grid.tau) for g in self.groups]

    def log_similarities(self, series):
        xs = self.embed(series)
        return np.array([sum(m.log_similarity(x) for m, x in zip(own, xs, strict=True)) for own in self.classes])

    def scores(self, series):
        """In 64ths of a bit above the floors, and a point a sample for each group that has counts."""
        floors = np.log(GEOGRAPHIC_FLOOR) + (len(self.embed(series)[0]) - 1) * np.log(TRANSITION_FLOOR)
        groups = len(self.groups)
        return (self.log_similarities(series) - groups * floors) * 64 / np.log(2) + groups * len(series)

    def bound(self, series):
        """How far the integer scores can lie from `scores`.

        A log from the table is off by -1.22 to 0.5: 0.5 from rounding, and 64 log2(1 + 1/128) from the bits dropped.
        So a transition is off by at most 1.72, and 0.19 more for its rounded floor. A geographic term is off by 1.45
        for the logs inside it, 1.72 for their ratio, 1.22 for the log of the sum and 0.38 for its floor. Each term
        is also rounded up by as much as 2^-15, and none is smaller than log 2 / normaliser.
        """
        normaliser = max(each.normaliser for own in self.classes for each in own)
        geographic = 4.8 + 64 * np.log2(1 + 2**-15 * normaliser / np.log(2))
        return len(self.groups) * (1.91 * (len(self.embed(series)[0]) - 1) + geographic)
