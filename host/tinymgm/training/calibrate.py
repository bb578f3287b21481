"""Setting a model's thresholds for deciding, from the scores of examples that it was not trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from tinymgm.reference.decide import leads, margins
from tinymgm.training.logistic import log_shares
from tinymgm_codegen.model.decider import AS_TRAINED, MOTION_CAP, Bursts, Decider, Windows

LOST = 0.04  # For whole recordings, the threshold is set so that this share of the right answers becomes unknown.
# For windows, the threshold is set so that this share of them, right or wrong, becomes unknown.
UNKNOWN_WINDOWS = 0.065
# A window changes the label at once only if its best class wins by a margin, and otherwise waits for a second window.
# The margin is set so that this share of the right answers falls short of it.
DOUBTED = 0.3
# A class is answered only within a range of motion: that of its examples, widened by this factor at both ends.
MOTION_SLACK = 2
JITTER_SLACK = 1.3
USUAL_CONFIDENCE = 90  # The median right answer gets this confidence.
# A class is still, and needs no least motion to be answered, if its median motion is at most this share of the upper
# quartile of all examples' motion.
AT_REST = 0.1


@dataclass(frozen=True)
class Trials:
    """How examples scored on models that were trained without them. Each array has a row for each example."""

    scores: np.ndarray  # a score for each slot, and then the background's
    ticks: np.ndarray
    motion: np.ndarray  # the example's motion, summed over its ticks
    classes: np.ndarray
    # The scores under the finished model, which was trained on these examples too.
    fitted_scores: np.ndarray | None = None


def calibrate(trials: Trials, way: Windows | Bursts, tick_bound: int) -> Decider:
    ranges = _motion_ranges(trials)
    right = trials.scores[:, :-1].argmax(axis=1) == trials.classes
    if not right.any():
        return Decider(way, ranges)
    scores, ticks = trials.scores[right], trials.ticks[right]
    lead = leads(scores, ticks, 0) / ticks
    lowest = np.quantile(lead, LOST)
    if isinstance(way, Windows) and trials.fitted_scores is not None:
        # A new wearer's leads will be higher than those in `scores`, whose models lacked a third of the people, and
        # lower than those in `fitted_scores`, whose model knew the wearers. So the two are averaged.
        both = sum(leads(each, trials.ticks, 0) for each in (trials.scores, trials.fitted_scores))
        lowest = np.quantile(both / 2 / trials.ticks, UNKNOWN_WINDOWS)
    # The threshold is at most half the median lead. Where classes lie far from the background, the quantile alone
    # would make right answers unknown for nothing.
    bias = int(np.clip(min(lowest, np.median(lead) / 2), -tick_bound, tick_bound))
    sure = int(np.clip(np.quantile(margins(scores, ticks, bias) / ticks, DOUBTED), 0, tick_bound))
    step = int(np.clip((np.median(lead) - bias) / (USUAL_CONFIDENCE - AS_TRAINED), 1, tick_bound // AS_TRAINED))
    return Decider(way, ranges, bias, sure, step)


def most_jitter(trials: Trials, jitter: np.ndarray) -> int:
    """A limit on how far jitter may exceed motion per tick, set so that even the most jittery class seldom passes it.

    `jitter` is summed over each example's ticks.
    """
    excess = (jitter - trials.motion) / trials.ticks
    roughest = max(np.quantile(excess[trials.classes == each], 0.95) for each in np.unique(trials.classes))
    return int(np.clip(np.ceil(roughest * JITTER_SLACK), 0, MOTION_CAP))


def temperature_of(trials: Trials) -> int:
    """The temperature: what to divide scores per tick by, so that their softmax best predicts the true classes."""
    scores = (trials.scores[:, :-1] / trials.ticks[:, None]).T
    # Each true class is given 1% of doubt, or the divisor would fall towards zero when all answers are right.
    truth = np.eye(len(scores))[:, trials.classes] * 0.99 + 0.01 / len(scores)
    found = minimize_scalar(lambda log: -(log_shares(scores / np.exp(log)) * truth).sum(), bounds=(0, 20))
    return round(np.exp(found.x))


def _motion_ranges(trials: Trials) -> tuple[tuple[int, int], ...]:
    motion = trials.motion / trials.ticks
    ranges = [(0, MOTION_CAP)] * (trials.scores.shape[1] - 1)
    for index in np.unique(trials.classes):
        low, middle, high = np.quantile(motion[trials.classes == index], [0.02, 0.5, 0.995])
        floor = 0 if middle <= AT_REST * np.quantile(motion, 0.75) else int(low / MOTION_SLACK)
        ranges[index] = (floor, min(int(max(high, np.median(motion) / 2) * MOTION_SLACK) + 1, MOTION_CAP))
    return tuple(ranges)
