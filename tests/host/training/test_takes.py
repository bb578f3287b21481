"""Finding repetitions, and telling takes of gestures from takes of activities."""

import json

import numpy as np
import pytest

from tests.commands import tinymgm
from tinymgm import Classifier
from tinymgm.demo import excerpt
from tinymgm.demo.gestures import GESTURES, as_recorded, gesture, pause, take
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.bursts import find_bursts


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def job_for(recordings, **settings):
    labels = np.array([each.label for each in recordings])
    return Classifier(**settings).job(recordings, labels, np.arange(len(labels)))


def spans_s(parts, rng):
    return find_bursts(as_recorded(parts, None, rng).samples, 50).spans / 50


@pytest.mark.parametrize("label", GESTURES)
@pytest.mark.parametrize("step", [1, 5])
def test_each_repetition_is_found_where_it_is(label, step, rng):
    parts = [part for _ in range(5) for part in (pause(rng.uniform(1, 3)), gesture(label, rng))]
    truth = np.cumsum(list(map(len, parts))).reshape(-1, 2) / 50
    found = find_bursts(as_recorded([*parts, pause(1)], None, rng).samples[::step], 50 / step)
    assert found.spans * step / 50 == pytest.approx(truth, abs=0.3)
    assert found.are_brief and found.alike


def test_fidgets_and_a_glide_back_to_the_start_are_no_repetitions(rng):
    rest, raised = pause(1)[0], np.array([700, 0, -700])
    lift = gesture("punch", rng)
    lift += np.linspace(0, raised - rest, len(lift))
    fidget = rest + (gesture("circle", rng) - rest) / 6
    assert len(spans_s([pause(1), fidget, pause(1), *[lift, np.linspace(raised, rest, 75)] * 4, pause(1)], rng)) == 4


def test_a_knock_beside_one_gentle_gesture_is_no_repetition(rng):
    rest = pause(1)[0]
    gentle = np.concatenate([gesture("circle", rng), gesture("circle", rng)]) * 0.5 + rest / 2
    knock = rest + np.outer([1500, -700, 200], [0, 0, 1])
    (span,) = spans_s([pause(1), knock, pause(4), gentle, pause(9)], rng)
    assert span == pytest.approx([5, 5 + len(gentle) / 50], abs=0.4)


def test_a_gesture_that_is_held_in_the_middle_is_one(rng):
    twist = gesture("twist", rng)
    top = len(twist) // 4
    held = [twist[:top], np.tile(twist[top], (50, 1)), twist[top::-1], pause(1.2)]
    assert len(spans_s([pause(1), *held * 4], rng)) == 4


@pytest.mark.parametrize("length", [1, 2, 1000])
@pytest.mark.parametrize("noise_mg", [0, 25])
def test_stillness_has_no_bursts(length, noise_mg, rng):
    assert not len(find_bursts(rng.normal(1000, noise_mg, (length, 3)), 50))


@pytest.mark.parametrize("window", ["auto", "whole", None])
def test_takes_with_pauses_become_their_repetitions(window, rng):
    once = [as_recorded([pause(rng.uniform(1, 9)), gesture("twist", rng), pause(12)], "twist", rng) for _ in range(3)]
    job = job_for([take("circle", 5, rng), take("punch", 2, rng), *once], window=window)
    assert job.window is None and np.bincount(job.classes).tolist() == [5, 2, 3]
    assert job.lengths.max() < 3.2 * 50 and len(set(job.people)) == 10


def test_stillness_beside_gestures_is_ignored_motion(rng):
    takes = [take("circle", 5, rng), take("punch", 5, rng), as_recorded([pause(20)], "rest", rng)]
    job = job_for(takes)
    assert (job.labels, job.window, list(map(len, job.ignored))) == (("circle", "punch"), None, [1000])
    assert job_for(takes, preset="paper").labels == ("circle", "punch", "rest")


def test_a_window_or_a_counter_that_was_asked_for_keeps_takes_whole(rng):
    takes = [take(label, 5, rng) for label in GESTURES]
    for settings in ({"window": 64}, {"repetitions": True}):
        job = job_for(takes, **settings)
        assert job.window and job.lengths.tolist() == list(map(len, takes))


def test_activities_and_postures_keep_their_windows_and_their_stillness(rng):
    still = as_recorded([pause(20)], "sitting", rng)
    job = job_for([*excerpt()[:20], still])
    assert job.window == 128 and "sitting" in job.labels and len(job.recordings) == 21


def test_cutting_twice_changes_nothing(rng):
    takes = [take(label, 5, rng) for label in GESTURES]
    cut = Classifier().takes(takes, np.array(list(GESTURES))).recordings
    assert job_for(cut).window is None
    assert job_for(cut).lengths.tolist() == job_for(takes).lengths.tolist() == list(map(len, cut))


def train(folder, takes, *options):
    for number, each in enumerate(takes):
        (folder / f"{each.label}.{number}.csv").write_text(plain_csv(each))
    result = tinymgm("train", folder, "-o", folder / "m.mgm", "--preset", "tiny", "--no-estimate", "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), result.stderr


def test_train_says_what_it_found(tmp_path):
    rng = np.random.default_rng(0)
    still = [as_recorded([pause(20)], label, rng) for label in ("rest", "punch")]
    result, notes = train(tmp_path, [take("circle", 6, rng), take("punch", 2, rng), take("punch", 1, rng), *still])
    assert result["repetitions_found"] == {"circle": 6, "punch": 3}
    assert result["ignored"] == {"rest": "as it is stillness"} and "more of punch" in notes
    assert "punch.4.csv: holds no motion" in notes


def test_a_gesture_that_the_end_of_the_take_cut_short_is_left_out(rng):
    circle = gesture("circle", rng)
    assert len(spans_s([*[pause(1.5), circle] * 3, pause(1.5), circle[:40]], rng)) == 3
    assert len(spans_s([circle, pause(1.5), circle], rng)) == 2
