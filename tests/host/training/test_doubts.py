"""Doubtful data is named before it trains."""

from dataclasses import replace

import numpy as np
import pytest

from tests.motions import motion
from tinymgm import Classifier
from tinymgm.demo.gestures import GESTURES, as_recorded, gesture, pause, take
from tinymgm.signals.doubts import odd_repetitions


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def takes_of(rng, each=1):
    return [replace(take(label, 5, rng), source=f"{label}.{n}.csv") for label in GESTURES for n in range(each)]


def test_gestures_within_an_ignored_day_are_named_and_left_out(rng):
    parts = [part for label in GESTURES for part in (motion(rng, "wave", 10), pause(0.3), gesture(label, rng))]
    starts = np.cumsum(list(map(len, parts)))[1::3]
    day = replace(as_recorded([*parts, pause(3)], "day", rng), source="day.csv", start_s=100)
    takes = Classifier(ignore=["day"]).takes([*takes_of(rng), day])
    assert [(each.kind, each.source, each.like) for each in takes.doubts] == [
        ("hidden gesture", "day.csv", label) for label in GESTURES
    ]
    assert [each.start_s for each in takes.doubts] == pytest.approx(100 + starts / 50, abs=0.4)
    kept = takes.recordings[-1].samples
    assert (kept[:450] == day.samples[:450]).all() and kept.shape == day.samples.shape
    assert np.abs(np.diff(kept[starts[1] + 5 : starts[1] + 35], 2, axis=0)).max() <= 2
    assert np.abs(day.samples[starts[1] : starts[1] + 35, 1]).max() > 500


def test_a_reviewed_clip_and_a_rhythm_stay_as_they_are(rng):
    clip = replace(as_recorded([pause(2), gesture("circle", rng), pause(1)], "ignored", rng), reviewed=True)
    stirring = as_recorded([gesture("circle", rng) for _ in range(20)], "stirring", rng)
    takes = Classifier(ignore=["stirring"]).takes([*takes_of(rng), clip, stirring])
    assert takes.doubts == [] and takes.recordings[-2:] == [clip, stirring]
    assert takes.ignored.keys() == {"ignored", "stirring"}


def doubts_in(takes):
    return [(each.kind, each.source, each.like) for each in odd_repetitions(Classifier().takes(takes).recordings)]


def test_a_take_under_the_wrong_label_is_named_by_its_file(rng):
    takes = takes_of(rng, each=2)
    assert doubts_in(takes) == []
    stray = replace(take("punch", 5, rng), label="circle", source="stray.csv")
    assert doubts_in([*takes, stray]) == doubts_in([*takes[::2], stray]) == [("wrong label", "stray.csv", "punch")]


def test_an_odd_repetition_is_named_by_its_time(rng):
    parts = [part for label in ["circle"] * 2 + ["twist"] + ["circle"] * 3 for part in (pause(2), gesture(label, rng))]
    (doubt,) = odd_repetitions(Classifier().takes([as_recorded([*parts, pause(2)], "circle", rng)]).recordings)
    assert doubt.kind == "odd" and doubt.start_s < sum(map(len, parts[:5])) / 50 < doubt.end_s
