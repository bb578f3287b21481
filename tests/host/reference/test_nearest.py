"""Nearest-transition matching."""

import numpy as np
import pytest

import tinymgm
from tests.models import random_samples
from tests.motions import motions
from tinymgm.reference import Stream
from tinymgm.reference.paper.nearest import Shapes, least_distances
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.targets.c import c_files


def nearest(window=64, **settings):
    return tinymgm.Classifier("paper", 50, "mg", window, match="nearest", **{"delay": 3, "dimension": 2} | settings)


def test_the_search_finds_the_least_of_the_published_distances():
    def distance(tested, learned):
        (a, b), (c, d) = tested.reshape(2, -1), learned.reshape(2, -1)
        length, other = np.linalg.norm(b - a), np.linalg.norm(d - c)
        angle = np.arccos((b - a) @ (d - c) / length / other)
        return (
            np.linalg.norm(a + b - c - d) / 2 / length
            + 2 * np.exp((length - other) ** 2 / length**2)
            + 3 * np.exp(angle)
        )

    tested, learned = np.random.default_rng(0).integers(-500, 500, (2, 40, 12))
    expected = [min(distance(one, other) for other in learned) for one in tested]
    np.testing.assert_allclose(least_distances(Shapes(tested), Shapes(learned), 2, 3) + 5, expected)


@pytest.mark.parametrize("window", [64, None])
def test_how_a_stream_is_split_changes_nothing(window):
    model = nearest(window, slide=5).fit(*motions(0, people=2, seconds=3)).model_
    samples, whole, split = random_samples(1, 900), Stream(model), Stream(model)
    for slot in (None, 3, 0, None):
        expected = whole.push_block(samples, slot).scores
        pieces = np.split(samples, [1, 2, 64, 70, 71, 500])
        np.testing.assert_array_equal(np.concatenate([split.push_block(p, slot).scores for p in pieces]), expected)
        assert len(expected) and split.counts() == whole.counts()


def test_it_saves_loads_streams_learns_and_forgets(tmp_path):
    recordings, labels, _ = motions(0, people=3, seconds=6)
    known = [i for i, label in enumerate(labels) if label != "wave"]
    classifier = nearest().fit([recordings[i] for i in known], [labels[i] for i in known])
    tested, truth, _ = motions(1, people=2, seconds=4)
    assert np.mean([decision.label is None for decision in classifier.stream().push(tested[2])]) > 0.5
    classifier.partial_fit(recordings[2::3], labels[2::3]).save(tmp_path / "nearest.mgm")
    loaded = tinymgm.load(tmp_path / "nearest.mgm")
    assert loaded.predict(tested).tolist() == truth
    assert {decision.label for decision in loaded.stream().push(tested[1])} - {None} == {"shake"}
    assert "wave" not in loaded.forget("wave").predict(tested)


def test_the_oldest_taught_transitions_give_way():
    model = nearest(None, slide=1).fit(*motions(0, people=1, seconds=1)).model_
    newest, streams = random_samples(0, model.scorer.capacity + 10), [Stream(model), Stream(model)]
    streams[0].scorer.count(random_samples(1, 500), 0)
    for stream in streams:
        stream.reset()
        stream.scorer.count(newest, 0)
    assert streams[0].counts() == streams[1].counts() != model.counts


def test_it_is_for_the_host_only():
    data = motions(0, people=1, seconds=2)
    with pytest.raises(InputError, match="--match grid"):
        c_files(nearest().fit(*data).model_, "model")
    with pytest.raises(InputError, match="no board"):
        nearest(flash=9000).fit(*data)
