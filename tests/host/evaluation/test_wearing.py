"""A model of gestures is judged by what its stream does."""

import json
from dataclasses import replace

import numpy as np

from tests.commands import tinymgm
from tests.days import takes
from tests.trials import write_folder
from tinymgm import Classifier, load
from tinymgm.demo.gestures import GESTURES
from tinymgm.evaluation.advice import advice_on
from tinymgm.evaluation.scores import scores_of, stream_score
from tinymgm.evaluation.trial import try_model, try_training
from tinymgm.evaluation.yardstick import Finding, Scorecard
from tinymgm.reference import Stream
from tinymgm_codegen.model.decider import UNKNOWN


def with_events(monkeypatch, change):
    push = Stream.push_block

    def changed(self, samples):
        decisions = push(self, samples)
        return decisions._replace(event=change(decisions.event))

    monkeypatch.setattr(Stream, "push_block", changed)


def test_one_take_of_each_gesture_gives_an_estimate_from_the_stream(remote):
    estimate = remote[1]["estimate"]
    assert (estimate["split"], list(estimate["gestures"])) == ("repetition", sorted(GESTURES))
    assert estimate["caught_after_pause"] > 0.6 and -0.5 < estimate["delay_s"] < 1.5
    assert estimate["false_events_per_hour"] >= 0 and estimate["everyday_hours"] > 0
    assert (estimate["caught_is"], estimate["false_events_are"], estimate["sittings"]) == ("made up", "made up", 1)


def test_an_estimate_for_gestures_holds_out_every_person():
    people = [replace(each, subject=f"p{seed}") for seed in range(3) for each in takes(seed, 2)[:2]]
    scores = scores_of(try_training(Classifier("paper", window=None), people, folds=3, once=True))
    assert (scores.folds, list(scores.people)) == (3, ["p0", "p1", "p2"])


def test_a_given_model_is_tried_on_each_repetition_and_its_report_draws_the_trade_off(remote, tmp_path):
    result = tinymgm(
        "evaluate", write_folder(tmp_path, takes(1, 4)), "--model", remote[0], "--report", tmp_path / "r.html"
    )
    assert "of 12 gestures, in made-up scenes" in result.stdout and "no event for 100.0% of 'rest'" in result.stdout
    assert "Gestures caught against false events" in (tmp_path / "r.html").read_text("utf-8")


def test_a_higher_sensitivity_gives_more_false_events(remote):
    trial = try_model(load(remote[0]).model_, takes(1, 2), sensitivities=(0, 100))
    low, high = (stream_score(trial.cards[level]).false_events_per_hour for level in (0, 100))
    assert low < high


def test_a_detector_that_never_fires_catches_nothing_however_accurate_the_model(remote, monkeypatch):
    with_events(monkeypatch, lambda events: np.full_like(events, UNKNOWN))
    scores = scores_of(try_model(load(remote[0]).model_, takes(1, 2)))
    assert scores.accuracy > 0.8
    assert (scores.caught, scores.false_events_per_hour, scores.delay_s) == (0, 0, None)
    assert [each.made_up for each in scores.misses] == [True] * 6


def test_the_motions_that_trigger_a_gesture_are_named(remote):
    trial = try_model(load(remote[0]).model_, takes(1, 2))
    card = trial.cards[50]
    kinds = [("punch", "clapping")] * 6 + [("punch", "typing")] * 2 + [("twist", "eating")]
    events = [Finding("", 1, 1, label, kind, None, made_up=True, right=False) for label, kind in kinds]
    marks = [replace(each, right=each.label != "punch") for each in card.marks]
    trial = replace(trial, cards={50: Scorecard(marks, events, card.watched[:240])})
    scores = scores_of(trial)
    assert (scores.caught, scores.false_events_per_hour) == (2 / 3, 4.5)
    assert scores.gestures["punch"].triggers == {"clapping": 0.75, "typing": 0.25}
    advice = [(each.kind, each.about) for each in advice_on(trial, scores)]
    assert advice[:2] == [("triggered", ["punch"]), ("missed", ["punch"])]
    assert "4.0 times an hour, as by clapping and typing" in advice_on(trial, scores)[0].text


def test_raw_channels_are_tried_between_pauses_only(tmp_path):
    clips = [replace(each, samples=each.samples[50:200]) for seed in range(4) for each in takes(seed, 1)[:2]]
    options = ("--unit", "raw", "--window", "whole", "--preset", "tiny", "--folds", 2, "--json")
    result = json.loads(tinymgm("evaluate", write_folder(tmp_path, clips), *options).stdout)
    assert result["caught"] == result["caught_after_pause"] > 0
    assert result["false_events_per_hour"] is result["caught_out_of_motion"] is None
