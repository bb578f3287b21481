"""A learnable bank in C against the reference."""

import numpy as np
import pytest

from tests.models import random_model, random_samples
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm.reference.cell_learning import TaughtCells


@pytest.mark.parametrize(("seed", "classes", "window"), [(0, 2, 32), (1, 8, None), (2, 7, 16), (3, 20, 64)])
def test_learning_forgetting_and_classifying_agree_past_saturation(seed, classes, window):
    model, rng = random_model(seed, classes, window=window, learnable=True), np.random.default_rng(seed)
    reference, compiled = Stream(model), CompiledStream(model)
    taught_ticks = 0
    for step in range(30):
        samples = random_samples(step, int(rng.integers(1, 900)) * model.scorer.tick + 1)
        slot = [0, 0, model.slots - 1, 1, None][step % 5]
        taught_ticks += (slot == 0) * len(samples) // model.scorer.tick
        if step == 17:
            for stream in (reference, compiled):
                stream.forget(model.slots - 1)
                stream.reset()
        assert compiled.learn(samples, slot) == reference.learn(samples, slot)
        assert compiled.counts() == reference.counts()
    assert compiled.finish() == reference.finish()
    assert 0 < TaughtCells(model.scorer, reference.counts()).ticks[0] < taught_ticks / 2


def test_any_stored_bytes_score_alike():
    model = random_model(4, learnable=True)
    noise = np.random.default_rng(4).choice([0, 1, 254, 255], len(model.counts)).astype(np.uint8).tobytes()
    reference, compiled = Stream(model), CompiledStream(model)
    for stream in (reference, compiled):
        stream.restore(noise)
    for slot in range(model.slots):
        samples = random_samples(slot, 400)
        assert compiled.learn(samples, slot) == reference.learn(samples, slot)
    assert compiled.counts() == reference.counts() != noise


def test_an_export_starts_with_what_was_taught():
    model, samples = random_model(5, learnable=True), random_samples(5, 2000)
    teacher = Stream(model)
    teacher.learn(samples, 3)
    taught = model.with_taught(["new"], teacher.counts())
    decisions = CompiledStream(taught).push(samples)
    assert decisions == Stream(taught).push(samples)
    assert "new" in {decision.label for decision in decisions}
    assert taught.hash == model.hash
