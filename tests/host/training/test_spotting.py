"""Training a model that spots gestures, tried on a stream of everyday motion that it never saw."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

import tinymgm
from tests.test_docs import ROOT, blocks, commands, run
from tests.trials import write_folder
from tinymgm.demo.gestures import GESTURES, RATE_HZ, as_recorded, gesture, pause, take
from tinymgm.reference import Stream
from tinymgm.signals.resample import resampled
from tinymgm.training.everyday import Everyday, scenes
from tinymgm.training.everyday.turning import rate_of_turn
from tinymgm.training.threshold import Peaks
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.model.arrays import to_int16


def made(labels, seed, rate_hz=RATE_HZ, gyroscope=False):
    rng, pieces = np.random.default_rng(seed), []
    for label in labels:
        samples = np.concatenate(
            list(resampled([np.vstack([pause(0.5), gesture(label, rng), pause(0.5)])], RATE_HZ, rate_hz))
        )
        if gyroscope:
            samples = np.hstack([samples, 1000 * rate_of_turn(samples, rate_hz, np.random.default_rng(0))])
        pieces.append(np.rint(samples + rng.normal(0, 6, samples.shape)).astype(np.float32))
    return pieces


def trained(labels=tuple(GESTURES), rate_hz=RATE_HZ, gyroscope=False, **settings):
    classifier = tinymgm.Classifier("tiny", rate_hz, "mg", None, **settings)
    return classifier.fit(made(labels * 5, 0, rate_hz, gyroscope), labels * 5)


def events(model, samples):
    return [decision.event for decision in Stream(model).push(to_int16(samples))]


def share_caught(model, gestures, labels):
    """Half of them come after a pause, and half straight out of everyday motion."""
    everyday, pauses = Everyday(model.signal, gestures, held_out=True), np.arange(len(labels))[:, None] % 2
    played = scenes(everyday, gestures, pauses, np.random.default_rng(1))
    return np.mean([events(model, scene.samples) == [label] for scene, label in zip(played, labels, strict=True)])


def events_in_an_hour(model, gestures):
    everyday = Everyday(model.signal, gestures, held_out=True)
    pieces = everyday.draw(120, round(30 * model.signal.rate_hz), np.random.default_rng(2), anyhow=0).samples
    return sum(len(events(model, piece)) for piece in pieces)


@pytest.mark.parametrize(("rate_hz", "gyroscope"), [(9, False), (400, True)])
def test_gestures_are_caught_and_everyday_motion_is_not_at_any_rate(rate_hz, gyroscope):
    model, labels = trained(rate_hz=rate_hz, gyroscope=gyroscope).model_, list(GESTURES) * 10
    gestures = made(labels, 1, rate_hz, gyroscope)
    assert share_caught(model, gestures, labels) >= 0.85
    assert events_in_an_hour(model, gestures) <= 5
    assert not events(model, np.tile(gestures[0][0], (60 * rate_hz, 1)))


def test_three_lessons_teach_a_second_gesture_within_a_budget():
    classifier = trained(("circle",), learnable=True, spare=1, ram=2000)
    assert footprint(classifier.model_).ram <= 2000
    model, labels = classifier.partial_fit(made(["twist"] * 3, 2), ["twist"] * 3).model_, ["circle", "twist"] * 10
    gestures = made(labels, 1)
    assert share_caught(model, gestures, labels) >= 0.85
    assert events_in_an_hour(model, gestures) <= 8
    assert classifier.predict(gestures).tolist() == labels
    assert "twist" not in events(classifier.forget("twist").model_, gestures[1])


def test_teaching_many_plain_gestures_adds_fewer_false_events_than_each_would_alone():
    classifier, progress = trained(("circle",), learnable=True, spare=16), np.linspace(0, 1, 50)[:, None]
    swipes = [400 * np.sin(2 * np.pi * progress) * way for way in Rotation.random(16, 0).apply([1, 0, 0])]
    swipes = [np.vstack([pause(1), pause(1)[0] + swipe, pause(1)]) for swipe in swipes]
    model = classifier.partial_fit(swipes, [f"swipe {number}" for number in range(16)]).model_
    alone = replace(model.scorer, path_learning=replace(model.scorer.path_learning, crowding=0))
    assert 1.5 * events_in_an_hour(model, swipes) < events_in_an_hour(replace(model, scorer=alone), swipes)


def test_the_page_runs_and_its_options_do_what_it_says(tmp_path, monkeypatch):
    """The tiny preset stands in for the default, which takes longer."""
    monkeypatch.chdir(tmp_path)
    rng, page = np.random.default_rng(0), ROOT / "docs/gestures.md"
    stirring = take("circle", 6, rng)  # It is so like a gesture that only ignoring it keeps a model quiet.
    stirring = as_recorded([stirring.samples * [0.55, 1, 1] + [0, 450, 100]], "stirring", rng)
    write_folder(tmp_path / "takes", [*(take(label, 5, rng) for label in GESTURES), stirring])
    for arguments in commands(page):
        run([*arguments, "--preset", "tiny"])
    exec(blocks(page, "python")[0], {})

    ignoring, labels = tinymgm.load("model.mgm").model_, list(GESTURES) * 10
    assert ignoring.labels == tuple(GESTURES) and not events(ignoring, stirring.samples)
    assert share_caught(ignoring, made(labels, 1), labels) >= 0.85
    turn = Rotation.from_rotvec([0, 0, 40], degrees=True).as_matrix() * [1, -1, 1]
    labels = ["punch"] * 30 + ["twist"] * 30  # So each comes both after a pause and out of motion.
    assert share_caught(tinymgm.load("either.mgm").model_, [each @ turn for each in made(labels, 1)], labels) >= 0.8


@pytest.mark.parametrize("false_events", [0.05, 1, 10])
def test_the_threshold_gives_the_wanted_rate_even_where_peaks_are_too_rare_to_count(false_events):
    """Of these peaks, 100 an hour are over 2 nats, and e times fewer over each further nat."""
    heights = 2 - np.log((np.arange(2000) + 0.5) / 2000)
    rate = 100 * np.exp(2 - Peaks(heights, np.zeros(0), 20).at_rate(false_events))
    assert rate == pytest.approx(false_events, rel=0.1)
