"""Training the paper preset with match="nearest", which scores motion by the nearest of the stored transitions.

A transition is a step from one state of the signal to a later one. Training only has to store them.
"""

from functools import partial

import numpy as np
from msgspec.structs import replace

from tinymgm.reference.paper.nearest import Embedder
from tinymgm.training.examples.timing import spans_for
from tinymgm.training.job import Job, one_thread
from tinymgm.training.paper.delays import choose_embedding
from tinymgm.training.paper.options import check_spans, check_width
from tinymgm.training.paper.trials import finished, make_folds, slots_for, try_out
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import Windows
from tinymgm_codegen.model.paper.nearest import MAX_CAPACITY, Nearest
from tinymgm_codegen.model.paper.scorer import MAX_WIDTH

ALPHA, BETA = 2.0, 3.0
MOST_TRAINED = 4096  # The most transitions that are kept of each class. Scoring takes time in proportion.
TAUGHT_BYTES = 2**19  # the bytes in each slot for transitions that are taught later
TRIAL_VALUES = 100_000


def train_nearest(job: Job) -> Model:
    if job.flash is not None or job.ram is not None:
        raise InputError("a model that matches the nearest transition runs on no board; leave out flash and ram")
    options, channels, way = job.options, len(job.signal.channels), spans_for(job, 0)
    delay, dimension = choose_embedding(job, 1, MAX_WIDTH // channels)
    check_width(channels, dimension)
    untrained = Nearest(
        delay,
        dimension,
        options.get("slide", max(delay - 1, 1)),
        options.get("alpha", ALPHA),
        options.get("beta", BETA),
        restart=way.longest if isinstance(way, Windows) else 0,
        slot_count=slots_for(job),
        trained=np.zeros((0, 1 + 2 * channels * dimension), np.int16),
        capacity=min(TAUGHT_BYTES // (4 * channels * dimension), MAX_CAPACITY),
    )
    check_spans(job, untrained.reach, untrained.tick_bound)
    folds = make_folds(job, TRIAL_VALUES)
    with one_thread():
        trials = try_out(folds, partial(_keep, untrained=untrained)) if folds else None
    return finished(job, _keep(job, untrained), way, trials)


def _keep(job: Job, untrained: Nearest) -> Nearest:
    parts = [untrained.trained]
    for slot in np.unique(job.classes):
        own = (job.recordings[i] for i in np.flatnonzero(job.classes == slot))
        found = np.concatenate([Embedder(untrained, recording.shape[1])(recording)[1] for recording in own])
        kept = np.linspace(0, len(found) - 1, min(len(found), MOST_TRAINED)).astype(int)
        parts.append(np.insert(found[kept], 0, slot, axis=1))
    return replace(untrained, trained=np.concatenate(parts))
