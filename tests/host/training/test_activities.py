"""Activity models on a wrist: worn other ways, beside everyday motion, and counting repetitions."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

import tinymgm
from tests.motions import MOTIONS, motion, motions
from tests.trials import write_folder
from tinymgm.cli import main
from tinymgm.reference.counter import Tally
from tinymgm.reference.embed import Ticks
from tinymgm.signals.recording import Recording
from tinymgm.training.everyday import Everyday
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.decider import UNKNOWN

RECORDINGS, LABELS, PEOPLE = motions(0, people=3, seconds=8)
UNSEEN, TRUTH, _ = motions(1, people=10, seconds=2.56)


def classifier(**settings):
    return tinymgm.Classifier(**{"preset": "tiny", "rate_hz": 50, "unit": "mg", "window": 128} | settings)


def share_of(label, fitted, samples):
    return np.mean([each.label == label for each in fitted.stream().push(samples)])


def everyday_motion(fitted, count):
    """Of people whom no model trains on, 20 s each."""
    everyday = Everyday(fitted.model_.signal, RECORDINGS, held_out=True)
    return everyday.draw(count, 1000, np.random.default_rng(0)).samples


@pytest.fixture(scope="module")
def counting():
    return classifier(repetitions=True).fit(RECORDINGS, LABELS, PEOPLE)


def test_turning_the_sensor_hardly_changes_the_invariants():
    samples = motion(np.random.default_rng(0), "circle", 16)
    plain, turned = (
        Ticks(np.rint(each).astype(np.int16), np.array([100]), 3, 3).invariants
        for each in (samples, Rotation.from_rotvec([1, 2, -0.5]).apply(samples))
    )
    assert (np.median(np.abs(plain - turned), axis=1) <= 2).all()
    assert (np.ptp(plain, axis=1) > 10).all()


def test_a_model_worn_any_way_round_knows_turned_motion(counting):
    turns = Rotation.random(len(UNSEEN), np.random.default_rng(0)).as_matrix()
    turned = [each @ turn for each, turn in zip(UNSEEN, turns, strict=True)]
    fitted = classifier(worn="any").fit(RECORDINGS, LABELS, PEOPLE)
    assert fitted.score(turned, TRUTH) >= 0.9
    assert np.mean(fitted.confidence(turned) >= 0) >= 0.7
    assert counting.score(turned, TRUTH) < 0.9
    assert not fitted.confusions_ and not fitted.model_.signal.postures


def test_a_mirrored_model_serves_both_wrists():
    fitted, other = classifier(mirror="x").fit(RECORDINGS, LABELS, PEOPLE), [each * [-1, 1, 1] for each in UNSEEN]
    assert fitted.score(UNSEEN + other, TRUTH * 2) >= 0.95
    assert np.mean(fitted.confidence(other) >= 0) >= 0.8
    assert {np.sign(x) for x, _, _ in fitted.model_.signal.postures if abs(x) > 900} == {-1, 1}


def test_train_names_the_classes_that_a_mirror_makes_alike(tmp_path):
    rng, kinds = np.random.default_rng(0), {"left": ("wave", 1), "right": ("wave", -1), "shake": ("shake", 1)}
    recordings = [
        Recording(motion(rng, kind, 8) * [sign, 1, 1], 50, "mg", ("x", "y", "z"), label=label, subject=f"p{person}")
        for label, (kind, sign) in kinds.items()
        for person in range(5)
    ]
    write_folder(tmp_path / "data", recordings)
    options = ["--preset", "tiny", "--mirror", "x", "--no-estimate", "--json", "--jobs", "1"]
    result = CliRunner().invoke(main, ["train", str(tmp_path / "data"), "-o", str(tmp_path / "m.mgm"), *options])
    assert "left and right can hardly be told apart" in " ".join(result.stderr.split())
    assert [(each["first"], each["second"]) for each in json.loads(result.stdout)["confusions"]] == [("left", "right")]


def test_the_paper_preset_refuses_other_ways_of_wearing():
    with pytest.raises(InputError, match="use another preset"):
        classifier(preset="paper", worn="any").fit(RECORDINGS, LABELS)


def test_everyday_motion_is_unknown_and_adds_no_repetitions(counting):
    streams = [counting.stream().push(each) for each in everyday_motion(counting, 60)]
    assert np.mean([each.label is None for decisions in streams for each in decisions]) >= 0.9
    assert sum(decisions[-1].repetitions for decisions in streams) <= 10


def test_a_gentle_activity_beside_brisk_ones_still_needs_some_motion():
    gentle = [
        (each - each.mean(axis=0)) * (0.1 if label == "wave" else 1) + each.mean(axis=0)
        for each, label in zip(RECORDINGS, LABELS, strict=True)
    ]
    fitted = classifier().fit(gentle, LABELS, PEOPLE)
    assert fitted.model_.decider.motion_ranges[LABELS.index("wave")][0] > 0
    assert share_of(None, fitted, np.random.default_rng(0).normal(MOTIONS["wave"][0], 3, (1500, 3))) == 1


def test_an_ignored_motion_is_unknown():
    rng = np.random.default_rng(2)
    fitted = classifier(ignore=["wave"]).fit(RECORDINGS, LABELS, PEOPLE)
    assert share_of(None, fitted, motion(rng, "wave", 30)) >= 0.9
    assert share_of("circle", fitted, motion(rng, "circle", 30)) >= 0.9


def test_repetitions_are_counted_by_class_and_not_in_an_unknown_rhythm(counting):
    rng, stream = np.random.default_rng(3), counting.stream()
    steps = np.sin(2 * np.pi * np.arange(1500) / 50)[:, None] * [0, 300, 100] + [0, -1000, 0]
    pause = rng.normal([0, 0, 1000], 5, (600, 3))
    for samples in (motion(rng, "circle", 20), pause, steps, pause, motion(rng, "wave", 20), pause):
        total = stream.push(samples)[-1].repetitions
    counts = stream.repetitions()
    assert total == sum(counts.values()) and counts["shake"] == 0
    for label in ("circle", "wave"):
        assert counts[label] == pytest.approx(20 * MOTIONS[label][2], rel=0.2)


def test_predict_prints_repetitions_by_class(counting, tmp_path):
    counting.save(tmp_path / "m.mgm")
    circles = motion(np.random.default_rng(3), "circle", 20)
    np.savetxt(tmp_path / "take.csv", np.c_[np.arange(1000) / 50, circles], "%g", ",", header="time,x,y,z", comments="")
    arguments = ["predict", str(tmp_path / "m.mgm"), str(tmp_path / "take.csv")]
    counts = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)["recordings"][0]["repetitions"]
    assert counts == {"circle": pytest.approx(20, rel=0.2)}
    assert f"({counts['circle']} circle)" in CliRunner().invoke(main, arguments).stdout


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        ("000000000000", [12, 0]),
        ("..00000000..00", [14, 0]),  # Doubt at the start or in the middle loses none.
        ("000000111111", [6, 6]),
        (".........00.", [0, 0]),
        ("0.0.0.0.0.0.", [0, 0]),
    ],
)
def test_repetitions_wait_for_a_steady_label(labels, counts):
    tally = Tally(steady=4, slots=2)
    tally.settle(np.array([UNKNOWN if each == "." else int(each) for each in labels]), np.arange(1, len(labels) + 1))
    assert tally.by_class == counts


def test_one_motion_is_told_from_everyday_motion_and_from_other_motions():
    rng, waves = np.random.default_rng(4), RECORDINGS[2::3]
    fitted = classifier().fit(waves, ["wave"] * len(waves))
    assert share_of("wave", fitted, np.concatenate([motion(rng, "wave", 20) for _ in range(5)])) >= 0.7
    for other in (motion(rng, "circle", 30), np.concatenate(everyday_motion(fitted, 20))):
        assert share_of(None, fitted, other) >= 0.9
