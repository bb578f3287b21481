"""Paper models for tests: random ones, and classifiers that have nothing to cross-validate."""

import numpy as np

from tests.models import plain_signal, random_decider, random_samples
from tinymgm import Classifier
from tinymgm.reference.paper.embed import transitions
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.paper.scorer import Grid, Paper
from tinymgm_codegen.model.paper.transitions import Table, read_taught


def taught_table(model, counts):
    return Table.from_records(read_taught(counts, model.scorer.grid.record_size)[0])


def paper_classifier(**settings):
    given = {"rate_hz": 50, "unit": "mg", "window": 64, "delay": 3, "dimension": 2, "bins": 20, "joint": False}
    return Classifier("paper", **given | settings)


def random_paper_model(
    seed, classes=3, channels=3, window=32, capacity=40, radius=1, trained=400, pools=False, **settings
):
    """With one spare slot. `settings` are the grid's."""
    rng = np.random.default_rng(seed)
    scales = tuple((int(rng.integers(2**13, 2**14)), int(rng.integers(19, 23))) for _ in range(channels))
    grid = Grid(**{"delay": 2, "dimension": 2, "tau": 1, "bins": 50, "joint": False, "scales": scales} | settings)
    keys = [transitions(grid, [random_samples(seed + slot, trained + 1, channels)], slot) for slot in range(classes)]
    table = Table.tally(np.concatenate(keys).reshape(-1, keys[0].shape[2])).unsaturated()
    scorer = Paper(grid, radius, classes + 1, table.records(), capacity, pools)
    decider = random_decider(rng, scorer.slots, window and window // 2)
    labels = tuple(f"class{index:03}" for index in range(classes))
    return Model(plain_signal(channels), labels, scorer, decider, preset="paper", counts=bytes(scorer.counts_size))
