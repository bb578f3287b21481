"""Trying a paper model on people or recordings that were left out of its training."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from tinymgm.reference.scorers import reference_for
from tinymgm.training.examples.variation import stretch
from tinymgm.training.folds import folds_of, lone_classes
from tinymgm.training.job import Job
from tinymgm.training.threshold import Trials, calibrate, temperature_of
from tinymgm_codegen.limits import MAX_CLASSES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import MOTION, TICKS, Bursts, Decider, Windows
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper

PAPER_FOLDS = 4
SPARE_SLOTS = 2
CHANGES = (0.9, 1.1)  # the factors by which distorted copies differ in tempo and in size
LONGEST_TRIAL = 2048  # At most this many samples of a whole recording are tried, as more would only cost time.


class Fold(NamedTuple):
    training: Job
    pieces: list[np.ndarray]  # windows or whole recordings that were left out, in random order
    classes: np.ndarray


def make_folds(job: Job, values: int) -> list[Fold]:
    """Folds for cross-validation, whose left-out pieces hold about `values` numbers (samples times channels) in all.

    The list is empty if no class has enough recordings to be both trained on and tried.
    """
    job, rng = _with_lone_recordings_cut(job), np.random.default_rng(job.seed)
    numbers, folds = folds_of(job.classes, job.people, PAPER_FOLDS), []
    for number in np.unique(numbers):
        kept = np.flatnonzero(numbers != number)
        tried = np.flatnonzero((numbers == number) & np.isin(job.classes, job.classes[kept]))
        length = job.window or LONGEST_TRIAL
        starts = [(i, start) for i in tried for start in _starts(len(job.recordings[i]), job.window)]
        if starts:
            chosen = [starts[i] for i in rng.permutation(len(starts))]
            pieces = [job.recordings[i][start : start + length] for i, start in chosen]
            recordings = [job.recordings[i] for i in kept]
            training = replace(job, recordings=recordings, classes=job.classes[kept], people=job.people[kept])
            folds.append(fewer(Fold(training, pieces, job.classes[[i for i, _ in chosen]]), values // PAPER_FOLDS))
    return folds


def distorted(job: Job) -> Fold:
    """A fold that trains on all the recordings, and is tried on copies of them in another tempo and size."""
    tempos, swings, sources = map(np.array, zip(*product(CHANGES, CHANGES, range(len(job.recordings))), strict=True))
    sizes = np.ceil(np.minimum(job.lengths[sources], LONGEST_TRIAL) / tempos).astype(np.int64)
    copies = stretch(job.recordings, sources, np.zeros(len(sources)), tempos, sizes)
    return Fold(job, [to_int16(copy * swing) for copy, swing in zip(copies, swings, strict=True)], job.classes[sources])


def fewer(fold: Fold, values: int) -> Fold:
    """The fold with only its first pieces, which hold about `values` numbers."""
    count = 1 + np.searchsorted(np.cumsum([piece.size for piece in fold.pieces]), values)
    return Fold(fold.training, fold.pieces[:count], fold.classes[:count])


def try_out(folds: Sequence[Fold], fit: Callable[[Job], Paper | Nearest]) -> Trials:
    scores, totals = [], []
    for fold in folds:
        reference = reference_for(_model(fold.training, fit(fold.training), Windows(1)))
        totals.append(reference.totals(fold.pieces))
        scores.append(reference.readout(totals[-1]))
    evidence, classes = np.concatenate(totals), np.concatenate([fold.classes for fold in folds])
    return Trials(np.concatenate(scores), evidence[:, TICKS], evidence[:, MOTION], classes)


def accuracy(trials: Trials) -> float:
    return float(np.mean(trials.scores[:, :-1].argmax(axis=1) == trials.classes))


def slots_for(job: Job) -> int:
    return min(len(job.labels) + (SPARE_SLOTS if job.spare is None else job.spare), MAX_CLASSES)


def finished(job: Job, scorer: Paper | Nearest, way: Windows | Bursts, trials: Trials | None) -> Model:
    """The model, with thresholds set from `trials`. If that is None, only motion that matches nothing is unknown."""
    if trials is None:
        return _model(job, scorer, way)
    return _model(job, scorer, way, calibrate(trials, way, scorer.tick_bound), temperature_of(trials))


def _model(
    job: Job, scorer: Paper | Nearest, way: Windows | Bursts, decider: Decider | None = None, temperature: int = 0
) -> Model:
    bias = scorer.grid.groups + 1 if isinstance(scorer, Paper) else -scorer.tick_bound
    decider = decider or Decider(way, (), bias).with_slots(scorer.slots)
    empty = bytes(scorer.counts_size)
    return Model(
        job.signal, job.labels, scorer, decider, preset=job.preset, temperature=temperature or 16, counts=empty
    )


def _starts(length: int, window: int | None) -> range:
    return range(0, max(length - window, 0) + 1, window) if window else range(1)


def _with_lone_recordings_cut(job: Job) -> Job:
    """The job, with every recording cut into parts if it has windows and some class has only one recording.

    The parts stand for different people, so that such a class can be both trained on and tried.
    """
    if not job.window or not lone_classes(job.classes, np.arange(len(job.classes))).any():
        return job
    parts = [np.array_split(each, np.clip(len(each) // job.window, 1, PAPER_FOLDS)) for each in job.recordings]
    classes, people = job.classes.repeat(list(map(len, parts))), np.concatenate([range(len(each)) for each in parts])
    return replace(job, recordings=[part for each in parts for part in each], classes=classes, people=people)
