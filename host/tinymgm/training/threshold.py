"""Setting a model's thresholds for deciding, from the scores of examples that it was not trained on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from tinymgm.reference.decide import leads, margins
from tinymgm.reference.peaks import PeakFinder
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.stage import SETTLING_TICKS, Passage, Stage
from tinymgm.training.logistic import log_shares
from tinymgm.training.recipes import CLIPS, Recipe
from tinymgm.training.tables import Rounding, TableFit
from tinymgm_codegen.model.decider import AS_TRAINED, MOTION_CAP, Bursts, Decider, Spotting, Windows

Ranges = tuple[tuple[int, int], ...]

LOST = 0.04  # For whole recordings, the threshold is set so that this share of the right answers becomes unknown.
# For windows, the threshold is set so that this share of them, right or wrong, becomes unknown.
UNKNOWN_WINDOWS = 0.065
# A window changes the label at once only if its best class wins by a margin, and otherwise waits for a second window.
# The margin is set so that this share of the right answers falls short of it.
DOUBTED = 0.3
JITTER_SLACK = 1.3
USUAL_CONFIDENCE = 90  # The median right answer gets this confidence.
# A rate of false events is worked out from at least this many of the highest peaks. Fewer would not show it.
TAIL_PEAKS = 60
NATS_PER_FOLD = 0.8  # The least threshold falls by this much when e times as many false events are allowed.
POINTS_PER_NAT = 10  # A gesture's confidence rises by this many points for each nat (natural log odds) of lead.
DOUBT_NATS = 0.3  # A peak's height on another day is taken to be this uncertain.


@dataclass(frozen=True)
class Trials:
    """How examples scored on models that were trained without them. Each array has a row for each example."""

    scores: np.ndarray  # a score for each slot, and then the background's
    ticks: np.ndarray
    motion: np.ndarray  # the example's motion, summed over its ticks
    classes: np.ndarray
    # The scores under the finished model, which was trained on these examples too.
    fitted_scores: np.ndarray | None = None


def calibrate(trials: Trials, way: Windows | Bursts, tick_bound: int, recipe: Recipe = CLIPS) -> Decider:
    ranges = motion_ranges(trials.motion / trials.ticks, trials.classes, trials.scores.shape[1] - 1, recipe)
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


def motion_ranges(motion: np.ndarray, classes: np.ndarray, slots: int, recipe: Recipe) -> Ranges:
    """The least and the most motion per tick at which each slot is answered, from the motion of the examples."""
    ranges, slack = [(0, MOTION_CAP)] * slots, recipe.motion_slack
    for index in np.unique(classes):
        low, middle, high = np.quantile(motion[classes == index], [0.02, 0.5, 0.995])
        least = int(low / slack) if middle > recipe.calm * np.quantile(motion, 0.75) else 0
        ranges[index] = (least, min(int(max(high, np.median(motion) / 2) * slack) + 2, MOTION_CAP))
    return tuple(ranges)


def least_lead(supply: GestureSupply, fit: TableFit, rounding: Rounding, ranges: Ranges) -> float:
    """The lead, in nats, that an event needs.

    Everyday motion must keep to the wanted rate of false events. So must the user's own streams, each tried on tables
    that were fitted without it, and the recordings to ignore. "balanced" asks for the best F1 on those streams instead.
    """
    job, tables = supply.job, fit.tables
    rate = 1 if job.false_events == "balanced" else job.false_events
    least = supply.recipe.least_threshold - NATS_PER_FOLD * float(np.log(rate))

    def tried(stages: Iterable[Stage], tables: np.ndarray) -> list[Peaks]:
        rounded = rounding.rounded(tables)
        return [_peaks_of(stage, stage.leads(fit.embedding, rounded), ranges, supply, least) for stage in stages]

    own = []
    for fold in sorted({section.fold for section in supply.sections}):
        sections = [section for section in supply.sections if section.fold == fold]
        unseeing = fit.without(fold) if len(sections) < len(supply.sections) else tables
        own += tried(supply.as_recorded(sections), unseeing)
    ignored = Peaks.joined(tried(supply.as_recorded([Passage(each, 0) for each in job.ignored]), tables))
    if job.false_events == "balanced":
        return max(Peaks.joined([*own, ignored]).best_f1(), ignored.at_most(rate))
    everyday = Peaks.joined(tried(supply.validation(), tables))
    return max(everyday.at_rate(rate), Peaks.joined(own).at_most(rate), ignored.at_most(rate), least)


@dataclass(frozen=True)
class Peaks:
    """The heights, in nats, of the peaks of the lead in some motion. Each gives an event if it passes the threshold."""

    false: np.ndarray  # highest first
    right: np.ndarray  # one for each gesture, or minus infinity if it has no peak of its class
    hours: float

    @staticmethod
    def joined(parts: list["Peaks"]) -> "Peaks":
        false, right = (np.concatenate([[], *(getattr(part, name) for part in parts)]) for name in ("false", "right"))
        return Peaks(np.sort(false)[::-1], right, sum(part.hours for part in parts))

    def at_most(self, rate: float) -> float:
        """A threshold that no more than `rate` false peaks an hour pass."""
        allowed = int(rate * self.hours)
        return float(self.false[allowed]) + DOUBT_NATS if allowed < len(self.false) else -np.inf

    def at_rate(self, rate: float) -> float:
        """The threshold that `rate` false peaks an hour would pass, if their number falls off exponentially with it."""
        allowed = rate * self.hours
        tail = self.false[: max(TAIL_PEAKS, int(allowed) + 1)]
        if len(tail) < max(allowed, 2):
            return -np.inf
        return float(tail[-1] + (tail.mean() - tail[-1]) * np.log(len(tail) / allowed))

    def best_f1(self) -> float:
        tried = np.arange(-2, 6, 0.05)
        caught = np.array([expit((self.right - threshold) / DOUBT_NATS).sum() for threshold in tried])
        wrong = np.array([expit((self.false - threshold) / DOUBT_NATS).sum() for threshold in tried])
        return float(tried[np.argmax(caught / (len(self.right) + caught + wrong))])


def _peaks_of(stage: Stage, leads: np.ndarray, ranges: Ranges, supply: GestureSupply, least: float) -> Peaks:
    """The peaks that a board would find, if its threshold were near `least`. Far lower ones are left out."""
    (tick_shift, way, *_), counted = supply.timing, stage.ticks.numbers >= SETTLING_TICKS
    assert isinstance(way, Spotting)
    high = np.flatnonzero(counted & stage.ticks.scored & (leads.max(axis=0) > least - 2))
    heights, classes = np.zeros((2, len(counted)), np.int64)
    classes[high], motion = leads[:, high].argmax(axis=0), stage.motion()[high]
    slowest, fastest = np.array(ranges)[classes[high]].T
    sure, scale = AS_TRAINED / POINTS_PER_NAT, 1000
    heights[high] = (leads[classes[high], high] - least + sure) * scale * ((slowest <= motion) & (motion <= fastest))
    ticks, tops, labels = np.array(PeakFinder(way, int(sure * scale)).push(heights, classes)[0]).reshape(-1, 3).T
    tops = tops / scale + least - sure

    right, free = np.full(len(stage.classes), -np.inf), np.ones(len(ticks), bool)
    for number, span in enumerate(np.searchsorted(ticks, [stage.starts, stage.stops + stage.grace + 1]).T):
        near = np.arange(*span)
        if len(near := near[free[near] & (labels[near] == stage.classes[number])]):
            claimed = near[tops[near].argmax()]
            right[number], free[claimed] = tops[claimed], False
    return Peaks(tops[free], right, counted.sum() * (1 << tick_shift) / supply.job.signal.rate_hz / 3600)
