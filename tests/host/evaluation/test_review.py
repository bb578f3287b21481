"""Corrections: from a worn day, through `review`, into the next model."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from tests.commands import tinymgm
from tests.days import day_of, write_day
from tinymgm import load, read
from tinymgm.cli import main
from tinymgm.demo.gestures import GESTURES, gesture, take
from tinymgm.device.clips import ClipKeeper
from tinymgm.folder.inbox import ClipNote, add_clip, waiting_clips

GRAVITY = np.array([0, 0, -1000])


def review(folder, keys):
    result = CliRunner().invoke(main, ["review", str(folder)], input=keys, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def folder(remote, tmp_path):
    return shutil.copytree(remote[0].parent / "data", tmp_path / "recordings")


def reviewed(folder):
    """The label of each reviewed clip, and whether it was trimmed to its gesture."""
    return sorted((each.label, len(each) < 175) for each in read(folder) if each.reviewed)


def test_one_key_settles_each_clip_and_nothing_is_deleted(folder):
    rng = np.random.default_rng(0)
    for why, made in [("missed", "twist"), ("wrong", "circle"), ("near miss", "punch"), *[("event", "circle")] * 4]:
        add_clip(folder, day_of([(made, None)], rng), ClipNote(why, None if why == "missed" else "circle"))
    clips = {clip.path.read_bytes() for clip in waiting_clips(folder)}
    said = review(folder, "\n\n?1u2\ns\nt\n=new/one\nl\nq\n")
    assert said.count("Enter: twist") == 1 and said.count("Enter: ignored") == 1 and "2 waiting" in said
    assert reviewed(folder) == [("=new/one", True), ("ignored", False), ("punch", True), ("twist", True)]
    assert clips <= {path.read_bytes() for path in folder.rglob("*.csv")}
    assert "2 waiting" in review(folder, "")
    assert "0 waiting" in review(folder, "ss") and "No clip waits" in review(folder, "")


def test_a_wrong_event_that_was_plainly_another_gesture_is_not_proposed_for_ignoring(folder):
    add_clip(folder, day_of([("punch", None)], np.random.default_rng(0)), ClipNote("wrong", "circle", 60, 5.4))
    assert "Enter: punch" in review(folder, "t\nPunch\n") and reviewed(folder) == [("punch", True)]


def test_a_take_by_button_is_proposed_a_label_and_stays_whole(folder):
    made = replace(take("punch", 5, np.random.default_rng(1)), label=None)
    add_clip(folder, made, ClipNote("take"))
    review(folder, "\n")
    assert np.array_equal(read(folder / "punch/punch.001.csv")[0].samples, made.samples)


def test_a_folder_with_only_an_inbox_and_a_damaged_clip_can_be_reviewed(tmp_path):
    add_clip(tmp_path, day_of([("punch", None)], np.random.default_rng(0)), ClipNote("event", "punch", 80, 5.2))
    (tmp_path / "inbox/damaged.csv").write_text("nothing")
    assert "1 as punch, 1 waiting" in review(tmp_path, "1")


def turned(label, degrees, rng):
    """The gesture in another direction, with the wrist held as ever."""
    return GRAVITY + Rotation.from_euler("z", degrees, degrees=True).apply(gesture(label, rng) - GRAVITY)


def hammering(strength, rng):
    """Something like a punch, during which the wrist also swings sideways and down."""
    punch = gesture("punch", rng)
    return punch + np.sin(np.linspace(0, np.pi, len(punch)))[:, None] ** 2 * [strength, 0, strength]


def test_a_day_s_mistakes_are_mended_on_the_next_day(remote, folder, tmp_path, monkeypatch):
    classifier, rng = load(remote[0]), np.random.default_rng(0)

    def said(samples):
        return [each.event for each in classifier.stream().push(day_of([(samples, None)], rng))]

    # The mistakes must be this model's own: the oddest motion that it takes for a punch, and a circle that it misses.
    strength = next(n for n in range(1500, 0, -100) if all(said(hammering(n, rng)) == ["punch"] for _ in range(6)))
    degrees = next(n for n in range(40, 181, 10) if not any(said(turned("circle", n, rng)) for _ in range(6)))
    usual = [(label, label) for label in GESTURES]
    days = (
        day_of(
            [*usual, (hammering(strength, rng), None), (turned("circle", degrees, rng), "circle"), *usual * 2], rng, 7
        )
        for _ in range(20)
    )
    # Both motions lie near the threshold, so the model does not get them wrong on every day.
    erring = [*GESTURES, "punch", *GESTURES, *GESTURES]
    first, second, *_ = (day for day in days if [each.event for each in classifier.stream().push(day)] == erring)
    today, tomorrow = write_day(tmp_path / "1.csv", replace(first, marks=None)), write_day(tmp_path / "2.csv", second)

    def mistakes(model):
        found = json.loads(tinymgm("evaluate", tomorrow, "--model", model, "--json").stdout)
        return [[each["label"] for each in found[kind]] for kind in ("misses", "false_events")]

    assert mistakes(remote[0]) == [["circle"], ["punch"]]

    # The wearer presses w some seconds after the false event, and m after the circle that gave none.
    keys, now, add = {first.marks[3].start_s - 4: "w", first.marks[3].end_s + 2: "m"}, [0], ClipKeeper.add

    def watched(self, samples, reports=()):
        now[0] = samples[-1][0] / 50 if samples else now[0]
        add(self, samples, reports)

    def typed():
        return "".join(keys.pop(time_s) for time_s in list(keys) if time_s <= now[0])

    monkeypatch.setattr(ClipKeeper, "add", watched)
    monkeypatch.setattr("tinymgm.cli.keyboard.typed_keys", lambda: nullcontext(typed))
    port = f"emu://?model={remote[0]}&sensor={today}&speed=40"
    assert tinymgm("monitor", "--port", port, "--save", folder, "--seconds", len(first) // 50).exit_code == 0
    assert [clip.note.why for clip in waiting_clips(folder)][:3] == ["wrong", "missed", "event"]
    assert "1 ignored, 1 as circle" in review(folder, "\n1q")
    assert tinymgm("train", folder, "-o", tmp_path / "next.mgm", "--no-estimate").exit_code == 0
    assert mistakes(tmp_path / "next.mgm") == [[], []]
