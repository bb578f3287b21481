"""Setting the decide step's thresholds from the scores of examples that a model was not trained on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from tinymgm.reference.decide import margins
from tinymgm.training.logistic import log_shares
from tinymgm_codegen.decider import MOTION_CAP, Decider, Gestures, Windows

# Shares of the right answers that each threshold may give up.
LOST_TO_BACKGROUND = 0.02
LOST_TO_MARGIN = 0.05
DOUBTED = 0.3
MOTION_SLACK = 2  # how far past a class's calmest and wildest examples its range reaches
AT_REST = 0.1  # a class this much calmer than the usual one is rest, which cannot be too still


@dataclass(frozen=True)
class Trials:
    """A row for each example left out of training."""

    scores: np.ndarray  # per slot, then the background's
    ticks: np.ndarray
    motion: np.ndarray  # summed over the ticks
    classes: np.ndarray


def calibrate(trials: Trials, spans: Windows | Gestures, tick_bound: int) -> Decider:
    ranges = _motion_ranges(trials)
    right = trials.scores[:, :-1].argmax(axis=1) == trials.classes
    if not right.any():
        return Decider(spans, ranges)
    scores, ticks = trials.scores[right], trials.ticks[right]
    leads = (scores[:, :-1].max(axis=1) - scores[:, -1]) / ticks
    # Where classes lie far apart, a quantile alone would give up answers for nothing.
    bias = int(np.clip(min(np.quantile(leads, LOST_TO_BACKGROUND), np.median(leads) / 2), -tick_bound, tick_bound))
    margin = margins(scores, ticks, bias) / ticks
    known = min(np.quantile(margin, LOST_TO_MARGIN), np.median(margin) / 4)
    known, sure = np.clip([known, np.quantile(margin, DOUBTED)], 0, tick_bound).astype(int).tolist()
    return Decider(spans, ranges, bias, known, sure)


def temperature_of(trials: Trials) -> int:
    """The divisor of scores per tick under which their softmax best foretells the classes."""
    scores = (trials.scores[:, :-1] / trials.ticks[:, None]).T
    truth = np.eye(len(scores))[:, trials.classes] * 0.99 + 0.01 / len(scores)  # never quite certain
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
