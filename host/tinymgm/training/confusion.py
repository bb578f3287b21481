"""Finding the classes that a model mixes up once a loose strap, or the other wrist, has turned the motion."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm.training.examples.timing import Timing, spans_for
from tinymgm.training.examples.windows import worn_pieces
from tinymgm.training.job import Job
from tinymgm.training.recipes import CLIPS, GESTURES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16

PIECES_PER_CLASS = 150
# Two classes are confused if more than this share of either's pieces is taken for the other. Guessing would give half.
# A gesture model has learnt its few takes by heart, so a little doubt about those means much on another day.
MOST_MIXED, MOST_MIXED_GESTURES = 0.2, 0.04


class Confusion(NamedTuple):
    first: str
    second: str
    share: float  # the larger of the two classes' shares of pieces that were taken for the other


def confusions(model: Model, job: Job) -> list[Confusion]:
    """The pairs of classes that the model mixes up, worst first.

    They are found on the job's own recordings. A model can tell mirror images apart by chance traits of a few takes,
    so gestures are varied as widely as on another day.
    """
    if job.task == "machine":
        return []
    rng, count = np.random.default_rng(job.seed), len(job.labels)
    tick_shift = model.scorer.tick.bit_length() - 1
    recipe, most = CLIPS, MOST_MIXED
    if job.task == "gestures":
        recipe, most = replace(CLIPS, variety=GESTURES.widest), MOST_MIXED_GESTURES
    pieces = worn_pieces(job, recipe, Timing(tick_shift, spans_for(job, tick_shift)), PIECES_PER_CLASS * count, rng)
    scores = way_for(reference_for(model)).rate([to_int16(piece) for piece in pieces.samples]).scores
    taken = np.zeros((count, count))
    np.add.at(taken, (pieces.classes, scores[:, :count].argmax(axis=1)), 1)
    taken /= np.maximum(taken.sum(axis=1, keepdims=True), 1)
    found = [
        Confusion(job.labels[first], job.labels[second], float(share))
        for first, second in combinations(range(count), 2)
        if (share := max(taken[first, second], taken[second, first])) > most
    ]
    return sorted(found, key=lambda each: -each.share)
