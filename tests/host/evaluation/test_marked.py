"""The commands on the user's own marked and ignored recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.days import day_of, true_day, write_day
from tests.motions import motion
from tests.trials import labelled, recording
from tinymgm import Classifier, load
from tinymgm.evaluation.estimate import Evaluation, estimate_of
from tinymgm.evaluation.split import in_parts
from tinymgm.evaluation.trial import try_model
from tinymgm.evaluation.yardstick import Judge
from tinymgm.reading.marks import read_marks
from tinymgm.reference import Stream
from tinymgm.signals.recording import Mark


def figures(*arguments):
    return json.loads(tinymgm("evaluate", *arguments, "--json").stdout)


def events(*arguments):
    recordings = json.loads(tinymgm("predict", *arguments, "--json").stdout)["recordings"]
    return [(one["time_s"], one["event"]) for each in recordings for one in each["decisions"]]


@pytest.fixture
def day(tmp_path):
    """Two punches that are not marked, and a stillness that is marked as a twist."""
    motions = [("circle", "circle"), ("punch", None), ("punch", "punch"), ("punch", None), ("twist", "twist")]
    made = day_of(motions, np.random.default_rng(1))
    return write_day(tmp_path / "day.csv", replace(made, marks=(Mark(0.5, 1.5, "twist"), *made.marks)))


def test_the_gate_fails_on_the_false_events_that_predict_gives(remote, day):
    found = figures(day, "--model", remote[0])
    assert [(each["time_s"], each["label"]) for each in found["false_events"]] == events(remote[0], day)[1::2]
    assert [(each["file"], each["time_s"], each["label"]) for each in found["misses"]] == [(str(day), 0.5, "twist")]
    assert (found["caught"], found["precision"], found["f1"]) == (3 / 4, 3 / 5, pytest.approx(6 / 9))
    assert found["caught_is"] == found["false_events_are"] == "recorded"
    result = tinymgm("evaluate", day, "--model", remote[0], "--max", "false_events_per_hour=2", "--min", "f1=60%")
    assert result.exit_code == 3 and result.stderr.count("Failed") == 1
    assert f"{day} at 0:00:00.5: twist" in result.stdout and "in your recordings" in result.stdout
    true = write_day(day.with_name("true.csv"), true_day(2))
    assert tinymgm("evaluate", true, "--model", remote[0], "--max", "false_events_per_hour=2").exit_code == 0


@pytest.mark.parametrize("name", ["quiet.csv", "cooking.1.csv"])
def test_a_day_in_which_nothing_should_happen_is_enough_for_a_gate(remote, tmp_path, name):
    day = replace(true_day(3, 1), marks=() if name == "quiet.csv" else None)
    arguments = write_day(tmp_path / name, day), "--model", remote[0], *["--ignore", "cooking"] * (day.marks is None)
    found = figures(*arguments)
    assert (len(found["false_events"]), found["accuracy"], found["caught"]) == (3, None, None)
    gate = "--max", "false_events_per_hour=2", "--report", tmp_path / "report.html"
    assert tinymgm("evaluate", *arguments, *gate).exit_code == 3


def test_no_gate_on_the_catch_passes_while_the_model_lacks_a_gesture(remote, tmp_path):
    write_day(tmp_path / "day.csv", true_day(2))
    write_day(tmp_path / "salute.1.csv", replace(true_day(3, 1), marks=None))
    arguments = "evaluate", tmp_path, "--model", remote[0], "--min", "caught=50%"
    result = tinymgm(*arguments)
    assert result.exit_code == 3 and "salute, as the model lacks it" in result.stderr
    assert tinymgm(*arguments, "--ignore", "salute").exit_code == 0


def test_a_gate_reaches_the_made_up_figures_that_recorded_ones_come_before(remote, day):
    arguments = "evaluate", day, remote[0].parent / "data", "--model", remote[0], "--min", "made_up.caught=80%"
    result = tinymgm(*arguments, "--min", "recorded.caught=80%", "--min", "untrained=0")
    assert result.exit_code == 3 and result.stderr.count("Failed") == 2 and "recorded.caught is 0.75" in result.stderr


def test_a_wearer_who_is_seldom_caught_is_named(remote):
    idle = replace(true_day(5, subject="bob"), samples=np.tile([0, 0, -1000], (len(true_day(5)), 1)))
    result = Evaluation.of(try_model(load(remote[0]).model_, [true_day(4, subject="ada"), idle]))
    assert result.scores.people["ada"].caught > 0.8 and result.scores.people["bob"].caught == 0
    assert ("person", ["bob"]) in [(each.kind, each.about) for each in result.advice]


def test_a_sensitivity_gives_the_same_events_in_a_sweep_in_predict_and_in_evaluate(remote, tmp_path):
    model, rng = load(remote[0]).model_, np.random.default_rng(0)
    day = true_day(6, 8, gap_s=2)
    fading = np.linspace(1, 0.1, len(day))[:, None]
    day = replace(day, samples=np.rint((day.samples - [0, 0, -1000]) * fading + rng.normal([0, 0, -1000], 5)), marks=())
    path, swept = write_day(tmp_path / "day.csv", day), Judge(model, (0, 50, 100)).play(day.samples)
    for level, decisions in swept.items():
        assert (
            decisions.sample.tolist() == Stream(model, level).push_block(day.samples.astype(np.int16)).sample.tolist()
        )
        given = figures(path, "--model", remote[0], "--sensitivity", level)["false_events"]
        assert len(given) == len(events(remote[0], path, "--sensitivity", level)) == len(decisions.sample)
    assert len(swept[0].sample) < len(swept[100].sample)


def test_predict_writes_marks_only_to_a_new_file(remote, tmp_path):
    day, table = true_day(7), tmp_path / "day.marks.csv"
    path = write_day(tmp_path / "day.csv", replace(day, marks=None))
    assert tinymgm("predict", remote[0], path, "--marks", table).exit_code == 0
    assert figures(path, "--model", remote[0])["f1"] == 1
    for guessed in read_marks(table):
        middles = [(each.start_s + each.end_s) / 2 for each in day.marks if each.label == guessed.label]
        assert any(guessed.start_s < middle < guessed.end_s for middle in middles)
    table.write_text("corrected")
    result = tinymgm("predict", remote[0], path, "--marks", table)
    assert (result.exit_code, table.read_text()) == (1, "corrected") and "exists already" in result.stderr


def test_a_lone_day_is_cut_between_its_marks_and_loses_none():
    day = true_day(8, 20)
    parts = in_parts([day], (), events=True)
    assert 6 <= len(parts) <= 12 and np.array_equal(np.concatenate([each.samples for each in parts]), day.samples)
    assert [part.start_s + mark.end_s for part in parts for mark in part.marks] == pytest.approx(
        [m[1] for m in day.marks]
    )
    assert all(part.marks[-1].end_s + 1.5 <= len(part) / 50 for part in parts)
    assert len(in_parts([day, true_day(9)], (), events=True)) == 2


def test_the_estimate_of_a_lone_day_is_recorded_and_says_what_it_holds_for():
    result = estimate_of(Classifier("tiny", task="gestures"), [true_day(10, 6)])
    assert (result.scores.split, result.scores.caught_is, result.scores.marks) == ("part", "recorded", 6)
    assert result.scores.caught > 0.6 and "one sitting" in result.in_short()["Holds for"]
    assert "sitting" in [each.kind for each in result.advice]


def test_a_balanced_threshold_is_advised_where_it_would_catch_far_more(remote):
    trial = try_model(load(remote[0]).model_, [true_day(11)])
    (card,) = trial.cards.values()
    timid = replace(card, marks=[replace(each, right=n < 3) for n, each in enumerate(card.marks)])
    for cards, advised in (({50: timid, 80: card}, True), ({50: card, 80: card}, False)):
        assert ("balanced" in [each.kind for each in Evaluation.of(replace(trial, cards=cards)).advice]) == advised


def test_activities_are_scored_in_the_running_stream_too():
    model, rng = Classifier("tiny", window=64).fit(labelled()).model_, np.random.default_rng(0)
    samples = np.concatenate([motion(rng, label, 10) for label in ("wave", "shake", "circle")])
    marks = Mark(0, 10, "wave"), Mark(10, 20, "circle")
    scores = Evaluation.of(try_model(model, [replace(recording(samples, None), marks=marks)])).scores
    assert [(each.time_s, each.label, each.instead) for each in scores.misses] == [(10, "circle", "shake")]
    assert {"shake", "circle"} <= {each.label for each in scores.false_events}
    assert scores.caught == 0.5 and scores.accuracy == pytest.approx(0.5, abs=0.1)
