"""Training a bank of MGMs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from tinymgm.training.calibrate import Trials, calibrate, temperature_of
from tinymgm.training.candidates import streams_for
from tinymgm.training.examples import Examples, draw
from tinymgm.training.job import Job, one_thread, spread
from tinymgm.training.learnable import LEARNING_VIEWS, SPARE_SLOTS, learning_for, shares_of
from tinymgm.training.search import Search, visits_of
from tinymgm.training.spans import spans_for
from tinymgm.training.tables import entry_size, fit_tables, quantise
from tinymgm_codegen.bank import CELLS, SCORE_SHIFT, Bank, Stream, View
from tinymgm_codegen.decider import Gestures, Windows
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.learnable import GAINS, Learning
from tinymgm_codegen.limits import MAX_CLASSES
from tinymgm_codegen.model import Model
from tinymgm_codegen.sizes import Footprint


@dataclass(frozen=True)
class Preset:
    views: int
    streams: int
    tick_seconds: float  # at most
    examples: int


BANK_PRESETS = {
    "tiny": Preset(views=12, streams=6, tick_seconds=0.17, examples=8000),
    "default": Preset(views=24, streams=12, tick_seconds=0.17, examples=8000),
    "max": Preset(views=64, streams=28, tick_seconds=0.085, examples=10_000),
}
GESTURE_TICKS = 24  # at least, in a typical whole recording
WINDOW_TICKS = 16
CALIBRATION_FOLDS = 3


def tick_shift_for(job: Job, preset: Preset) -> int:
    """The longest tick that still resolves a limb's motion, and leaves a decision enough ticks."""
    enough = job.window / WINDOW_TICKS if job.window else np.median(job.lengths) / GESTURE_TICKS
    longest = min(preset.tick_seconds * job.signal.rate_hz, enough)
    shortest = job.window / 1024 if job.window else 1
    return int(np.clip(np.log2(max(longest, shortest, 1)), 0, 14))


def train_bank(job: Job) -> Model:
    if len(job.labels) < 2:
        raise InputError(f"there is only one class, {job.labels[0]!r}; add recordings of another, such as rest")
    if job.spare and not job.learnable:
        raise InputError("spare slots are for a model that learns; add --learnable")
    if job.options:
        raise InputError(f"{', '.join(job.options)}: only the paper preset takes that; leave it out")
    preset, rng = _preset_for(job), np.random.default_rng(job.seed)
    tick_shift = tick_shift_for(job, preset)
    spans = spans_for(job, tick_shift)
    with one_thread():
        examples = draw(job, tick_shift, spans, preset.examples, rng)
        offered = streams_for(examples, job.signal)
        search = Search(examples, offered, preset.streams, _budget(job, offered, spans), rng)
        chosen = search.run(preset.views, job.jobs, lambda share: job.progress(0.1 + 0.6 * share))
        streams, views = _renumber(offered, chosen)
        visits = _visits(examples, streams, views)
        strangers = _visits(draw(job, tick_shift, spans, preset.examples // 4, rng, strangers=True), streams, views)
        tables, scores = _fit_and_try(job, examples, visits, strangers)
    bank = Bank(tick_shift, streams, views, tables.T.reshape(len(views), CELLS, -1))
    trials = Trials(scores, examples.lengths, examples.motion, examples.classes)
    decider, temperature = calibrate(trials, spans, bank.tick_bound), temperature_of(trials)
    if job.learnable:
        lead = float(np.median((scores[:, :-1].max(axis=1) - scores[:, :-1].mean(axis=1)) / trials.ticks))
        shares = shares_of(visits, examples.classes, _learning_views(job, len(views)))
        bank = msgspec.structs.replace(bank, learning=learning_for(shares, _spare(job), temperature, lead))
        decider = decider.with_slots(bank.slots)
    counts = bytes(bank.counts_size)
    return Model(job.signal, job.labels, bank, decider, preset=job.preset, temperature=temperature, counts=counts)


def _spare(job: Job) -> int:
    return min(SPARE_SLOTS, MAX_CLASSES - len(job.labels)) if job.spare is None else job.spare


def _learning_views(job: Job, views: int) -> int:
    """Under a RAM budget, the counts take what a bank of the usual size leaves."""
    slots = len(job.labels) + _spare(job)
    room = LEARNING_VIEWS if job.ram is None else (job.ram - 450 - 20 * slots) // (CELLS * slots)
    return max(min(room, views, LEARNING_VIEWS), 1)


def _preset_for(job: Job) -> Preset:
    """Given flash to spend, the default grows into it."""
    preset, largest = BANK_PRESETS[job.preset], BANK_PRESETS["max"]
    if job.preset != "default" or job.flash is None:
        return preset
    views = min(job.flash // (CELLS * 4 * (len(job.labels) // 8 + 1)), largest.views)
    return replace(preset, views=views, streams=int(np.clip(views * 0.4 + 2, 4, largest.streams)))


def _budget(job: Job, streams: list[Stream], spans: Windows | Gestures) -> Callable[[list[View]], bool]:
    """Whether a bank of some views would fit. Refuses a budget that even one view would not."""
    if job.flash is None and job.ram is None:
        return lambda views: True

    def size(views: list[View]) -> Footprint:
        tables = np.broadcast_to(np.uint8(0), (len(views), CELLS, len(job.labels) + 1))
        surprises = tables.transpose(2, 0, 1)[:, : _learning_views(job, len(views))]
        learning = Learning(_spare(job), surprises, np.zeros(GAINS), 0, 0) if job.learnable else None
        return job.footprint(Bank(0, *_renumber(streams, views), tables, learning), spans)

    job.check_budget(size([((0, 0), (0, 1), (0, 2))]))
    return lambda views: job.fits(size(views))


def _renumber(streams: list[Stream], views: list[View]) -> tuple[tuple[Stream, ...], tuple[View, ...]]:
    """Keep only the streams that the views tap."""
    used = sorted({stream for view in views for stream, _ in view})
    number = used.index
    renumbered = (((number(a), i), (number(b), j), (number(c), k)) for (a, i), (b, j), (c, k) in views)
    return tuple(streams[i] for i in used), tuple(renumbered)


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
    folds = examples.folds % CALIBRATION_FOLDS
    left_out = [folds == fold for fold in np.unique(folds) if (folds != fold).any()]
    trained_on = [np.ones(len(folds), bool), *(~rows for rows in left_out)]
    tasks = [(visits, rows, examples.classes, strangers, len(job.labels)) for rows in trained_on]
    tables, *partial = spread(_fit_rows, tasks, job.jobs)
    step = entry_size(tables)
    scores = quantise(tables, step) @ visits
    for rows, fitted in zip(left_out, partial, strict=True):
        scores[:, rows] = (quantise(fitted, step) @ visits)[:, rows]
    return quantise(tables, step), np.rint(scores * examples.lengths).astype(np.int64).T << SCORE_SHIFT
