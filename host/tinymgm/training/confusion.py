"""Finding the classes that a model mixes up once a loose strap, or the other wrist, has turned the motion."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm.training.augment import WEARER
from tinymgm.training.job import Job
from tinymgm.training.pieces import cut
from tinymgm.training.spans import Timing, spans_for
from tinymgm.training.wearing import as_worn
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16

PIECES_PER_CLASS = 100
# Two classes are confused if more than this share of their pieces is mixed up. Guessing would mix up half.
MOST_MIXED = 0.2


class Confusion(NamedTuple):
    first: str
    second: str
    share: float  # the share of the two classes' pieces that were taken for the other of the two


def confusions(model: Model, job: Job) -> list[Confusion]:
    """The pairs of classes that the model mixes up, worst first.

    They are found on the job's own recordings, so on new ones the model will do no better.
    """
    rng, count = np.random.default_rng(job.seed), len(job.labels)
    tick_shift = model.scorer.tick.bit_length() - 1
    timing = Timing(tick_shift, spans_for(job, tick_shift))
    pieces = cut(job, timing, PIECES_PER_CLASS * count, WEARER.speed, rng)
    as_worn(pieces.samples, job, rng)
    scores = way_for(reference_for(model)).rate([to_int16(piece) for piece in pieces.samples]).scores
    taken = np.zeros((count, count))
    np.add.at(taken, (pieces.classes, scores[:, :count].argmax(axis=1)), 1)
    found = []
    for pair in combinations(range(count), 2):
        among = taken[np.ix_(pair, pair)]
        if (share := 1 - among.trace() / among.sum() if among.any() else 0) > MOST_MIXED:
            found.append(Confusion(job.labels[pair[0]], job.labels[pair[1]], float(share)))
    return sorted(found, key=lambda each: -each.share)
