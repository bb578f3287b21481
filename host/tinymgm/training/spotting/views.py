"""Choosing a spotting model's views in rounds, each against the moments that the views so far most easily mistake."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.training.candidates import streams_for
from tinymgm.training.examples import Examples
from tinymgm.training.folds import folds_of
from tinymgm.training.job import Job
from tinymgm.training.pieces import FOLDS
from tinymgm.training.search import Search
from tinymgm.training.sizing import Preset, budget, history_bytes
from tinymgm.training.spotting.fit import MomentFit
from tinymgm.training.spotting.levels import Visited, ages_by_weight, last_settled
from tinymgm.training.spotting.moments import best_moments, hard_moments, idle_moments, late_moments
from tinymgm.training.spotting.stage import Stage, Stager
from tinymgm_codegen.model.bank import MAX_LAG, SymbolStream, View

# The views are chosen in this many rounds. Between rounds, half of the moments that should give no event are replaced
# by those that the views so far most easily take for a gesture.
ROUNDS = 4
SEARCH_MOMENTS, TICKS_OF_A_MOMENT = 3000, 16
ROUGH_STEPS = 8
DELAYED_SHARE = 0.5
FIRST_HISTORY = 0.6


class Found(NamedTuple):
    # All the symbol streams that the search could choose from, whether or not a view taps them.
    streams: list[SymbolStream]
    views: list[View]
    # Two ticks near the end of each gesture: first every gesture's best-scoring tick, and then a random one of each.
    gesture_moments: np.ndarray
    idle_moments: np.ndarray


class _DelayedSearch(Search):
    """A search that also tries views with the same extra lag on all three taps.

    Such a view sees a gesture's start while the others see its end, so the model can tell the order of its parts.
    """

    def _candidates(self, ranked: list[View]) -> list[View]:
        views = (view if view in ranked else self._delayed(view) for view in super()._candidates(ranked))
        return list(dict.fromkeys(filter(self._allowed, views)))

    def _delayed(self, view: View) -> View:
        room = MAX_LAG - max(lag for _, lag in view)
        delay = int(self.rng.integers(room + 1)) if self.rng.random() < DELAYED_SHARE else 0
        first, second, third = ((stream, lag + delay) for stream, lag in view)
        return first, second, third


def choose_views(job: Job, preset: Preset, stager: Stager, stage: Stage, progress: Callable[[float], None]) -> Found:
    offered, rng = _streams_of(job, stager.gesture_ticks()), stager.rng
    within_budget = budget(job, offered, stager.pace.tick_shift, stager.pace.way)
    classes = job.classes[stage.sources]

    def fits(history: float, views: list[View]) -> bool:
        return (history == np.inf or history_bytes(offered, views) <= history) and within_budget(views)

    best, late = late_moments(stage, rng), late_moments(stage, rng)
    idle = idle_moments(stage, len(classes) * 3 // 2, rng)
    all_classes = np.concatenate([classes, classes, np.full(len(idle), len(job.labels))])
    folds = np.tile(folds_of(job.classes, job.people, FOLDS)[stage.sources], 2)
    folds = np.concatenate([folds, rng.integers(FOLDS, size=len(idle))])
    views: list[View] = []
    settled = last_settled(stage.ticks)
    for done in range(1, ROUNDS + 1):
        some, given = rng.permutation(len(folds))[:SEARCH_MOMENTS], None
        if views:
            visited = Visited(stage.ticks, offered, views)
            rough = MomentFit(
                len(job.labels), visited.visits(np.concatenate([best, late, idle])[some]), all_classes[some]
            )
            leads = visited.leads(rough.tables(ROUGH_STEPS))
            best, hard = best_moments(stage, classes, leads), hard_moments(stage, leads, len(idle) // 2, rng)
            idle = np.concatenate([rng.permutation(idle)[len(hard) :], hard])
            given = visited.visits(np.concatenate([best, late, idle])[some]).T
        moments = np.concatenate([best, late, idle])[some, None]
        counted = np.maximum(moments - ages_by_weight(len(some), TICKS_OF_A_MOMENT, rng), settled[moments])
        bounds = np.arange(0, counted.size + 1, TICKS_OF_A_MOMENT)
        examples = Examples(stage.ticks, counted.ravel(), bounds, all_classes[some], folds[some], folds[some])
        # The RAM for the history is granted a little more in each round. The first views would otherwise take it all,
        # and leave the later ones no new symbol stream.
        history = preset.history * (FIRST_HISTORY + (1 - FIRST_HISTORY) * done / ROUNDS)
        search = _DelayedSearch(examples, offered, preset.streams, partial(fits, history), rng)
        search.go_on_from(views)
        views = search.run(-(-preset.views * done // ROUNDS), job.jobs, lambda share: None, given)
        progress(done / ROUNDS)
    return Found(offered, views, np.concatenate([best, late]), idle)


def _streams_of(job: Job, gestures: Ticks) -> list[SymbolStream]:
    """The symbol streams that the search may tap, cut at the quartiles of the gestures alone.

    Everyday motion would draw the cuts towards stillness.
    """
    one = np.zeros(1, np.int64)
    whole = Examples(gestures, np.arange(len(gestures)), np.array([0, len(gestures)]), one, one, one)
    return streams_for(whole, job.signal, job.worn)
