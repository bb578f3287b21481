"""Training a bank that decides on windows or bursts."""

import numpy as np
from msgspec.structs import replace

from tinymgm.training.anomaly import moves_like_a_limb, train_anomaly
from tinymgm.training.augment import ACTIVE_WEARER, WEARER
from tinymgm.training.calibrate import Trials, calibrate, most_jitter, temperature_of
from tinymgm.training.embedding import Embedding, choose_embedding
from tinymgm.training.everyday import Everyday
from tinymgm.training.examples import Examples, examples_of
from tinymgm.training.job import Job, one_thread, spread
from tinymgm.training.learnable import learning_for, shares_of
from tinymgm.training.pieces import shuffled, worn_pieces
from tinymgm.training.sizing import learning_views, plan_for, spare_slots
from tinymgm.training.spans import Timing
from tinymgm.training.strangers import strangers_for
from tinymgm.training.tables import entry_size, fit_tables, quantise, rare_lifts
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import CELLS, SCORE_SHIFT, Bank
from tinymgm_codegen.model.statistics import BINS, Statistics


def train_bank(job: Job) -> Model:
    if not job.window:
        job.check_two_classes()
    (preset, timing), rng = plan_for(job), np.random.default_rng(job.seed)
    if preset.statistics and _watches_for_anomalies(job):
        return train_anomaly(job, timing.tick_shift)
    with one_thread():
        variety = ACTIVE_WEARER if timing.window and job.signal.spatial else WEARER
        known = worn_pieces(job, timing, preset.examples, variety, rng)
        embedding, strangers = choose_embedding(job, preset, timing, known, strangers_for(job, timing, known, rng), rng)
        examples = examples_of(shuffled([known, strangers], rng), job, timing)
        visits = embedding.visits(examples, timing)
        bank, scores, fitted_scores = _fit_and_try(job, timing, embedding, examples, visits)
    rows = examples.classes < len(job.labels)
    motion, jitter = examples.summed(examples.ticks.motion), examples.summed(examples.ticks.jitter)
    trials = Trials(*(each[rows] for each in (scores, examples.lengths, motion, examples.classes, fitted_scores)))
    bank = replace(bank, most_jitter=most_jitter(trials, jitter[rows]))
    decider, temperature = calibrate(trials, timing.way, bank.tick_bound), temperature_of(trials)
    if job.learnable:
        lead = float(np.median((trials.scores[:, :-1].max(axis=1) - trials.scores[:, :-1].mean(axis=1)) / trials.ticks))
        shares = shares_of(visits, examples.classes, learning_views(job, len(bank.views)))[: len(job.labels)]
        bank = replace(bank, learning=learning_for(shares, spare_slots(job), temperature, lead))
        decider = decider.with_slots(bank.slots)
    counts = bytes(bank.counts_size)
    return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=temperature, counts=counts)


def _watches_for_anomalies(job: Job) -> bool:
    """Whether the job has one class and nothing to train it against, so that whatever is unlike it must be unknown.

    A limb's motion can be trained against everyday motion, but a machine's cannot. Nor is a machine's trained against
    its ignored recordings, since the next fault will be unlike them.
    """
    if len(job.labels) > 1 or job.first_batch or (Everyday.serves(job.signal) and moves_like_a_limb(job)):
        return False
    if job.learnable:
        raise InputError(
            f"{job.labels[0]!r} is the only class and is no limb's motion, so the model would watch for anomalies, "
            "which cannot be taught; leave out --learnable, or add a second class"
        )
    return True


def _fit_and_try(
    job: Job, timing: Timing, embedding: Embedding, examples: Examples, visits: np.ndarray
) -> tuple[Bank, np.ndarray, np.ndarray]:
    """The bank, and two sets of scores for the examples.

    The first is from tables that were fitted without the example's fold. The second is from the bank itself.
    """
    views, classes = len(embedding.views), len(job.labels)
    folds, known = examples.trial_folds, examples.classes < classes
    left_out = [folds == fold for fold in np.unique(folds[known]) if (folds[known] != fold).any()]
    trained_on = [np.ones(len(folds), bool), *(~rows for rows in left_out)]
    fitted = spread(fit_tables, [(visits, rows, examples.classes, classes, views) for rows in trained_on], job.jobs)

    def tried(tables: list[np.ndarray]) -> np.ndarray:
        everyone, *others = np.split(np.vstack(tables).astype(np.float32) @ visits, len(tables))
        return np.array([np.select(left_out, others, everyone) if others else everyone, everyone])

    amounts = np.bincount(job.classes, np.maximum(job.lengths / (job.window or np.inf), 1))
    lifts, cells = rare_lifts(tried(fitted)[0][:, known], examples.classes[known], amounts) / views, views * CELLS
    for tables in fitted:
        tables[:, :cells] += lifts

    # `step` is the log odds that one unit of a view's entry stands for. One unit of a statistic's entry stands for
    # `weight` / `hop` times as much, so that both kinds of table use the whole range of an entry.
    step, hop, weight = entry_size(fitted[0][:, :cells]), (timing.window or 2) // 2, 1
    if embedding.statistics:
        weight = int(np.clip(round(hop * entry_size(fitted[0][:, cells:]) / step), 1, 4 * hop))
    scales = np.where(np.arange(len(visits)) < cells, 1, weight / hop)
    entries = [quantise(tables / scales, step) for tables in fitted]
    scores = np.rint(tried([each * scales for each in entries]) * examples.lengths).astype(np.int64) << SCORE_SHIFT

    by_view, by_statistic = np.split(entries[0].T, [cells])
    statistics = None
    if embedding.statistics:
        statistics = Statistics(hop, embedding.statistics, by_statistic.reshape(-1, BINS, classes + 1), weight)
    tables = by_view.reshape(views, CELLS, -1)
    bank = Bank(
        timing.tick_shift,
        tuple(embedding.streams),
        tuple(embedding.views),
        tables,
        rest=timing.rest,
        statistics=statistics,
    )
    return bank, scores[0].T, scores[1].T
