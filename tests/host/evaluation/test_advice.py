from dataclasses import replace

import numpy as np

from tests.trials import given_trial
from tinymgm.evaluation.advice import advice_on
from tinymgm.evaluation.scores import scores_of
from tinymgm.evaluation.text import summary

GOOD = [(person, label, label * 10) for person in "pqrs" for label in "abc"]


def advice(trial):
    return [(each.kind, each.about) for each in advice_on(trial, scores_of(trial))]


def with_answers(answer):
    return given_trial([(who, label, answer(who, label) or letters) for who, label, letters in GOOD], "abc")


def test_good_data_needs_none():
    assert advice(given_trial(GOOD, "abc")) == []


def test_confused_classes_are_named_once_and_not_called_mislabelled():
    trial = with_answers(lambda who, label: {"a": "aaaabbbbbb", "b": "bbbbbbbbaa"}.get(label))
    assert advice(trial) == [("confused", ["a", "b"])]


def test_a_recording_like_another_class():
    assert advice(given_trial([*GOOD, ("p", "a", "ccc")], "abc")) == [("mislabelled", ["12.csv"])]


def test_a_class_that_is_never_recognised_is_confused_not_mislabelled():
    assert advice(with_answers(lambda who, label: "b" * 10 * (label == "a"))) == [("confused", ["a", "b"])]


def test_a_rare_class_is_named_and_makes_no_sound_recording_look_mislabelled():
    common = [(person, "a", "a" * 10) for person in "pqrs" * 50]
    trial = given_trial([*common, ("p", "a", "b" * 10), *((who, "b", "bbbaa") for who in "pqrsp")], samples=20)
    assert "mislabelled" not in dict(advice(trial))
    assert summary(trial, scores_of(trial))["Weakest"] == "b, at 60.0%"


def test_a_weak_model_calls_nothing_mislabelled():
    labels = "abcdef"
    rows = [(who, labels[n], labels[n - (n + ord(who)) % 2]) for who in "pqrs" for n in range(6)]
    assert {kind for kind, _ in advice(given_trial(rows, labels))} == {"confused"}


def test_a_person_far_below_the_rest():
    assert ("person", ["s"]) in advice(with_answers(lambda who, label: "abc" * 3 * (who == "s")))


def test_often_unknown():
    assert advice(with_answers(lambda who, label: "cC" * (label == "c"))) == [("unknown", ["c"])]


def test_chance_names_no_single_errors():
    assert advice(with_answers(lambda who, label: "abc"[ord(who) % 3] * 10)) == [("chance", [])]


def test_scarce_classes():
    assert advice(given_trial([*GOOD, ("p", "d", "d"), ("q", "d", "d")], "abcd")) == [("more data", ["d"])]
    assert advice(given_trial(GOOD, "abc", samples=100)) == [("more data", ["a", "b", "c"])]
    assert advice(replace(given_trial(GOOD, "abc"), window=None)) == [("more data", ["a", "b", "c"])]


def test_clipping_names_the_limit():
    trial = given_trial(GOOD, "abc")
    swing = np.sin(np.arange(2000) / 7)[:, None] * [3000, 500, 100]
    trial.samples[3], trial.samples[4] = swing.astype(np.int16), swing.clip(-2000, 2000).astype(np.int16)
    (found,) = advice_on(trial, scores_of(trial))
    assert found.about == ["4.csv"] and "clipped at 2 g" in found.text


def test_copies():
    trial = given_trial(GOOD, "abc")
    trial.samples[7] = trial.samples[1]
    assert advice(trial) == [("copy", ["7.csv"])]
    trial.samples[8] = trial.samples[0]
    (copy,) = advice_on(trial, scores_of(trial))
    assert "1.csv" in copy.text and "0.csv" in copy.text and "labels differ" in copy.text
