"""A model of gestures is judged by what its stream does."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.trials import write_folder
from tinymgm import Classifier, load
from tinymgm.demo.gestures import GESTURES, as_recorded, pause, take
from tinymgm.evaluation.advice import advice_on
from tinymgm.evaluation.scores import scores_of, stream_score
from tinymgm.evaluation.trial import try_model, try_training
from tinymgm.evaluation.wearing import Wear
from tinymgm.reference import Stream
from tinymgm_codegen.model.decider import UNKNOWN


def takes(seed, repetitions):
    rng = np.random.default_rng(seed)
    return [*(take(label, repetitions, rng) for label in GESTURES), as_recorded([pause(10)], "rest", rng)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The model's path, and what train said."""
    folder = tmp_path_factory.mktemp("gestures")
    result = tinymgm("train", write_folder(folder / "data", takes(0, 6)), "-o", folder / "model.mgm", "--json")
    return folder / "model.mgm", json.loads(result.stdout)


def with_events(monkeypatch, change):
    push = Stream.push_block

    def changed(self, samples):
        decisions = push(self, samples)
        return decisions._replace(event=change(decisions.event))

    monkeypatch.setattr(Stream, "push_block", changed)


def test_one_take_of_each_gesture_gives_an_estimate_from_the_stream(trained):
    estimate = trained[1]["estimate"]
    assert (estimate["split"], list(estimate["gestures"])) == ("repetition", sorted(GESTURES))
    assert estimate["caught_after_pause"] > 0.6 and -0.5 < estimate["delay_s"] < 1.5
    assert estimate["false_events_per_hour"] >= 0 and estimate["everyday_hours"] > 0


def test_an_estimate_for_gestures_holds_out_every_person():
    people = [replace(each, subject=f"p{seed}") for seed in range(3) for each in takes(seed, 2)[:2]]
    scores = scores_of(try_training(Classifier("paper", window=None), people, folds=3, once=True))
    assert (scores.folds, list(scores.people)) == (3, ["p0", "p1", "p2"])


def test_a_given_model_is_tried_on_each_repetition_and_its_report_draws_the_trade_off(trained, tmp_path):
    result = tinymgm(
        "evaluate", write_folder(tmp_path, takes(1, 4)), "--model", trained[0], "--report", tmp_path / "r.html"
    )
    assert "of 12 gestures, in the running stream" in result.stdout and "no event for 100.0% of 'rest'" in result.stdout
    assert "Gestures caught against false events" in (tmp_path / "r.html").read_text("utf-8")


def test_a_higher_sensitivity_gives_more_false_events(trained):
    trial = try_model(load(trained[0]).model_, takes(1, 2), sensitivities=(0, 100))
    low, high = (stream_score(trial.wear[level]).false_events_per_hour for level in (0, 100))
    assert low < high


def test_a_detector_that_never_fires_catches_nothing_however_accurate_the_model(trained, monkeypatch):
    with_events(monkeypatch, lambda events: np.full_like(events, UNKNOWN))
    scores = scores_of(try_model(load(trained[0]).model_, takes(1, 2)))
    assert scores.accuracy > 0.8
    assert (scores.caught, scores.false_events_per_hour, scores.delay_s) == (0, 0, None)


def test_the_motions_that_trigger_a_gesture_are_named(trained):
    trial = try_model(load(trained[0]).model_, takes(1, 2))
    events = Counter({(1, "clapping"): 6, (1, "typing"): 2, (2, "eating"): 1})
    worn = Wear(
        np.array([0, 1, 1, 2]), np.full(4, True), np.array([0.2, 0.4, np.nan, 0.9]), np.zeros(4, bool), 4, events
    )
    trial = replace(trial, wear={50: worn})
    scores = scores_of(trial)
    assert (scores.caught, scores.false_events_per_hour, scores.delay_s) == (0.75, 2.25, 0.4)
    assert scores.gestures["punch"].triggers == {"clapping": 0.75, "typing": 0.25}
    advice = {each.kind: each for each in advice_on(trial, scores)}
    assert advice["triggered"].about == advice["missed"].about == ["punch"]
    assert "2 times an hour, mostly by clapping and typing" in advice["triggered"].text


def test_a_fold_that_stopped_early_weighs_as_much_as_the_others():
    none = np.zeros(0)
    noisy, quiet = (
        Wear(none, none, none, none, hours, Counter({(0, "a"): count})) for hours, count in ((1, 60), (3, 0))
    )
    joined = Wear.join([noisy, quiet])
    assert joined.false_events.total() / joined.hours == 30


def test_raw_channels_are_tried_between_pauses_only(tmp_path):
    clips = [replace(each, samples=each.samples[50:200]) for seed in range(4) for each in takes(seed, 1)[:2]]
    options = ("--unit", "raw", "--window", "whole", "--preset", "tiny", "--folds", 2, "--json")
    result = json.loads(tinymgm("evaluate", write_folder(tmp_path, clips), *options).stdout)
    assert result["caught"] == result["caught_after_pause"] > 0
    assert result["false_events_per_hour"] is result["caught_out_of_motion"] is None
