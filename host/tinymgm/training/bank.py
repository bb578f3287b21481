"""Training a bank of MGMs."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tinymgm.training.calibrate import Trials, calibrate, temperature_of
from tinymgm.training.candidates import streams_for, tapped
from tinymgm.training.examples import Examples, draw
from tinymgm.training.job import Job, one_thread, spread
from tinymgm.training.learnable import learning_for, shares_of
from tinymgm.training.search import Search, visits_of
from tinymgm.training.sizing import budget, learning_views, preset_for, spare_slots, tick_shift_for
from tinymgm.training.spans import spans_for
from tinymgm.training.tables import entry_size, fit_tables, quantise, rare_lifts
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT, Bank, Stream, View
from tinymgm_codegen.model.decider import MOTION_CAP

JITTER_SLACK = 1.3


def train_bank(job: Job) -> Model:
    job.check_two_classes()
    if job.spare and not job.learnable:
        raise InputError("spare slots are for a model that learns; add --learnable")
    if job.options:
        raise InputError(f"{', '.join(job.options)}: only the paper preset takes that; leave it out")
    preset, rng = preset_for(job), np.random.default_rng(job.seed)
    tick_shift = tick_shift_for(job, preset)
    spans = spans_for(job, tick_shift)
    with one_thread():
        examples = draw(job, tick_shift, spans, preset.examples, rng)
        offered = streams_for(examples, job.signal)
        search = Search(examples, offered, preset.streams, budget(job, offered, spans), rng)
        chosen = search.run(preset.views, job.jobs, lambda share: job.progress(0.1 + 0.6 * share))
        streams, views = tapped(offered, chosen)
        visits = _visits(examples, streams, views)
        strangers = _visits(draw(job, tick_shift, spans, preset.examples // 4, rng, strangers=True), streams, views)
        tables, scores = _fit_and_try(job, examples, visits, strangers)
    bank = Bank(tick_shift, streams, views, tables.T.reshape(len(views), CELLS, -1), most_jitter=_most_jitter(examples))
    trials = Trials(scores, examples.lengths, examples.summed(examples.ticks.motion), examples.classes)
    decider, temperature = calibrate(trials, spans, bank.tick_bound), temperature_of(trials)
    if job.learnable:
        lead = float(np.median((scores[:, :-1].max(axis=1) - scores[:, :-1].mean(axis=1)) / trials.ticks))
        shares = shares_of(visits, examples.classes, learning_views(job, len(views)))
        bank = replace(bank, learning=learning_for(shares, spare_slots(job), temperature, lead))
        decider = decider.with_slots(bank.slots)
    counts = bytes(bank.counts_size)
    return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=temperature, counts=counts)


def _most_jitter(examples: Examples) -> int:
    """Enough for nearly all examples of the roughest class."""
    excess = examples.summed(examples.ticks.jitter - examples.ticks.motion) / examples.lengths
    roughest = max(np.quantile(excess[examples.classes == each], 0.95) for each in np.unique(examples.classes))
    return int(np.clip(np.ceil(roughest * JITTER_SLACK), 0, MOTION_CAP))


def _visits(examples: Examples, streams: Sequence[Stream], views: Sequence[View]) -> np.ndarray:
    return np.vstack([visits_of(examples.ticks.cells(streams, v)[examples.counted], examples.lengths) for v in views])


def _fit_rows(
    visits: np.ndarray, rows: np.ndarray, classes: np.ndarray, strangers: np.ndarray, count: int
) -> np.ndarray:
    return fit_tables(visits.compress(rows, axis=1), classes[rows], strangers, count)


def _fit_and_try(
    job: Job, examples: Examples, visits: np.ndarray, strangers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tables fitted to everyone, and each example's scores under tables fitted without its person."""
    folds = examples.trial_folds
    left_out = [folds == fold for fold in np.unique(folds) if (folds != fold).any()]
    trained_on = [np.ones(len(folds), bool), *(~rows for rows in left_out)]
    tasks = [(visits, rows, examples.classes, strangers, len(job.labels)) for rows in trained_on]
    fitted = spread(_fit_rows, tasks, job.jobs)

    def tried(tables: list[np.ndarray]) -> np.ndarray:
        scores = tables[0] @ visits
        for rows, without in zip(left_out, tables[1:], strict=True):
            scores[:, rows] = (without @ visits)[:, rows]
        return scores

    amounts = np.bincount(job.classes, np.maximum(job.lengths / (job.window or np.inf), 1))
    lifts = rare_lifts(tried(fitted), examples.classes, amounts) * CELLS / len(visits)
    step = entry_size(fitted[0] + lifts)
    entries = [quantise(tables + lifts, step) for tables in fitted]
    return entries[0], np.rint(tried(entries) * examples.lengths).astype(np.int64).T << SCORE_SHIFT
