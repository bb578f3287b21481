"""Choosing what a bank looks at: its statistics, and then its views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinymgm.training.candidates import streams_for, tapped
from tinymgm.training.examples import Examples, examples_of
from tinymgm.training.job import Job
from tinymgm.training.pieces import Pieces, shuffled
from tinymgm.training.search import Search, visits_of
from tinymgm.training.sizing import Preset, affordable, budget, history_bytes
from tinymgm.training.spans import Timing
from tinymgm.training.statistics import bin_visits, ranked_statistics
from tinymgm.training.strangers import Strangers
from tinymgm.training.tables import fit_tables
from tinymgm_codegen.model.bank import CELLS, SymbolStream, View
from tinymgm_codegen.model.statistics import Statistic

# This share of the views, symbol streams and history is chosen last, to tell the classes from hard strangers: those
# that are most easily taken for a class.
LATE_SHARE = 0.25
HARD_SHARE = 0.3  # This share of `Strangers.pool` counts as hard.
SEARCH_EXAMPLES = 2500  # The search for views uses at most this many examples of the classes.
SEARCH_STRANGERS = 0.5  # The search has this many strangers for each example of a class.
# An example lies wholly in one bin of a statistic, but is spread over many cells of a view. Scaling the bins by
# this factor keeps them from outweighing the cells in the search's rough fit.
BIN_WEIGHT = 0.3


class Embedding(NamedTuple):
    streams: Sequence[SymbolStream]
    views: Sequence[View]
    statistics: tuple[Statistic, ...]

    def visits(self, examples: Examples, timing: Timing) -> np.ndarray:
        """The share of each example that falls in each cell of each view, and then in each bin of each statistic.

        The result has a row for each cell or bin, and a column for each example.
        """
        cells = (examples.ticks.cells(self.streams, view)[examples.counted] for view in self.views)
        bins = bin_visits(examples, self.statistics, timing.window)
        return np.vstack([*(visits_of(each, examples.lengths) for each in cells), bins])


def choose_embedding(
    job: Job, preset: Preset, timing: Timing, known: Pieces, strangers: Strangers, rng: np.random.Generator
) -> tuple[Embedding, Pieces]:
    """The bank's symbol streams, views and statistics, and the strangers to fit its tables against.

    The statistics are chosen first, as they cost least. Most views are then chosen to tell the classes apart where the
    statistics do not. The last views are chosen against the hard strangers: those that a rough model most easily takes
    for a class. The strangers that are returned include the hard ones.
    """
    some = known.first(min(SEARCH_EXAMPLES, preset.examples // 2))

    def with_some(others: Pieces) -> Examples:
        return examples_of(shuffled([some, others.first(round(SEARCH_STRANGERS * len(some)))], rng), job, timing)

    plain = examples_of(some, job, timing) if len(job.labels) > 1 else with_some(strangers.usual)
    offered = streams_for(plain, job.signal, job.worn)
    statistics: tuple[Statistic, ...] = ()
    if timing.window and preset.statistics:
        ranked = ranked_statistics(plain, timing.window, invariant=job.worn == "any")
        statistics = affordable(job, timing, offered, ranked[: preset.statistics])
    within_budget = budget(job, offered, timing.tick_shift, timing.way, statistics)

    def extended(views: list[View], examples: Examples, share: float) -> list[View]:
        def fits(views: list[View]) -> bool:
            return history_bytes(offered, views) <= share * preset.history and within_budget(views)

        search = Search(examples, offered, round(share * preset.streams), fits, rng)
        search.go_on_from(views)
        given = Embedding(offered, views, statistics).visits(examples, timing)
        given[len(views) * CELLS :] *= BIN_WEIGHT
        count = round(share * preset.views)
        return search.run(count, job.jobs, lambda done: job.progress(0.1 + 0.6 * share * done), given)

    if strangers.pool is None:
        return Embedding(*tapped(offered, extended([], plain, 1)), statistics), strangers.usual
    early = extended([], plain, 1 - LATE_SHARE)
    rough, examples = Embedding(offered, early, statistics), with_some(strangers.usual)
    everyone = np.ones(len(examples.classes), bool)
    tables = fit_tables(rough.visits(examples, timing), everyone, examples.classes, len(job.labels), len(early))
    scores = tables @ rough.visits(examples_of(strangers.pool, job, timing), timing)
    hardest = np.argsort(scores[-1] - scores[:-1].max(axis=0), kind="stable")[: round(HARD_SHARE * scores.shape[1])]
    hard = strangers.pool.take(rng.permutation(hardest))
    views = extended(early, with_some(hard), 1)
    return Embedding(*tapped(offered, views), statistics), shuffled([strangers.usual, hard], rng)
