"""Finishing a bank: its fitted tables are rounded and given thresholds, and become a model."""

from itertools import islice

import numpy as np
from msgspec.structs import replace

from tinymgm.training import threshold
from tinymgm.training.budget import Budget, spare_slots
from tinymgm.training.embedding import Embedding, Examples
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.stage import KEPT
from tinymgm.training.examples.timing import Timing
from tinymgm.training.examples.windows import WindowSupply
from tinymgm.training.job import Job, spread
from tinymgm.training.logistic import one_hot
from tinymgm.training.tables import Rounding, TableFit, rare_lifts
from tinymgm.training.teaching import COUNTED_VIEWS, cell_counts_for, lessons_for
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT, Bank
from tinymgm_codegen.model.decider import AS_TRAINED, Decider, Spotting
from tinymgm_codegen.model.path_learning import MOST_KEPT
from tinymgm_codegen.model.statistics import BINS, Statistics


def gesture_model(supply: GestureSupply, fit: TableFit) -> Model:
    job, timing, embedding = supply.job, supply.timing, fit.embedding
    rounding = Rounding.of(fit.tables, embedding.cells, None)
    bank = _bank_of(embedding, timing, fit.tables, rounding)
    if job.learnable:
        bank = replace(
            bank, path_learning=lessons_for(job, timing, Budget(job, timing).most_taught(embedding, MOST_KEPT))
        )
    ranges = threshold.motion_ranges(supply.motions, supply.classes, len(job.labels), supply.recipe)
    ranges = tuple((max(least, 1), most) for least, most in ranges)  # A still board must never give an event.
    # The board's score for a lead of one nat. It reads its sums after they have leaked.
    nat = KEPT * (1 << SCORE_SHIFT) / rounding.step
    bias = np.clip(round(threshold.least_lead(supply, fit, rounding, ranges) * nat), -bank.tick_bound, bank.tick_bound)
    step = np.clip(round(nat / threshold.POINTS_PER_NAT), 1, bank.tick_bound // AS_TRAINED)
    return _model_of(job, bank, Decider(timing.way, ranges, int(bias), confidence_step=int(step)), max(round(nat), 1))


def window_model(supply: WindowSupply, fit: TableFit, examples: Examples) -> Model:
    job, timing, embedding = supply.job, supply.timing, fit.embedding
    assert not isinstance(timing.way, Spotting)
    known = examples.where(examples.classes < len(job.labels))
    folds = np.unique(known.folds) if np.ptp(known.folds) else np.zeros(0)
    tables = np.array([fit.tables, *spread(fit.without, [(fold,) for fold in folds], job.jobs)])

    def tried(tables: np.ndarray) -> np.ndarray:
        """Two sets of scores: from the tables that were fitted without each example's fold, and from the bank's own."""
        own, *others = embedding.scores(tables, known)
        return np.array([np.select([known.folds == fold for fold in folds], others) if others else own, own])

    amounts = np.bincount(job.classes, np.maximum(job.lengths / (job.window or np.inf), 1))
    tables[..., : embedding.cells] += rare_lifts(tried(tables)[0], known.classes, amounts) / len(embedding.views)
    rounding = Rounding.of(tables[0], embedding.cells, timing.window)
    per_tick = tried(np.array([rounding.rounded(each) for each in tables])) / rounding.step
    left_out, own = np.rint(per_tick * known.lengths).astype(np.int64).swapaxes(1, 2) << SCORE_SHIFT
    trials = threshold.Trials(left_out, known.lengths, known.summed(known.ticks.motion), known.classes, own)

    bank, temperature = _bank_of(embedding, timing, tables[0], rounding), threshold.temperature_of(trials)
    bank = replace(bank, most_jitter=threshold.most_jitter(trials, known.summed(known.ticks.jitter)))
    decider = threshold.calibrate(trials, timing.way, bank.tick_bound, supply.recipe)
    if job.learnable:
        views = Budget(job, timing).most_taught(embedding, min(COUNTED_VIEWS, len(bank.views)))
        members = one_hot(known.classes) / np.bincount(known.classes)[:, None]
        shares = np.stack([members @ visits.T for visits in islice(embedding.visits(known), views)], axis=1)
        lead = float(np.median((left_out[:, :-1].max(axis=1) - left_out[:, :-1].mean(axis=1)) / known.lengths))
        bank = replace(bank, cell_learning=cell_counts_for(shares, spare_slots(job), temperature, lead))
    return _model_of(job, bank, decider, temperature)


def _bank_of(embedding: Embedding, timing: Timing, tables: np.ndarray, rounding: Rounding) -> Bank:
    by_view, by_statistic = np.split(rounding.entries(tables).T, [embedding.cells])
    statistics = None
    if embedding.statistics:
        bins = by_statistic.reshape(-1, BINS, len(tables))
        statistics = Statistics(timing.way.longest // 2, embedding.statistics, bins, rounding.weight)
    cells = by_view.reshape(-1, CELLS, len(tables))
    return Bank(timing.tick_shift, *embedding.tapped(), cells, rest=timing.rest, statistics=statistics)


def _model_of(job: Job, bank: Bank, decider: Decider, temperature: int) -> Model:
    decider, counts = decider.with_slots(bank.slots), bytes(bank.counts_size)
    return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=temperature, counts=counts)
