"""The paper preset's C scorer against the reference, while both learn."""

import numpy as np
import pytest

from tests.models import random_samples
from tests.paper_models import random_paper_model, taught_table
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm_codegen.model.paper.transitions import COUNT_LIMIT, TAUGHT_HEADER


def assert_same(reference, compiled, samples, slot):
    for got, expected in zip(compiled.push_block(samples, slot), reference.push_block(samples, slot), strict=True):
        np.testing.assert_array_equal(got, expected)
    assert compiled.counts() == reference.counts()
    assert compiled.finish() == reference.finish()


@pytest.mark.parametrize(
    ("seed", "settings"),
    list(
        enumerate(
            [
                {},
                {"window": None, "capacity": 300, "tau": 3, "delay": 5, "pools": True},
                {"joint": True, "dimension": 3, "radius": 2, "capacity": 100, "pools": True},
                {"channels": 1, "dimension": 1, "capacity": 1, "window": 2},
                {"channels": 2, "radius": 0, "classes": 9, "capacity": 500},
                {"channels": 9, "capacity": 1000, "radius": 8},
                {"channels": 1, "trained": 0, "scales": ((2**14, 14),), "pools": True},
                {"trained": 12_000, "dimension": 4, "scales": ((2**14, 18),) * 3, "classes": 4},
            ]
        )
    ),
)
def test_any_mix_of_learning_and_classifying_agrees(seed, settings):
    model, rng = random_paper_model(seed, **settings), np.random.default_rng(seed)
    reference, compiled = Stream(model), CompiledStream(model)
    samples = random_samples(seed, 3000, len(model.signal.channels))
    fullest = 0
    for piece in np.split(samples, np.sort(rng.integers(len(samples), size=24))):
        slot, action = int(rng.integers(model.slots)), rng.random()
        assert_same(reference, compiled, piece, slot if action < 0.7 else None)
        fullest = max(fullest, len(taught_table(model, reference.counts()).counts))
        for stream in (reference, compiled):
            if action > 0.92:
                stream.forget(slot)
            elif action < 0.15:
                stream.reset()
    assert fullest > model.scorer.crowded


def test_counts_halve_before_they_saturate():
    model = random_paper_model(1, channels=1, capacity=200, trained=70_000)
    reference, compiled = Stream(model), CompiledStream(model)
    still, largest = np.zeros((22_000, 1), np.int16), []
    assert_same(reference, compiled, random_samples(0, 104, 1), 1)
    for _ in range(3):
        assert_same(reference, compiled, still[:21_800], 0)
        largest.append(taught_table(model, reference.counts()).counts.max())
    assert_same(reference, compiled, random_samples(1, 60, 1), 1)  # another slot's lesson ends the period
    assert_same(reference, compiled, still[:300], 1)
    assert largest[-1] > COUNT_LIMIT
    assert taught_table(model, reference.counts()).counts.max() == pytest.approx(largest[-1] / 2, abs=1)


def test_both_sides_refuse_the_same_damaged_counts():
    model, rng = random_paper_model(2, capacity=12), np.random.default_rng(2)
    compiled, samples = CompiledStream(model), random_samples(2, 300)
    compiled.learn(samples, 1)
    healthy, refused = compiled.counts(), 0
    for place in range(len(healthy)):
        for value in (0, 255, int(rng.integers(256))):
            damaged = healthy[:place] + bytes([value]) + healthy[place + 1 :]
            compiled.reset()
            compiled.restore(damaged)
            try:
                accepted = model.with_taught((), damaged)
            except ValueError:
                refused += 1
                assert compiled.counts() == model.counts
            else:
                assert_same(Stream(accepted), compiled, samples[:40], 1)
    assert TAUGHT_HEADER.size < refused < 2 * len(healthy)
