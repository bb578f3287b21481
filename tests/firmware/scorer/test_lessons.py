"""A spotting bank that keeps lessons: the C scorer against the reference, and the rules that both follow."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.firmware.scorer.test_spotting import random_spotter
from tinymgm import Classifier
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm_codegen.model.path_learning import LESSON_SIZE, MOST_POINTS, PathLearning

NEW = 3  # the first spare slot


def learner(seed, channels=3, kept=3, silent=False):
    """With `silent`, the trained classes give no event."""
    model = random_spotter(seed, channels=channels)
    bank = replace(model.scorer, path_learning=PathLearning(2, kept, moving=60, pause=6, floor=20, crowding=6))
    decider = replace(model.decider, background_bias=bank.tick_bound) if silent else model.decider
    model = replace(model, scorer=bank, decider=decider.with_slots(5), counts=bytes(bank.counts_size))
    return model.with_labels(["new", "newer"])


def performed(model, shapes, ticks=24, seed=0):
    """Each shape is a path of its own, at about this many ticks, between pauses."""
    rng, tick, channels = np.random.default_rng(seed), model.scorer.tick, len(model.signal.channels)
    parts = [np.zeros((12 * tick, channels))]
    for shape in shapes:
        progress = np.linspace(0, 1, round(ticks * tick * rng.uniform(0.85, 1.15)))[:, None]
        waves = np.roll([2, -5, 3, -2, 5, -3], shape)[:channels]
        parts += [900 * np.sin(np.pi * waves * progress), parts[0]]
    samples = np.concatenate(parts)
    return (samples + rng.normal(0, 3, samples.shape) + 500).astype(np.int16)


def lengths(stream, slot=NEW):
    return np.frombuffer(stream.counts(), np.uint8).reshape(5, -1, LESSON_SIZE)[slot, :, 0].tolist()


@pytest.mark.parametrize(("seed", "channels", "kept"), [(0, 3, 4), (1, 6, 1), (2, 3, 2)])
def test_teaching_forgetting_and_spotting_agree_however_the_samples_are_split(seed, channels, kept):
    model, rng = learner(seed, channels, kept), np.random.default_rng(seed)
    reference, compiled, taught_events = Stream(model), CompiledStream(model), 0
    for step in range(40):
        samples = performed(model, rng.integers(3, size=3), rng.choice([3, 24, 24, 60]), step)
        samples = samples[rng.integers(len(samples) // 3) : -rng.integers(1, len(samples) // 3)]
        slot = [NEW, None, 0, None, None, NEW + 1, NEW, None][step % 8]
        for stream in (reference, compiled):
            if step % 13 == 12:
                stream.forget(NEW)
            if step % 7 == 6:
                stream.reset()
        for part in np.split(samples, np.sort(rng.integers(len(samples), size=step % 4))):
            decisions = reference.learn(part, slot)
            assert compiled.learn(part, slot) == decisions
            taught_events += sum(each.index >= NEW for each in decisions)
        assert (compiled.counts(), compiled.finish()) == (reference.counts(), reference.finish())
    assert taught_events


def test_any_stored_bytes_are_matched_alike():
    model = learner(4)
    reference, compiled, rng = Stream(model), CompiledStream(model), np.random.default_rng(4)
    for slot in (None, 1, None, NEW, None):
        noise = rng.choice([0, 1, 7, 128, 255], len(model.counts)).astype(np.uint8).tobytes()
        for stream in (reference, compiled):
            stream.restore(noise)
        samples = performed(model, [1, 2])[: -20 * model.scorer.tick]
        assert compiled.learn(samples, slot) == reference.learn(samples, slot)
        assert (compiled.counts(), compiled.finish()) == (reference.counts(), reference.finish())


def test_a_taught_path_is_spotted_at_other_speeds_and_no_other_path_is():
    stream = Stream(model := learner(5, silent=True))
    stream.learn(performed(model, [1]), NEW)
    for ticks in (20, 30):
        assert [each.event for each in stream.push(performed(model, [1, 1], ticks, seed=1))] == ["new", "new"]
    assert not stream.push(performed(model, [2, 3, 4]))


@pytest.mark.parametrize("kind", [Stream, CompiledStream])
def test_a_match_counts_for_less_each_time_that_the_taught_slots_double(kind):
    stream, scores = kind(model := learner(5, silent=True)), []
    for slot, shape in [(NEW, 1), (0, 2), (1, 3), (2, 4)]:
        stream.learn(performed(model, [shape]), slot)
        stream.reset()
        (event,) = stream.push(performed(model, [1], seed=1))
        scores.append(event.scores[NEW] / model.confidence_step)
    assert [scores[0] - each for each in scores] == [0, 6, 6, 12]


@pytest.mark.parametrize("kind", [Stream, CompiledStream])
@pytest.mark.parametrize("fidget_first", [True, False])
def test_a_fidget_that_is_kept_beside_a_gesture_gives_no_event(kind, fidget_first):
    model = learner(5, silent=True)
    gesture, fidget = performed(model, [1], ticks=36), performed(model, [3], ticks=12) // 4
    alone, beside = kind(model), kind(model)
    alone.learn(fidget, NEW)
    for lesson in (fidget, gesture) if fidget_first else (gesture, fidget):
        beside.reset()
        beside.learn(lesson, NEW)
    assert np.count_nonzero(lengths(beside)) == 2
    for stream, samples, events in [(alone, fidget, ["new"]), (beside, fidget, []), (beside, gesture, ["new"])]:
        stream.reset()
        assert [each.event for each in stream.push(samples) if each.event] == events


def test_pauses_part_lessons_and_the_latest_are_kept_but_no_twitch():
    stream = Stream(model := learner(5))
    stream.learn(performed(model, [1, 1]), NEW)
    before = lengths(stream)
    assert np.count_nonzero(before) == 2
    twitch = performed(model, [])
    twitch[4 * model.scorer.tick : 5 * model.scorer.tick] += 800
    stream.learn(twitch, NEW)
    assert lengths(stream) == before
    stream.learn(performed(model, [1, 1], ticks=60), NEW)
    assert lengths(stream) == [MOST_POINTS, MOST_POINTS, before[0]]


def test_rating_many_recordings_is_finishing_each():
    teacher = Stream(model := learner(5))
    teacher.learn(performed(model, [1]), NEW)
    model, whole = model.with_taught(model.taught_labels, teacher.counts()), performed(model, [1])
    recordings = [whole, *np.array_split(whole, 2), whole]
    for recording, scores in zip(recordings, way_for(reference_for(model)).rate(recordings).scores, strict=True):
        (stream := Stream(model)).push(recording)
        assert stream.finish().scores == tuple(64 * scores)


def test_merging_keeps_the_lessons_of_both_once():
    model, taught = learner(5), []
    for ticks in (15, 30):
        (stream := Stream(model)).learn(performed(model, [1], ticks), NEW)
        taught.append(Classifier.from_model(model.with_taught(model.taught_labels, stream.counts())))
    ours, theirs = (lengths(Stream(each.model_))[0] for each in taught)
    assert lengths(Stream(taught[0].merge(taught[1]).merge(taught[1]).model_)) == [theirs, ours, 0]
