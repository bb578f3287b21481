"""Teaching a learnable bank from Python."""

import numpy as np
import pytest

import tinymgm
from tests.boards import require_emulator
from tests.models import random_samples
from tests.motions import motion, motions
from tinymgm.bridge import verify
from tinymgm.emulators import emulate
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import InputError


@pytest.fixture(scope="module")
def factory_model():
    settings = {"rate_hz": 50, "unit": "mg", "window": 64, "learnable": True, "spare": 1}
    return tinymgm.Classifier("tiny", **settings).fit(*motions(0, people=3, seconds=8)).model_


@pytest.fixture
def taught(factory_model):
    return tinymgm.Classifier.from_model(factory_model)


def lefty(seed, label="wave"):
    return motion(np.random.default_rng(seed), label, 8, rate_hz=120)[:400, ::-1] * [1, 2, -1] - [0, 700, 0]


def test_a_new_class_is_appended_kept_and_forgotten(taught, factory_model, tmp_path):
    taught.partial_fit([lefty(0), lefty(1)], ["a new one"] * 2).save(tmp_path / "model.mgm")
    loaded = tinymgm.load(tmp_path / "model.mgm")
    assert list(loaded.classes_) == ["circle", "shake", "wave", "a new one"]
    assert loaded.model_.hash == factory_model.hash
    assert loaded.stream().push(lefty(2))[-1].label == "a new one"
    assert loaded.score(*motions(1, seconds=3)[:2]) >= 2 / 3  # A new class may take the answers of a like one.
    assert loaded.forget("a new one").predict([lefty(2)]) != "a new one"
    assert loaded.score(*motions(1, seconds=3)[:2]) == 1


def test_the_wearer_outweighs_the_factory(taught):
    (wrong,) = {"circle", "shake", "wave"} - {"shake", taught.predict([lefty(2)])[0]} or {"circle"}
    assert taught.partial_fit([lefty(0), lefty(1)], [wrong] * 2).predict([lefty(2)]) == wrong


@pytest.mark.parametrize("compiled", [False, True])
def test_sample_by_sample_counts_what_partial_fit_does(taught, factory_model, compiled):
    stream = taught.stream(compiled)
    for sample in lefty(0):
        stream.learn(sample, "new")
    at_once = tinymgm.Classifier.from_model(factory_model).partial_fit([lefty(0)], ["new"])
    assert taught.model_.counts == at_once.model_.counts != factory_model.counts


def test_two_streams_lose_none_of_each_others_lessons(taught, factory_model):
    one, other = taught.stream(), taught.stream()
    one.learn(lefty(0), "wave")
    other.learn(lefty(1), "shake")
    expected = tinymgm.Classifier.from_model(factory_model).partial_fit([lefty(0), lefty(1)], ["wave", "shake"])
    assert taught.model_.counts == expected.model_.counts


def test_merging_adds_counts_by_label_and_grows_past_the_spare_slots(taught, factory_model):
    lessons = [lefty(0), lefty(1, "shake"), lefty(2, "circle")], ["new", "wave", "newer"]
    other = tinymgm.Classifier.from_model(factory_model).partial_fit(lessons[0][1:], lessons[1][1:])
    taught.partial_fit(lessons[0][:1], lessons[1][:1]).merge(other)
    assert taught.model_.counts == tinymgm.Classifier.from_model(factory_model).partial_fit(*lessons).model_.counts
    assert taught.model_.taught_labels == ("new", "newer")


def test_labels_are_checked_and_may_be_announced(taught):
    with pytest.raises(InputError, match="missing"):
        taught.stream().learn(lefty(0), None)
    assert taught.partial_fit([lefty(0)], np.array([["wave"]]), classes=["wave", "later"]).classes_[-1] == "later"


def test_banks_trained_apart_do_not_merge(taught):
    other = tinymgm.Classifier(**taught.get_params() | {"seed": 1}).fit(*motions(0, people=2, seconds=4))
    with pytest.raises(InputError, match="trained differently"):
        taught.merge(other)


def test_a_learnable_bank_of_eight_classes_runs_in_a_microbit_v1(tmp_path):
    require_emulator("microbit-v1")
    recordings = [random_samples(seed, 400) for seed in range(8)]
    model = tinymgm.Classifier(rate_hz=50, unit="raw", window=128, learnable=True).fit(recordings, range(8)).model_
    assert (model.slots, model.scorer.cell_learning.views) == (12, 12)
    build_firmware(model, "microbit-v1", tmp_path / "firmware.elf")
    with emulate("microbit-v1", tmp_path / "firmware.elf") as port:
        assert verify(model, recordings[:2], port).passed
