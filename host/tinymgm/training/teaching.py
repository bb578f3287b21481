"""Preparing a bank to be taught on the board. One that spots gestures keeps lessons; others keep counts of cells."""

import numpy as np

from tinymgm.training.budget import spare_slots
from tinymgm.training.examples.timing import Timing
from tinymgm.training.job import Job
from tinymgm_codegen.model.bank import SCORE_SHIFT
from tinymgm_codegen.model.cell_learning import EVEN_ODDS, GAINS, LOG_STEPS, MOST_SURPRISE, CellLearning
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.path_learning import PathLearning

# A taught class's share of ticks in a cell is a weighted mean of its share in the wearer's lessons and its share in
# training. This is the weight of the wearer's.
WEARER_SHARE = 0.75
# How much the wearer's counts matter. A class's log odds rise by this much when the counts make the visited cells e
# (2.718) times as likely, on average over the views.
COUNTS_WEIGHT = 11
# A class that is taught into a spare slot starts behind the trained ones. It draws level once the wearer's counts raise
# the log likelihood of the visited cells by this much, on average over the views.
NEWCOMER_HANDICAP = 0.2
COUNTED_VIEWS = 12  # Counts for more views would gain nothing, and each takes 64 bytes of RAM for each slot.

# A lesson begins and ends on a tick with this share of a gentle gesture's motion, kept within these limits. A sensor's
# noise has less than the first, and any gesture has more than the second.
LESSON_SHARE, LESSON_MOTION = 0.3, (30, 120)
LESSON_PAUSE_SECONDS = 0.8
# How closely motion must follow a lesson to give an event, in 256ths of a perfect match.
# Everyday motion comes this close to a usual gesture about once an hour.
LEAST_CLOSENESS = 52
CLOSENESS_PER_FOLD = 8  # LEAST_CLOSENESS falls by this much when e (2.718) times as many false events are allowed.


def lessons_for(job: Job, timing: Timing, kept: int) -> PathLearning:
    moving = int(np.clip(LESSON_SHARE * timing.gentle, *LESSON_MOTION))
    pause = round(LESSON_PAUSE_SECONDS * job.signal.rate_hz / (1 << timing.tick_shift))
    false_events = 1 if job.false_events == "balanced" else job.false_events
    floor = round(LEAST_CLOSENESS - CLOSENESS_PER_FOLD * np.log(false_events)) - AS_TRAINED
    crowding = round(CLOSENESS_PER_FOLD * np.log(2))  # Twice the taught gestures may each fire half as often.
    return PathLearning(spare_slots(job), kept, moving, max(pause, 2), max(floor, 0), crowding)


def cell_counts_for(shares: np.ndarray, spare: int, temperature: int, lead: float) -> CellLearning:
    """The settings with which a bank weighs a wearer's counts against what it was trained on.

    `shares` is (classes, views, cells): each class's share of ticks in each cell. `lead` is how far the best class's
    score for a tick usually lies above the mean.
    """
    with_average = np.concatenate([shares, shares.mean(axis=0, keepdims=True)])
    surprises = np.rint(-LOG_STEPS * np.log2(with_average + 2 ** (-MOST_SURPRISE / LOG_STEPS))).clip(0)
    odds = WEARER_SHARE / (1 - WEARER_SHARE) * 2 ** ((np.arange(GAINS) - EVEN_ODDS) / LOG_STEPS)
    views = shares.shape[1]
    # `scale` turns a natural logarithm into units of a table entry. Its limits keep the gains within a byte, and large
    # enough to survive rounding.
    scale = np.clip(COUNTS_WEIGHT * temperature / (views << SCORE_SHIFT), 1.5, 40)
    gains = np.minimum(np.rint(scale * np.log1p(odds)), 255)
    untaught = round(-scale * views * np.log(1 - WEARER_SHARE))
    newcomer = round(lead / (1 << SCORE_SHIFT) - NEWCOMER_HANDICAP * scale * views)
    return CellLearning(spare, surprises.astype(np.uint8), gains.astype(np.uint8), untaught, newcomer)
