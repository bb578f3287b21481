"""Training a spotting model: from takes to views, tables and a threshold."""

import numpy as np

from tinymgm.training.candidates import tapped
from tinymgm.training.job import Job, one_thread
from tinymgm.training.sizing import Preset, preset_for
from tinymgm.training.spotting.fit import MomentFit
from tinymgm.training.spotting.learning import lessons_for
from tinymgm.training.spotting.levels import KEPT, Visited, last_settled, leaky_mean
from tinymgm.training.spotting.moments import best_moments, hard_moments
from tinymgm.training.spotting.pace import Pace, pace_for
from tinymgm.training.spotting.stage import Stage, Stager
from tinymgm.training.spotting.threshold import peak_heights, threshold_for
from tinymgm.training.spotting.views import Found, choose_views
from tinymgm.training.tables import entry_size, quantise
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT, Bank
from tinymgm_codegen.model.decider import AS_TRAINED, MOTION_CAP, Decider
from tinymgm_codegen.model.layout import LANES

# `tick_seconds` is not used, as the gestures' length sets the tick. `examples` is the number of scenes.
PRESETS = {
    "tiny": Preset(views=13, streams=8, tick_seconds=0, examples=2000, history=110),
    "default": Preset(views=21, streams=12, tick_seconds=0, examples=2400, history=148),
    "max": Preset(views=48, streams=20, tick_seconds=0, examples=4000),
}
# The presets for gestures that are harder to tell apart: those made with a loose strap, or of eight or more classes.
# From eight classes on, a row of a table no longer fits one 32-bit word, so the model is larger in any case.
LARGER_PRESETS = PRESETS | {"default": Preset(views=36, streams=18, tick_seconds=0, examples=2400)}
# How many ticks of everyday motion there are for each scene: when choosing the views, in each later round of `_fit`,
# and when setting the threshold.
FIRST_TICKS, FRESH_TICKS, HELD_OUT_TICKS = 55, 130, 400
STRANGERS = 0.5  # For each scene, this many gestures of no class are made up.
# For each scene, each round of `_fit` adds this many moments that the tables most easily take for a gesture.
HARD_MOMENTS = 0.6
HARD_ROUNDS, FIRST_STEPS, STEPS = 3, 16, 10
# A class gives events only within a range of motion: that of its examples, widened by this factor at both ends.
MOTION_SLACK = 2
POINTS_PER_NAT = 10  # Confidence rises by this many points for each nat (natural log odds) of lead.


def train_spotting(job: Job) -> Model:
    preset = preset_for(job, LARGER_PRESETS if len(job.labels) >= LANES or job.worn == "loose" else PRESETS)
    pace, rng = pace_for(job), np.random.default_rng(job.seed)
    with one_thread():
        stager = Stager(job, pace, rng)
        stage = stager.stage(preset.examples, preset.examples * FIRST_TICKS, int(preset.examples * STRANGERS))
        found = choose_views(job, preset, stager, stage, lambda share: job.progress(0.1 + 0.35 * share))
        tables, best = _fit(job, stager, stage, found)
        step = entry_size(tables)
        entries = quantise(tables, step)
        ranges = _motion_ranges(job, stage, best)
        held_out = stager.held_out(preset.examples * HELD_OUT_TICKS)
        leads = Visited(held_out.ticks, found.streams, found.views).leads(entries * np.float32(step))
        threshold = _threshold(job, pace, held_out, leads, ranges)

    by_view = entries.T.reshape(len(found.views), CELLS, -1)
    lessons = lessons_for(job, pace) if job.learnable else None
    bank = Bank(pace.tick_shift, *tapped(found.streams, found.views), by_view, rest=pace.rest, lessons=lessons)
    # `nat` is the board's score for a lead of one nat. KEPT, the share of a running sum that is left after each tick,
    # is a factor because the board reads its sums after they have lost the rest.
    nat = KEPT * (1 << SCORE_SHIFT) / step
    bias = int(np.clip(round(threshold * nat), -bank.tick_bound, bank.tick_bound))
    confidence_step = int(np.clip(round(nat / POINTS_PER_NAT), 1, bank.tick_bound // AS_TRAINED))
    decider = Decider(pace.way, ranges, bias, confidence_step=confidence_step).with_slots(bank.slots)
    temperature, counts = max(round(nat), 1), bytes(bank.counts_size)
    return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=temperature, counts=counts)


def _fit(job: Job, stager: Stager, stage: Stage, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """The tables, and the tick near the end of each gesture at which its class leads most.

    Each round adds the moments of other motion that the tables most easily take for a gesture, and fits again.
    """
    classes, visited = job.classes[stage.sources], Visited(stage.ticks, found.streams, found.views)
    count, hard = len(classes), int(len(classes) * HARD_MOMENTS)
    truth = np.concatenate([classes, classes, np.full(len(found.idle_moments), len(job.labels))])
    visits = visited.visits(np.concatenate([found.gesture_moments, found.idle_moments]))
    fit = MomentFit(len(job.labels), visits, truth, room=HARD_ROUNDS * hard)
    del visits
    tables = fit.tables(FIRST_STEPS)
    for done in range(HARD_ROUNDS):
        best = best_moments(stage, classes, visited.leads(tables, stage.stops.max() + 2))
        fit.replace(0, visited.visits(best))
        fresh = stager.stage(0, count * FRESH_TICKS, int(count * STRANGERS / 2)) if done else stage
        fresh_visited = Visited(fresh.ticks, found.streams, found.views) if done else visited
        fit.add(fresh_visited.visits(hard_moments(fresh, fresh_visited.leads(tables), hard, stager.rng)))
        tables = fit.tables(STEPS)
        job.progress(0.45 + 0.45 * (done + 1) / HARD_ROUNDS)
    return tables, best


def _motion_of(stage: Stage) -> np.ndarray:
    return KEPT * leaky_mean(stage.ticks.motion * stage.ticks.scored, last_settled(stage.ticks))


def _motion_ranges(job: Job, stage: Stage, best: np.ndarray) -> tuple[tuple[int, int], ...]:
    """The least and the most motion at which each class may give an event.

    These limits keep a still board from giving events, whatever the tables hold.
    """
    motion, classes = _motion_of(stage)[best], job.classes[stage.sources]
    ranges = [np.quantile(motion[classes == index], [0.02, 0.995]) for index in range(len(job.labels))]
    return tuple((int(low / MOTION_SLACK) + 1, min(int(high * MOTION_SLACK) + 2, MOTION_CAP)) for low, high in ranges)


def _threshold(job: Job, pace: Pace, stage: Stage, leads: np.ndarray, ranges: tuple[tuple[int, int], ...]) -> float:
    low, high = np.array(ranges)[leads.argmax(axis=0)].T
    motion = _motion_of(stage)
    heights = np.where(stage.idle & (low <= motion) & (motion <= high), leads.max(axis=0), -np.inf)
    hours = stage.idle.sum() * (1 << pace.tick_shift) / job.signal.rate_hz / 3600
    return threshold_for(peak_heights(heights, pace.way.wait + pace.way.quiet), hours, float(job.false_events))
