"""Making a trained bank learnable."""

import numpy as np

from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT
from tinymgm_codegen.model.learnable import EVEN_ODDS, GAINS, LOG_STEPS, MOST_SURPRISE, Learning

WEARER_SHARE = 0.75  # of the mix; the rest is the factory's
WEIGHT = 11  # nats of score for a nat of the wearer's average view
NEWCOMER_HANDICAP = 0.2  # nats of the average view by which a new class must beat what is usual


def learning_for(shares: np.ndarray, spare: int, temperature: int, lead: float) -> Learning:
    """`shares` is (classes, views, cells); `lead` is how far the best score per tick usually is above the mean."""
    with_average = np.concatenate([shares, shares.mean(axis=0, keepdims=True)])
    surprises = np.rint(-LOG_STEPS * np.log2(with_average + 2 ** (-MOST_SURPRISE / LOG_STEPS))).clip(0)
    odds = WEARER_SHARE / (1 - WEARER_SHARE) * 2 ** ((np.arange(GAINS) - EVEN_ODDS) / LOG_STEPS)
    views = shares.shape[1]
    # Entries per nat in one view, held to where the usual gains fit a byte and are not lost to rounding.
    scale = np.clip(WEIGHT * temperature / (views << SCORE_SHIFT), 1.5, 40)
    gains = np.minimum(np.rint(scale * np.log1p(odds)), 255)
    untaught = round(-scale * views * np.log(1 - WEARER_SHARE))
    newcomer = round(lead / (1 << SCORE_SHIFT) - NEWCOMER_HANDICAP * scale * views)
    return Learning(spare, surprises.astype(np.uint8), gains.astype(np.uint8), untaught, newcomer)


def shares_of(visits: np.ndarray, classes: np.ndarray, views: int) -> np.ndarray:
    """Each class's share of ticks in each cell of the first views, from (cells of all views, examples)."""
    means = [visits[: views * CELLS, classes == index].mean(axis=1) for index in range(classes.max() + 1)]
    return np.array(means).reshape(-1, views, CELLS)
