"""The nine states: whether each of two successive steps goes up, stays the same or goes down."""

from itertools import product

import numpy as np

STATE_NAMES = tuple("-".join(steps) for steps in product(("up", "same", "down"), repeat=2))
STATE_TITLES = tuple(f"s{number} {name}" for number, name in enumerate(STATE_NAMES, 1))
STATES = len(STATE_NAMES)


def nine_states(values: np.ndarray, dead_band: float = 0) -> np.ndarray:
    """The state of each three successive values along the first axis, as an index into STATE_NAMES.

    A step no larger than `dead_band` counts as staying the same.
    """
    steps = np.diff(values, axis=0)
    moves = 1 + (steps < -dead_band).astype(np.int8) - (steps > dead_band)
    return 3 * moves[:-1] + moves[1:]


def transition_matrix(states: np.ndarray) -> np.ndarray:
    """A matrix whose [i, j] is the share of state i's successors that are state j. A row is 0 if i has no successor."""
    counts = np.bincount(states[:-1] * STATES + states[1:], minlength=STATES**2).reshape(STATES, STATES)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
