"""The paper preset's reference: its scores, its learning and its memory."""

import tracemalloc

import numpy as np
import pytest

from tests.models import random_samples
from tests.motions import motions
from tests.paper_equations import Equations
from tests.paper_models import paper_classifier, random_paper_model, taught_table
from tinymgm.reference import Stream
from tinymgm.reference.paper.embed import transitions
from tinymgm.reference.scorers import reference_for
from tinymgm_codegen.model.paper.transitions import PERIOD, SLOT


def whole_numbers(seed, **settings):
    recordings, labels, _ = motions(seed, **settings)
    return [np.rint(each).astype(np.int16) for each in recordings], labels


def scores_of(model, recordings):
    reference = reference_for(model)
    return reference.readout(reference.totals(recordings))[:, : len(model.all_labels)]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"joint": True, "bins": 12, "dimension": 3},
        {"tau": 3, "radius": 2, "bins": 50},
        {"radius": 0, "dimension": 1},
    ],
)
def test_the_integer_scores_keep_within_the_bound_of_the_equations(settings):
    recordings, labels = whole_numbers(0, people=2, seconds=12)
    model = paper_classifier(flash=2**22, **settings).fit(recordings, labels).model_
    tested = whole_numbers(1, seconds=3)[0]
    on_board, published = (Equations(model, recordings, labels, last_state) for last_state in (False, True))
    for recording, scores in zip(tested, scores_of(model, tested), strict=True):
        assert np.abs(scores - on_board.scores(recording)).max() <= on_board.bound(recording) < np.ptp(scores) / 2
        assert scores.argmax() == published.log_similarities(recording).argmax()


@pytest.mark.parametrize("settings", [{}, {"match": "nearest", "bins": None, "joint": None}])
def test_adding_a_constant_changes_no_score(settings):
    model = paper_classifier(**settings).fit(*whole_numbers(0, people=2, seconds=4)).model_
    recordings = whole_numbers(1, people=1, seconds=4)[0]
    moved = [recording + np.array([9000, -123, 7], np.int16) for recording in recordings]
    np.testing.assert_array_equal(scores_of(model, moved), scores_of(model, recordings))
    assert Stream(model).push(moved[0]) == Stream(model).push(recordings[0]) != []


def test_taught_counts_score_as_trained_ones_do():
    recordings, labels = whole_numbers(0, people=2, seconds=4)
    classifier = paper_classifier(flash=2**22, ram=2**18).fit(recordings[:2], labels[:2])
    model = classifier.partial_fit(recordings[2:], labels[2:]).model_
    floats = Equations(model.with_taught((), model.counts), recordings, labels, last_state=False)
    tested = whole_numbers(1, people=1, seconds=3)[0]
    for recording, scores in zip(tested, scores_of(model, tested), strict=True):
        assert np.abs(scores[:2] - floats.scores(recording)).max() <= floats.bound(recording)
    assert classifier.predict(tested).tolist() == labels[:3]


def test_partial_fit_counts_as_a_stream_does_even_past_a_full_table():
    recordings, labels = whole_numbers(0, people=2, seconds=8)
    classifier = paper_classifier(ram=2000).fit(recordings, labels)
    stream = Stream(classifier.model_)
    recordings, labels = [recordings[0][:3], *recordings, recordings[-1]], [labels[0], *labels, labels[-1]]
    for recording, label in zip(recordings, labels, strict=True):
        stream.reset()
        stream.learn(recording, classifier.model_.labels.index(label))
    assert classifier.partial_fit(recordings, labels).model_.counts == stream.counts()


def test_a_new_habit_wins_a_place_and_spares_a_smaller_class():
    model = random_paper_model(0, channels=1, capacity=120, scales=((2**14, 18),))
    reference, rng = reference_for(model), np.random.default_rng(0)
    habit = np.tile(np.array([0, 900, 300, -700, 50], np.int16), PERIOD)[:, None]
    noise = rng.normal(0, 600, (20_000, 1)).astype(np.int16)
    for samples, slot in ((noise[:24], 1), (np.tile(noise[:105], (190, 1)), 0), (noise, 0), (habit, 0)):
        reference.reset()
        reference.count(samples, slot)
    keys, counts = taught_table(model, reference.counts())
    commonest = {bytes(key) for key in keys[np.argsort(counts)[-5:]]}
    assert commonest == {bytes(key) for key in transitions(model.scorer.grid, [habit])[:, 0]}
    assert np.count_nonzero(keys[:, SLOT] == 1) == 24 - model.scorer.grid.reach


def test_a_slot_with_no_counts_never_wins():
    model = random_paper_model(0, trained=0)
    stream = Stream(model)
    stream.learn(np.zeros((10, 3), np.int16), 2)
    for length in (1, 200):
        stream.reset()
        stream.push(random_samples(5, length))
        assert np.flatnonzero(stream.finish().scores).tolist() == [2]


def test_memory_is_the_same_after_ten_million_samples_as_after_ten_thousand():
    model = random_paper_model(0, channels=1, capacity=1000)
    reference, samples, held = reference_for(model), random_samples(0, 10**6, 1), []
    tracemalloc.start()
    for lessons in (samples[None, : 10**4], np.broadcast_to(samples, (10, *samples.shape))):
        for lesson in lessons:
            reference.count(lesson, 0)
        assert len(reference.counts()) == len(model.counts)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] <= held[0] + 2 * len(model.counts)
