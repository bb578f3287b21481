"""Spotting: the C scorer against the reference, and the rules that both follow."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.codegen.test_model_file import VERSION_2
from tests.firmware.test_load import Loaded, c
from tests.firmware.test_scorer import assert_same
from tests.models import plain_signal, random_model, random_samples
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm.reference.leak import leaky_sums
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import NO_REST, Bank, Source, SymbolStream
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.model.decider import MOTION_CAP, Decider, Spotting
from tinymgm_codegen.model.file import load_model


def random_spotter(seed, classes=3, channels=3):
    """Its threshold is the median of its leads, so that it is crossed often."""
    model, rng = random_model(seed, classes, channels, None), np.random.default_rng(seed)
    evidence = reference_for(model).score(random_samples(seed, 4096, channels))[:, 2 : classes + 3]
    bias = int(14 * np.median(evidence[:, :-1].max(axis=1) - evidence[:, -1]))
    way = Spotting(*rng.integers(1, 7, 2).tolist())
    return replace(model, decider=replace(model.decider, way=way, background_bias=bias, confidence_step=2))


@pytest.mark.parametrize(("seed", "classes"), list(enumerate([1, 2, 7, 8, 21])))
def test_random_models_agree(seed, classes):
    channels = [3, 6][seed % 2]
    assert_same(random_spotter(seed, classes, channels), random_samples(seed, 20_000, channels), seed)


def test_each_event_is_a_repetition_of_its_class():
    model, samples = replace(random_spotter(7), counter=counter_for(50, windows=False)), random_samples(7, 8000)
    assert_same(model, samples, 7)
    stream = Stream(model)
    decisions = stream.push_block(samples)
    assert decisions.repetitions.tolist() == list(range(1, len(decisions.event) + 1)) != []
    assert stream.repetitions() == np.bincount(decisions.event, minlength=3).tolist()


def test_every_sensitivity_agrees():
    model, samples = random_spotter(7), random_samples(7, 8000)
    for sensitivity in (0, 30, 80, 100):
        streams = Stream(model, sensitivity), CompiledStream(model, sensitivity)
        expected, got = ((stream.push(samples), stream.finish()) for stream in streams)
        assert got == expected
        assert all(decision.confidence >= 100 - sensitivity for decision in expected[0])


def test_leaky_sums_round_as_one_tick_at_a_time_does():
    rng = np.random.default_rng(0)
    evidence, fresh = rng.integers(300, size=(40, 3)).repeat(rng.choice([1, 1, 300], 40), axis=0), np.array([0, 777])
    expected, sums = [], np.zeros(3, np.int64)
    for tick, row in enumerate(evidence):
        sums = 8 * row if tick in fresh else sums + row
        expected.append(sums := sums - sums // 8)
    np.testing.assert_array_equal(leaky_sums(evidence, np.zeros(3), fresh), expected)


def test_rating_many_recordings_is_finishing_each():
    model = random_spotter(2)
    recordings = [random_samples(seed, length) for seed, length in enumerate([8, 200, 200_000, 3000])]
    ratings = way_for(reference_for(model)).rate(recordings)
    for recording, scores, lead in zip(recordings, *ratings, strict=True):
        stream = Stream(model)
        stream.push(recording)
        assert stream.finish().scores == tuple(64 * scores)
        assert (stream.finish().label is None) == (lead < 0)


def level_spotter(least_motion=0):
    """A tick is evidence for "low" where x is 1, for "high" where it is 2, and otherwise for the background."""
    tables = np.zeros((1, 64, 3), np.uint8)
    tables[0, 0::4, 2], tables[0, 1::4, 0], tables[0, 2::4, 1] = 8, 10, 15
    bank = Bank(0, (SymbolStream(Source("mean"), 0, (0, 1, 2)),), (((0, 0), (0, 1), (0, 2)),), tables)
    decider = Decider(Spotting(wait=10, quiet=5), ((least_motion, MOTION_CAP),) * 2, confidence_step=4)
    return Model(plain_signal(3), ("low", "high"), bank, decider)


def events(runs, model=None, sensitivity=50):
    samples = np.repeat([[x, 0, 0] for x, _ in runs], [ticks for _, ticks in runs], axis=0).astype(np.int16)
    return [(each.sample, each.event) for each in Stream(model or level_spotter(), sensitivity).push(samples)]


def test_an_event_comes_once_its_peak_has_stood_for_the_wait():
    assert events([(0, 20), (1, 10), (0, 30)]) == [(40, "low")]


def test_a_higher_peak_during_the_wait_takes_over():
    assert events([(0, 20), (1, 8), (2, 10), (0, 30)]) == [(48, "high")]


def test_a_gesture_that_goes_on_gives_one_event_and_a_new_one_another():
    assert [label for _, label in events([(0, 20), (1, 300), (0, 20), (1, 10), (0, 20)])] == ["low", "low"]


def test_sensitivity_moves_the_threshold():
    brief, long = [(0, 20), (1, 3), (0, 30)], [(0, 20), (1, 10), (0, 30)]
    assert not events(brief) and events(brief, sensitivity=70)
    assert not events(long, sensitivity=20)


def test_a_still_board_is_silent_whatever_the_tables_say():
    assert events([(2, 300)]) and not events([(2, 300)], level_spotter(least_motion=1), sensitivity=100)


def test_gestures_in_quick_succession_each_give_an_event_although_the_height_stays_over_the_threshold():
    model = level_spotter()
    model = replace(model, decider=replace(model.decider, way=Spotting(wait=2, quiet=2), background_bias=-60))
    assert [label for _, label in events([(0, 20), *[(2, 6), (0, 7)] * 5], model)] == ["high"] * 5


@pytest.mark.parametrize("seed", range(6))
def test_a_higher_sensitivity_only_adds_events_and_near_misses_are_the_next_to_be_added(seed):
    model, samples = random_spotter(seed), random_samples(seed, 20_000)
    # Without rest no gesture ends calmly, so none is taken for the way back from another.
    model = replace(model, scorer=replace(model.scorer, rest=NO_REST))
    everything = [(each.sample, each.index, each.confidence) for each in Stream(model, 100).push(samples)]
    assert everything
    for sensitivity in (0, 50, 85):
        stream = Stream(model, sensitivity)
        heard = [(each.sample, each.index, each.confidence) for each in stream.push(samples)]
        assert heard == [each for each in everything if each[2] >= 100 - sensitivity]
        assert stream.near_misses == [each for each in everything if -15 <= each[2] - (100 - sensitivity) < 0]


def test_c_tells_each_near_miss_once():
    model, samples = random_spotter(7).with_sensitivity(30), random_samples(7, 20_000)
    stream, loaded, told = Stream(model), Loaded(model), []
    stream.push(samples)
    for sample in range(len(samples)):
        loaded.push(samples[sample : sample + 1])
        if (index := c().near_miss(loaded.handle)) >= 0:
            told.append((sample + 1, index, c().near_confidence(loaded.handle)))
    assert told == stream.near_misses != []


@pytest.mark.parametrize("held_s", [1.5, 3, 20])
def test_a_held_pose_gives_one_event_even_from_a_model_of_the_last_release(held_s):
    model, rng = load_model(VERSION_2 / "poses.mgm"), np.random.default_rng(0)
    angle = 1.4 * np.tile(
        np.interp(np.arange(0, held_s + 4, 0.02), [2, 2.43, held_s + 2.43, held_s + 2.86], [0, 1, 1, 0]), 6
    )
    samples = 1000 * np.column_stack([0 * angle, np.sin(angle), -np.cos(angle)]) + rng.normal(0, 8, (len(angle), 3))
    assert [each.event for each in assert_same(model, samples.astype(np.int16))] == ["pose up"] * 6
