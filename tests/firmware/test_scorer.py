"""The C scorer against the reference."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.models import random_model, random_samples, with_invariants, with_modes
from tests.motions import motion
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm_codegen.model.bank import ENTRY_MAX
from tinymgm_codegen.model.counter import counter_for


def assert_same(model, samples, seed=0):
    """The reference takes the samples in uneven pieces, and both finish on the way."""
    reference, compiled = Stream(model), CompiledStream(model)
    assert compiled.finish() == reference.finish()
    decisions = []
    for piece in np.split(samples, np.sort(np.random.default_rng(seed).integers(len(samples), size=12))):
        expected = reference.push(piece)
        assert compiled.push(piece) == expected
        assert compiled.finish() == reference.finish()
        decisions += expected
    assert decisions
    return decisions


@pytest.mark.parametrize(
    ("seed", "classes"), list(enumerate([2, 2, 3, 4, 5, 6, 7, 7, 8, 9, 12, 15, 16, 17, 23, 24, 31, 32, 120]))
)
def test_random_models_agree(seed, classes):
    channels, window = [3, 1, 6, 2, 20][seed % 5], [32, None, 2, 128][seed % 4]
    model = random_model(seed, classes, channels, window, views=2 if classes > 32 else None)
    assert_same(model, random_samples(seed, 6000, channels), seed)


@pytest.mark.parametrize("window", [16, None])
def test_agreement_covers_unknown_labels_and_events(window):
    decisions = assert_same(random_model(40, 4, window=window, views=6), random_samples(40, 20_000))
    assert len({decision.index for decision in decisions}) > 2
    assert any(decision.label is None for decision in decisions)
    assert any(decision.event for decision in decisions)


@pytest.mark.parametrize("window", [2, None])
def test_the_largest_entries_and_motion_overflow_nothing(window):
    model = random_model(1, 7, window=window, views=40)
    tables = np.full_like(model.scorer.tables, ENTRY_MAX)
    tables[:, ::2, 1] = 0
    model = replace(model, scorer=replace(model.scorer, tables=tables, tick_shift=0))
    samples = np.tile(np.array([[32767] * 3, [-32768] * 3], np.int16), (2**18, 1))
    assert len(samples) * model.scorer.tick_bound > 2**32
    reference, compiled = Stream(model), CompiledStream(model)
    for got, expected in zip(compiled.push_block(samples), reference.push_block(samples), strict=True):
        np.testing.assert_array_equal(got, expected)
    assert compiled.finish() == reference.finish()
    assert min(compiled.finish().scores[2:]) > 2**27


@pytest.mark.parametrize("seed", range(8))
def test_invariants_and_modes_agree(seed):
    channels = [3, 3, 6][seed % 3]
    model = with_invariants(random_model(seed, [3, 9][seed % 2], channels, [32, 128, 2, None][seed % 4]), seed)
    assert_same(with_modes(model) if seed > 4 else model, random_samples(seed, 6000, channels), seed)


@pytest.mark.parametrize("steady", [0, 1, 3])
def test_repetitions_come_with_each_decision_and_by_class(steady):
    model = replace(random_model(5), counter=replace(counter_for(50), steady=steady))
    circles = motion(np.random.default_rng(0), "circle", seconds=30).astype(np.int16)
    samples = np.concatenate([circles, random_samples(0, 2000), circles // 2, circles[:, ::-1]])
    decisions = assert_same(model, samples)
    reference, compiled = Stream(model), CompiledStream(model)
    assert reference.push(samples) == compiled.push(samples)
    assert reference.repetitions() == compiled.repetitions()
    assert decisions[-1].repetitions > 0
    assert sum(compiled.repetitions()) == (decisions[-1].repetitions if steady else 0)


def test_a_reset_forgets_the_stream():
    model, samples = random_model(3), random_samples(3, 500)
    for stream in (Stream(model), CompiledStream(model)):
        first = stream.push(samples)
        stream.reset()
        assert stream.push(samples) == first
