"""Making a trained bank learnable."""

import numpy as np

from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT
from tinymgm_codegen.model.learnable import EVEN_ODDS, GAINS, LOG_STEPS, MOST_SURPRISE, Learning

# A taught class's share of ticks in a cell is a weighted mean of its share in the wearer's lessons and its share in
# training. This is the weight of the wearer's.
WEARER_SHARE = 0.75
# How much the wearer's counts matter. A class's log odds rise by this much when the counts make the visited cells e
# (2.718) times as likely, on average over the views.
WEIGHT = 11
# A class that is taught into a spare slot starts behind the trained ones. It draws level once the wearer's counts raise
# the log likelihood of the visited cells by this much, on average over the views.
NEWCOMER_HANDICAP = 0.2


def learning_for(shares: np.ndarray, spare: int, temperature: int, lead: float) -> Learning:
    """The settings with which a bank weighs a wearer's counts against what it was trained on.

    `shares` comes from `shares_of`. `lead` is how far the best class's score for a tick usually lies above the mean.
    """
    with_average = np.concatenate([shares, shares.mean(axis=0, keepdims=True)])
    surprises = np.rint(-LOG_STEPS * np.log2(with_average + 2 ** (-MOST_SURPRISE / LOG_STEPS))).clip(0)
    odds = WEARER_SHARE / (1 - WEARER_SHARE) * 2 ** ((np.arange(GAINS) - EVEN_ODDS) / LOG_STEPS)
    views = shares.shape[1]
    # `scale` turns a natural logarithm into units of a table entry. Its limits keep the gains within a byte, and large
    # enough to survive rounding.
    scale = np.clip(WEIGHT * temperature / (views << SCORE_SHIFT), 1.5, 40)
    gains = np.minimum(np.rint(scale * np.log1p(odds)), 255)
    untaught = round(-scale * views * np.log(1 - WEARER_SHARE))
    newcomer = round(lead / (1 << SCORE_SHIFT) - NEWCOMER_HANDICAP * scale * views)
    return Learning(spare, surprises.astype(np.uint8), gains.astype(np.uint8), untaught, newcomer)


def shares_of(visits: np.ndarray, classes: np.ndarray, views: int) -> np.ndarray:
    """Each class's share of ticks in each cell of the first `views` views, as (classes, views, cells).

    `visits` is (cells of all views, examples), and holds each example's share of ticks in each cell.
    """
    means = [visits[: views * CELLS, classes == index].mean(axis=1) for index in range(classes.max() + 1)]
    return np.array(means).reshape(-1, views, CELLS)
