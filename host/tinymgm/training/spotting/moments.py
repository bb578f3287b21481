"""The moments that a spotting model learns from: ticks that should give an event, and ticks that must not."""

import numpy as np

from tinymgm.training.spotting.stage import Stage

EARLY_SHARE = 0.25  # An event may come early, during this last share of a gesture's length.
NEIGHBOURS = 8  # Of this many ticks in a row, only the one most like a gesture is worth learning from.
HARD_CHOICE = 1.5  # `hard_moments` draws at random from this many times as many ticks as it returns.
CALM_WEIGHT = 5  # `idle_moments` draws a tick in proportion to its motion plus this, so that still ticks are drawn too.


def _earliest(stage: Stage) -> np.ndarray:
    return stage.stops - ((stage.stops - stage.starts) * EARLY_SHARE).astype(np.int64)


def late_moments(stage: Stage, rng: np.random.Generator) -> np.ndarray:
    """A tick near the end of each gesture."""
    return rng.integers(_earliest(stage), stage.stops + 1)


def best_moments(stage: Stage, classes: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """The tick near the end of each gesture at which its class leads most. One high tick is enough for an event."""
    earliest = _earliest(stage) - 1
    late = np.minimum(earliest[:, None] + np.arange((stage.stops - earliest).max() + 2), stage.stops[:, None] + 1)
    heights = np.where(stage.ticks.scored[late], leads[classes[:, None], late], -np.inf)
    return late[np.arange(len(late)), heights.argmax(axis=1)]


def idle_moments(stage: Stage, count: int, rng: np.random.Generator) -> np.ndarray:
    idle, motion = np.flatnonzero(stage.idle & stage.ticks.scored), stage.ticks.motion
    weights = np.minimum(motion[idle], np.median(motion[_earliest(stage)])) + CALM_WEIGHT
    return rng.choice(idle, count, p=weights / weights.sum())


def hard_moments(stage: Stage, leads: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` ticks that should give no event, but come nearest to giving one: some class's lead is highest there."""
    heights = np.where(stage.idle & stage.ticks.scored, leads.max(axis=0), -np.inf)
    runs = heights[: len(heights) // NEIGHBOURS * NEIGHBOURS].reshape(-1, NEIGHBOURS)
    peaks = runs.argmax(axis=1) + NEIGHBOURS * np.arange(len(runs))
    return rng.permutation(peaks[np.argsort(-heights[peaks], kind="stable")[: int(HARD_CHOICE * count)]])[:count]
