"""The task is decided where it is plain, and asked for elsewhere."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.motions import motion
from tinymgm import Classifier
from tinymgm.demo import excerpt
from tinymgm.demo.gestures import GESTURES, as_recorded, gesture, pause, take
from tinymgm.signals.recording import Mark
from tinymgm.training.task import UnclearTaskError, plain_task
from tinymgm_codegen.errors import InputError

REST = pause(1)[0]
SIPS = [(waves, axis) for waves in (3, 4) for axis in ([1, 0, 0], [0, 1, 0], [0, 0, 1])]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def repeated(label, made, rng):
    return as_recorded([pause(1.5), *(part for _ in range(5) for part in (made(), pause(1.5)))], label, rng)


def gentle_circle(mg, rng):
    turn = np.linspace(0, 2 * np.pi, rng.integers(90, 110))[:, None]
    return REST + mg * np.sin(turn / 2).clip(0) ** 0.4 * np.hstack([np.cos(turn), 0 * turn, np.sin(turn)])


def pose(axis, seconds, rng):
    times = np.arange(round(seconds * rng.uniform(0.9, 1) * 50))[:, None] / 50
    return Rotation.from_rotvec(1.4 * np.minimum(np.minimum(times, times[::-1]) / 0.4, 1) * axis).apply(REST)


def hum(label, hz, mg, rng, off_s=0):
    """A minute of a machine that runs for 4 s after each `off_s`."""
    times = np.arange(3000)[:, None] / 50
    running = times % (off_s + 4) >= off_s
    return as_recorded(
        [REST + running * mg * np.sin(2 * np.pi * hz * times + [0, 1.5, 0.7]) * [1, 0.8, 0.4]], label, rng
    )


def captures(label, axis, rng):
    """Ten jolts of a second each, with nothing between them."""
    times = np.arange(50)[:, None] / 50
    jolt = 2000 * np.exp(-3 * times) * np.cos(14 * times) * axis
    return as_recorded([REST + jolt * rng.uniform(0.9, 1.1) for _ in range(10)], label, rng)


def counts(recordings, **settings):
    takes = Classifier(**settings).takes(recordings)
    labels = [each.label for each in takes.recordings if each.label not in takes.ignored]
    return takes.task, {label: labels.count(label) for label in labels}


@pytest.mark.parametrize("mg", [120, 250])
def test_a_gentle_gesture_beside_strong_ones_is_no_stillness(mg, rng):
    takes = [repeated("circle", lambda: gentle_circle(mg, rng), rng), take("punch", 5, rng), take("twist", 5, rng)]
    assert counts(takes) == ("gestures", {"circle": 5, "punch": 5, "twist": 5})


@pytest.mark.parametrize("seconds", [3, 9])
def test_a_held_pose_is_one_gesture(seconds, rng):
    axes = {"up": [1, 0, 0], "aside": [0, 1, 0]}
    takes = [repeated(label, lambda axis=axis: pose(axis, seconds, rng), rng) for label, axis in axes.items()]
    assert counts(takes) == ("gestures", {"up": 5, "aside": 5})


def test_a_fast_shake_is_one_gesture_whatever_its_pitch(rng):
    for hz in (6.25, 12.5):
        shake = REST + np.sin(2 * np.pi * hz * np.arange(60) / 50 + 1)[:, None] * [900, 0, 0]
        takes = [repeated("shake", lambda shake=shake: shake, rng), take("twist", 5, rng)]
        assert counts(takes) == ("gestures", {"shake": 5, "twist": 5})


def test_real_activities_and_postures_are_activities(rng):
    assert Classifier().task_for(excerpt()) == "activities"
    sitting = as_recorded([pause(20)], "sitting", rng)
    lying = replace(sitting, samples=sitting.samples[:, ::-1], label="lying")
    fidgeting = as_recorded([pause(9), gesture("circle", rng), pause(12)], "standing", rng)
    assert counts([sitting, lying, fidgeting]) == ("activities", {"sitting": 1, "lying": 1, "standing": 1})


@pytest.mark.parametrize("window", ["auto", 128])
def test_a_fast_or_faint_vibration_is_a_machine(window, rng):
    assert Classifier(window=window).task_for([hum("normal", 24.2, 150, rng)]) == "machine"
    assert Classifier(window=window).task_for([hum("off", 3, 0, rng), hum("on", 3, 20, rng)]) == "machine"


@pytest.mark.parametrize("noise_mg", [12, 16, 20, 25, 35, 40, 60])
def test_noise_holds_no_repetitions(noise_mg, rng):
    takes = [as_recorded([rng.normal(REST, noise_mg, (1000, 3))], "normal", rng) for _ in range(3)]
    assert Classifier().task_for(takes) == "machine"


UNCLEAR = {
    "a washer": lambda rng: [hum("wash", 3, 150, rng), hum("spin", 5, 300, rng)],
    "a motor near the rate": lambda rng: [hum("normal", 48.3, 150, rng)],
    "a pump that cycles": lambda rng: [hum("normal", 17, 200, rng, off_s=6)],
    "a gesture beside activities": lambda rng: [take("punch", 5, rng), *excerpt()[:20]],
    "one gesture made once, beside rest": lambda rng: [
        as_recorded([pause(9), gesture("circle", rng), pause(9)], "circle", rng),
        as_recorded([pause(20)], "rest", rng),
    ],
    "short clips": lambda rng: [as_recorded([motion(rng, name, 3)], name, rng) for name in ("wave", "circle") * 5],
    "joined captures": lambda rng: [captures("punch", [1, 0, 0], rng), captures("flex", [0, 1, 0], rng)],
    "raw channels": lambda rng: [replace(take(label, 5, rng), unit="raw") for label in GESTURES],
}


@pytest.mark.parametrize("case", UNCLEAR)
def test_otherwise_the_error_names_the_option_and_what_each_class_holds(case, rng):
    takes = UNCLEAR[case](rng)
    with pytest.raises(UnclearTaskError, match="--task") as caught:
        Classifier().fit(takes)
    assert caught.value.seen.keys() == {each.label for each in takes}
    assert all(f"{label}: {text}" in str(caught.value) for label, text in caught.value.seen.items())
    assert Classifier(window=64).task_for(takes) == "activities"
    assert Classifier(window="whole").task_for(takes) == ("clips" if case == "raw channels" else "gestures")


@pytest.mark.parametrize(
    ("seconds", "pause_s", "fidget_mg", "task"), [(2, 5, 0, "gestures"), (2, 5, 130, None), (3, 1, 0, None)]
)
def test_bursts_of_many_shapes_are_plainly_gestures_only_between_true_pauses(seconds, pause_s, fidget_mg, task, rng):
    """Sips and bites are even too. But they are close together, or the hand moves on between them."""
    turn, times = np.linspace(0, np.pi, 50 * seconds)[:, None], np.arange(50 * pause_s)[:, None] / 50
    between = REST + fidget_mg * np.sin(20 * times) * (np.abs(times - pause_s / 2) < pause_s / 2 - 0.8) * [1, 0, 0]
    sips = [REST + 1000 * np.sin(turn) ** 0.5 * np.sin(turn * waves) * axis for waves, axis in SIPS]
    sipping = as_recorded([*(part for sip in sips for part in (between, sip)), between], "sipping", rng)
    assert plain_task({"punch": [take("punch", 5, rng)], "sipping": [sipping]}) == task


def test_joined_captures_are_parted(rng):
    assert counts(UNCLEAR["joined captures"](rng), task="gestures") == ("gestures", {"punch": 10, "flex": 10})


def test_among_gestures_a_class_that_holds_none_is_ignored_with_the_reason(rng):
    others = [as_recorded([pause(20)], "rest", rng), as_recorded([motion(rng, "wave", 20)], "stir", rng)]
    takes = Classifier(task="gestures").takes([take("punch", 5, rng), *others])
    assert takes.ignored == {"rest": "as it is stillness", "stir": "as it never pauses"}
    with pytest.raises(InputError, match=r"stir is ignored, as it never pauses.*leave a pause"):
        Classifier(task="gestures").fit(others)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task": "dancing"}, "gestures, activities, machine, clips"),
        ({"task": "gestures", "window": 64}, "has no windows"),
        ({"task": "machine", "window": None}, "has windows"),
        ({"false_events": "balanced"}, "marks.csv"),
    ],
)
def test_settings_that_do_not_suit_the_task_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Classifier(**settings).fit([take(label, 5, np.random.default_rng(0)) for label in GESTURES])


def marked(rng, *marks, **facts):
    return replace(as_recorded([motion(rng, "wave", 60)], None, rng), marks=tuple(Mark(*m) for m in marks), **facts)


def test_marked_gestures_are_cut_out_and_their_streams_kept_whole(rng):
    day = marked(rng, (10, 11, "b"), (11.2, 12, "a"), (30, 31, "cough"), (59, 60.3, "a"))
    recordings = [replace(take("punch", 2, rng), label="b"), day, marked(rng)]
    classifier = Classifier(rate_hz=25, ignore=["cough"], false_events="balanced")
    job = classifier.job(recordings, None, np.array(["bo", "cy", "al"]))
    assert (job.task, job.labels, job.false_events) == ("gestures", ("a", "b"), "balanced")
    assert job.classes.tolist() == [1, 1, 1, 0, 0] and job.cut_out == {2, 3, 4} and len(job.ignored) == 1
    assert job.lengths[2:] / 25 == pytest.approx([1.7, 1.5, 1.5], abs=0.05)
    assert [stream.marks.tolist() for stream in job.streams] == [[[250, 275, 1], [280, 300, 0], [1475, 1500, 0]], []]
    assert job.people.tolist() == [0, 0, 1, 1, 1] and [stream.person for stream in job.streams] == [1, 2]


def test_marked_activities_train_on_their_spans_and_the_rest_is_nothing(rng):
    job = Classifier(task="activities").job([marked(rng, (0, 20, "a"), (21, 45, "b"))], None, np.zeros(1))
    assert (job.lengths.tolist(), list(map(len, job.ignored)), job.streams) == ([1000, 1200], [750], [])


def test_sittings_are_the_known_pairs_of_a_person_and_a_day(rng):
    def sittings(*known):
        takes = [replace(take("punch", 5, rng), subject=person, day=day) for person, day in known]
        return Classifier().job(takes, None, np.arange(len(takes))).sittings

    assert sittings((None, None), (None, None), (None, "2027-01-02")) == 1
    assert sittings((None, "2027-01-02"), (None, "2027-01-03")) == 2
    assert sittings(("al", "2027-01-02"), ("al", "2027-01-03"), ("bo", None), (None, None)) == 3
