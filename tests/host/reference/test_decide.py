"""The decide step, on a model small enough to work out by hand."""

import numpy as np
import pytest

from tests.models import plain_signal
from tinymgm.estimator.compiled import CompiledStream
from tinymgm.reference import Stream
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank, Source, SymbolStream
from tinymgm_codegen.model.decider import MOTION_CAP, Bursts, Decider, Windows

LOW, BARELY_HIGH, ODD, HIGH = -200, -50, 50, 200
pytestmark = pytest.mark.parametrize("stream_of", [Stream, CompiledStream])


def model(way, motion=(0, MOTION_CAP)):
    """Each sample is a tick, and its level alone picks a row: low, high, background."""
    rows = np.array([[15, 0, 5], [7, 8, 0], [1, 0, 15], [0, 15, 5]], np.uint8)
    bank = Bank(
        0, (SymbolStream(Source("mean"), 0, (-100, 0, 100)),), (((0, 0), (0, 1), (0, 2)),), np.tile(rows, (1, 16, 1))
    )
    return Model(plain_signal(1), ("low", "high"), bank, Decider(way, (motion, motion), 0, sure_margin=5 * 16))


def samples(*levels):
    return np.array(levels, np.int16)[:, None]


def test_the_first_decision_ends_the_first_window_and_then_one_comes_every_half(stream_of):
    decisions = stream_of(model(Windows(2))).push(samples(*[LOW] * 6, *[HIGH] * 3))
    assert [(each.sample, each.scores) for each in decisions] == [(4, (960, 0)), (6, (960, 0)), (8, (480, 480))]
    assert [each.label for each in decisions] == ["low"] * 3  # a tie goes to the first class


def test_one_doubtful_window_does_not_flicker_but_two_change_the_label(stream_of):
    blip = stream_of(model(Windows(1))).push(samples(LOW, LOW, BARELY_HIGH, BARELY_HIGH, LOW))
    assert [each.label for each in blip] == ["low"] * 4
    assert blip[2].scores[1] > blip[2].scores[0]
    change = stream_of(model(Windows(1))).push(samples(LOW, LOW, *[BARELY_HIGH] * 4))
    assert [each.label for each in change] == ["low", "low", "low", "high", "high"]
    assert [each.event for each in change] == [None, None, None, "low", None]


def test_the_background_and_the_wrong_motion_make_unknown(stream_of):
    assert stream_of(model(Windows(1))).push(samples(ODD, ODD))[0].label is None
    lively = model(Windows(1), motion=(10, 100))
    assert [stream_of(lively).push(samples(LOW, then))[0].label for then in (-200, -250, -900)] == [None, "low", None]


def test_each_gesture_gives_one_event_however_long_it_is_held(stream_of):
    gestures, rest = model(Bursts(motion=20, gap=3, shortest=3, longest=12)), [HIGH] * 6
    wiggle = [HIGH + 50, HIGH]

    def events(*levels):
        return [each.event for each in stream_of(gestures).push(samples(*rest, *levels, *rest)) if each.event]

    assert events(*(wiggle * 3 + rest) * 10) == ["high"] * 10
    assert events(*wiggle * 40) == ["high"]
    assert events(*wiggle * 2, HIGH, HIGH, *wiggle) == ["high"]  # a pause shorter than the gap
    assert events(*wiggle) == []  # a twitch


def test_finish_decides_on_everything_and_is_unknown_on_nothing(stream_of):
    stream = stream_of(model(Windows(1)))
    assert stream.finish().label is None
    stream.push(samples(HIGH, HIGH, HIGH, LOW, LOW))
    assert stream.finish()[:4] == (5, 1, "high", (480, 720))
