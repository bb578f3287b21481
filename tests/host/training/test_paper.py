"""Training the paper preset."""

import numpy as np
import pytest

import tinymgm
from tests.motions import motions
from tests.paper_models import paper_classifier
from tinymgm.evaluation.online import predict_then_learn
from tinymgm.reference.paper.neighbours import BoxSums
from tinymgm.training.paper.cap import pooled
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.paper.transitions import CELLS, Table

DATA = motions(0, people=3, seconds=6)
TESTED, TRUTH, _ = motions(1, people=2, seconds=3)


def test_with_no_settings_it_tells_motions_apart_and_knows_a_stranger(tmp_path):
    tinymgm.Classifier("paper", 50, "mg", 64).fit(*DATA).save(tmp_path / "model.mgm")
    classifier = tinymgm.load(tmp_path / "model.mgm")
    assert classifier.predict(TESTED).tolist() == TRUTH
    assert np.mean([d.label == "shake" for d in classifier.stream().push(motions(2)[0][1])]) > 0.7
    stranger = np.random.default_rng(0).normal((0, 0, 1000), 150, (600, 3))
    assert np.mean([d.label is None for d in classifier.stream().push(stranger)]) > 0.7


def test_cross_validation_joins_channels_that_differ_only_together():
    walks = np.random.default_rng(0).normal(0, 100, (16, 200, 1)).cumsum(axis=1)
    recordings = [walk * [1, sign] for walk, sign in zip(walks, [1, -1] * 8, strict=True)]
    classifier = tinymgm.Classifier("paper", 50, "raw", None, delay=1, dimension=1).fit(recordings, [0, 1] * 8)
    assert classifier.model_.scorer.grid.joint


def test_cross_validation_finds_the_fine_grid_that_small_motions_need():
    rng = np.random.default_rng(0)
    recordings = [rng.normal(0, size, (300, 1)).cumsum(axis=0) for size in [1, 60] * 6]
    recordings[0][100] += 3000
    classifier = tinymgm.Classifier("paper", 50, "raw", 64, delay=1, dimension=2).fit(recordings, [0, 1] * 6)
    assert classifier.model_.scorer.grid.bins >= 50


def test_a_cell_is_the_range_of_the_derivative_over_the_bins():
    recordings = [np.rint(each) for each in DATA[0]]
    scales = paper_classifier(bins=50).fit(recordings, DATA[1]).model_.scorer.grid.scales
    ranges = np.ptp(np.concatenate([np.diff(each, axis=0) for each in recordings]), axis=0)
    np.testing.assert_allclose([2**shift / multiplier for multiplier, shift in scales], ranges / 50, rtol=2**-13)


def test_it_learns_from_one_recording_on_and_grows_with_the_labels():
    classifier = paper_classifier()
    for recording, label in zip(DATA[0], DATA[1], strict=True):
        classifier.partial_fit([recording], [label])
    assert classifier.predict(TESTED).tolist() == TRUTH
    before = classifier.model_.scorer
    after = classifier.partial_fit(TESTED[:3], list("abc")).model_.scorer
    assert after.slots == 6 and after.capacity == 2 * before.capacity


def test_testing_then_training_misses_only_the_first_of_each_class():
    recordings, labels, _ = motions(0, people=5, seconds=3)
    assert predict_then_learn(tinymgm.Classifier("paper", 50, "mg", None), recordings, labels).right[3:].all()


@pytest.mark.parametrize("budget", [{"flash": 8000}, {"flash": 16_000}, {"ram": 1001}, {"ram": 6000}])
def test_a_budget_is_kept_and_used(budget):
    classifier = paper_classifier(bins=30, dimension=3, **budget).fit(*DATA)
    for kind, most in budget.items():
        assert 0.95 * most <= getattr(footprint(classifier.model_), kind) <= most
    assert classifier.score(TESTED, TRUTH) > 0.8


def test_a_capped_model_can_be_taught_a_class_too_varied_for_its_table():
    noise = np.random.default_rng(0).normal((0, 0, 1000), 120, (2, 4000, 3))
    classifier = paper_classifier(flash=9000, ram=4000).fit(*DATA).partial_fit(noise[:1], ["new"])
    assert classifier.model_.scorer.pools
    assert classifier.score(noise[1].reshape(-1, 80, 3), ["new"] * 50) > 0.9


def test_ram_stays_as_given_when_the_slots_grow():
    classifier = paper_classifier(ram=3000, spare=0).partial_fit(DATA[0][:1], DATA[1][:1])
    size = len(classifier.model_.counts)
    assert len(classifier.partial_fit(*DATA[:2]).model_.counts) == size


def test_pooling_keeps_every_count_within_its_neighbourhood():
    rng = np.random.default_rng(0)
    table = Table.tally(np.hstack([np.zeros((500, CELLS)), rng.integers(120, 137, (500, 2))]).astype(np.uint8))
    fewer = pooled(table, 1)
    assert fewer.counts.sum() == 500 and len(fewer.keys) < len(table.keys) / 5
    assert (BoxSums(fewer, 1, 1, 1)(table.keys)[:, 0] >= table.counts).all()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"delay": 0}, "delay is 0; give a whole number from 1 to 256"),
        ({"dimension": 2.5}, "dimension is 2.5"),
        ({"bins": 10**9}, "from 2 to 120"),
        ({"radius": -1}, "radius is -1"),
        ({"joint": "yes"}, "True or False"),
        ({"match": "best"}, "grid or nearest"),
        ({"alpha": 1}, "alpha has no meaning"),
        ({"match": "nearest", "bins": None, "joint": None, "beta": float("nan")}, "beta is nan"),
        ({"delay": 40, "dimension": 3}, "a window has 64 samples, but one transition spans 83"),
        ({"delay": 200, "dimension": 3, "window": None}, "the longest recording of 'circle' has 300 samples"),
        ({"window": 60_000}, "too long for the paper preset"),
        ({"flash": 3000}, "raise --flash"),
        ({"ram": 200}, "raise --flash or --ram"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        paper_classifier(**settings).fit(*DATA)
