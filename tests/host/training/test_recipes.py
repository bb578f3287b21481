"""What each task's recipe is for, on made-up gestures. Most use the tiny preset, which is quicker."""

import ast
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import tinymgm
from tests.days import day_of, true_day
from tinymgm import training
from tinymgm.demo.gestures import GESTURES, RATE_HZ, as_recorded, gesture, pause
from tinymgm.training import recipes
from tinymgm.training.examples.gestures import GestureSupply
from tinymgm.training.examples.strangers import given_up
from tinymgm.training.examples.streams import sections_of
from tinymgm.training.job import MarkedStream
from tinymgm.training.threshold import Peaks

DOWN = pause(1)[0]


def fitted(gestures, labels, **settings):
    rng = np.random.default_rng(0)
    takes = [as_recorded([pause(1), each, pause(1)], label, rng) for each, label in zip(gestures, labels, strict=True)]
    return tinymgm.Classifier(task="gestures", **settings).fit(takes)


def heard(classifier, gestures):
    day = day_of([(each, None) for each in gestures], np.random.default_rng(1))
    return Counter(each.event for each in classifier.stream().push(day) if each.event)


def job_of(recordings, **settings):
    labels = None if recordings[0].marks else np.array([each.label for each in recordings])
    return tinymgm.Classifier("tiny", task="gestures", **settings).job(recordings, labels, np.arange(len(recordings)))


def taps(count, rng):
    times = np.arange(round(0.7 * RATE_HZ)) / RATE_HZ
    ages = (times - np.array([[0.06], [rng.uniform(0.3, 0.36)]])[:count]).clip(0)
    return DOWN + np.outer((np.exp(-25 * ages) * np.sin(70 * ages)).sum(axis=0), [0, 0, rng.uniform(1600, 2200)])


def held_pose(seconds):
    angles = np.concatenate([np.linspace(0, 1.4, 20), np.full(round(seconds * RATE_HZ), 1.4), np.linspace(1.4, 0, 20)])
    return Rotation.from_rotvec(np.outer(angles, [1, 0, 0])).apply(DOWN)


def test_a_single_tap_and_half_a_circle_give_no_event():
    rng = np.random.default_rng(0)
    doubles, circles = [taps(2, rng) for _ in range(15)], [gesture("circle", rng) for _ in range(15)]
    classifier = fitted(doubles[:5] + circles[:5], ["double"] * 5 + ["circle"] * 5)
    whole = heard(classifier, doubles[5:] + circles[5:])
    assert 8 <= whole["double"] <= 10 and 9 <= whole["circle"] <= 10
    halves = [np.vstack([each[: len(each) // 2], np.linspace(each[len(each) // 2], DOWN, 25)]) for each in circles[5:]]
    assert heard(classifier, halves + [taps(1, rng) for _ in range(10)]).total() <= 2


def test_two_swipes_that_a_turn_makes_alike_are_named():
    rng = np.random.default_rng(0)

    def swipe(sign):
        phases = np.linspace(0, 2 * np.pi, rng.integers(40, 55))
        return DOWN + np.outer(np.sin(phases), [sign * rng.uniform(700, 900), 0, 0])

    made = [swipe(sign) for sign in [1] * 5 + [-1] * 5] + [gesture("twist", rng) for _ in range(5)]
    classifier = fitted(made, np.repeat(["left", "right", "twist"], 5).tolist(), preset="tiny", worn="any")
    assert classifier.confusions_[0][:2] == ("left", "right")


def test_a_held_pose_and_a_single_tap_cannot_be_given_up():
    rng = np.random.default_rng(0)
    made = held_pose(2), taps(1, rng), taps(2, rng)[:25]
    assert [given_up(each, (0, len(each)), RATE_HZ, rng) is None for each in made] == [True, True, False]


def test_a_gesture_of_ten_seconds_and_a_pose_held_for_any_time_give_one_event_each():
    def eight(seconds):
        turn = np.linspace(0, 2 * np.pi, round(seconds * RATE_HZ))[:, None]
        return DOWN + 700 * np.sin(turn / 2).clip(0) ** 0.3 * np.hstack([np.cos(3 * turn), np.sin(2 * turn), 0 * turn])

    lengths = np.linspace(0.9, 1, 5)
    made = [*(eight(10 * each) for each in lengths), *(held_pose(2 * each) for each in lengths)]
    classifier = fitted(made, ["eight"] * 5 + ["pose"] * 5, preset="tiny")
    assert heard(classifier, [eight(9.3), eight(10), *map(held_pose, (1.5, 2, 4))]) == {"eight": 2, "pose": 3}


def test_takes_are_varied_less_as_they_differ_more_or_come_from_more_sittings():
    def tilt(degrees, sittings=1):
        rng = np.random.default_rng(0)
        turns = Rotation.from_rotvec(rng.normal(0, degrees, (10, 3)), degrees=True).as_matrix()
        job = job_of([as_recorded([gesture("circle", rng) @ turn], "circle", rng) for turn in turns])
        return GestureSupply(replace(job, sittings=sittings), recipes.GESTURES).variety.tilt

    assert tilt(1) == recipes.GESTURES.widest.tilt > tilt(1, sittings=8) > tilt(20) == recipes.GESTURES.variety.tilt


def test_what_is_not_marked_in_a_stream_is_learnt_as_background():
    """The unmarked motion is a circle with a twist of the wrist, which a model of the marks alone takes for one."""

    def lookalike(rng):
        circle = gesture("circle", rng)
        return circle + np.outer(np.sin(np.linspace(0, np.pi, len(circle))) ** 2, [0, 450, 0])

    rng = np.random.default_rng(0)
    day = day_of([each for _ in range(12) for each in (("circle", "circle"), (lookalike(rng), None))], rng)
    classifier = tinymgm.Classifier("tiny", task="gestures", false_events="balanced").fit([day])
    assert heard(classifier, ["circle"] * 10)["circle"] >= 9
    assert heard(classifier, [lookalike(rng) for _ in range(10)]).total() <= 1


def test_a_lone_stream_is_split_into_folds_between_its_marks():
    job = job_of([true_day(0)])
    empty = MarkedStream(job.streams[0].samples[:3], np.zeros((0, 3), np.int64), 0)
    sections = sections_of(replace(job, streams=[*job.streams, empty]))
    assert {each.fold for each in sections} == {0, 1, 2}
    assert sum(len(each.samples) for each in sections) == len(job.streams[0].samples) + 3
    assert sum(len(each.marks) for each in sections) == 4 * len(GESTURES)
    assert all(0 <= start < stop <= len(each.samples) for each in sections for start, stop, _ in each.marks)


def test_a_balanced_threshold_lies_between_the_false_peaks_and_the_right_ones():
    peaks = Peaks(np.array([5, *np.linspace(1, -2, 50)]), np.array([-np.inf, *np.linspace(3, 4, 20)]), hours=2)
    assert peaks.best_f1() == pytest.approx(2, abs=0.4)
    assert peaks.at_most(0.1) > 5 > peaks.at_most(0.5) > 1


def test_no_name_is_defined_twice():
    names = Counter()
    for path in Path(training.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            parts = ast.walk(node) if isinstance(node, ast.Assign | ast.AnnAssign) else ()
            names.update([node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else [])
            names.update(part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
    assert [name for name, count in names.items() if count > 1 and name != "__all__"] == []
