"""The clips that `monitor --save` keeps."""

import json
import os
import sys

import numpy as np
import pytest

from tests.boards import gesture_model
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.wires import BoardWire, ctrl_c
from tinymgm.cli.keyboard import typed_keys
from tinymgm.demo import gestures
from tinymgm.device.clips import ClipKeeper
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.watching import Report
from tinymgm.folder.inbox import waiting_clips
from tinymgm.reference import Stream


def made(labels):
    rng = np.random.default_rng(1)
    parts = [part for label in labels for part in (gestures.pause(6), gestures.gesture(label, rng))]
    return np.rint(gestures.as_recorded([*parts, gestures.pause(6)], None, rng).samples).astype(np.int16)


def events_in(model, clip):
    return [each for each in Stream(model).push(clip.read().samples.astype(np.int16)) if each.event]


def counting(places):
    return [(place, (place, 0, -1000)) for place in places]


def report(time_s, event=None, near_miss=None):
    return Report(time_s, 0, event, event, 70, None, {}, near_miss)


def test_each_gesture_has_a_clip_that_gives_its_event_again(bench, tmp_path):
    labels, model = ["punch", "circle", "punch"], gesture_model()
    bench.plug(BoardWire(DesktopBoard(model, samples := made(labels))))
    result = tinymgm("monitor", "--port", "wire", "--save", tmp_path, "--seconds", len(samples) / 50, "--json")
    assert [json.loads(line)["event"] for line in result.stdout.splitlines()] == labels
    clips = waiting_clips(tmp_path)
    assert [(clip.note.why, clip.note.said) for clip in clips] == [("event", label) for label in labels]
    for clip in clips:
        (event,) = events_in(model, clip)
        assert event.event == clip.note.said and abs(event.sample / 50 - clip.note.at_s) < 0.3
    assert "Clips that wait: 3" in result.stderr


def test_keys_mark_a_wrong_event_and_a_missed_one_and_ctrl_c_loses_no_clip(bench, tmp_path, monkeypatch):
    model, samples = gesture_model(), made(["punch", "circle"])
    first, second = (each.sample / 50 for each in Stream(model).push(samples) if each.event)
    reader, writer = os.pipe()
    monkeypatch.setattr("tinymgm.cli.keyboard.sys", type("sys", (), {"platform": "", "stdin": os.fdopen(reader)}))
    wire = bench.plug(BoardWire(DesktopBoard(model, samples)))
    for seconds, keys in [(1, b"w"), (first + 3, b"xW\nw"), (first + 4, b"m")]:
        wire.at(seconds, lambda keys=keys: os.write(writer, keys))
    wire.at(second + 0.4, ctrl_c)
    result = tinymgm("monitor", "--port", "wire", "--save", tmp_path)
    os.close(writer)
    assert result.exit_code == 0 and result.stderr.count("nothing new") == 2
    notes = [(clip.note.why, clip.note.said) for clip in waiting_clips(tmp_path)]
    assert notes == [("wrong", "punch"), ("missed", None), ("event", "circle")]


def test_at_a_lower_sensitivity_a_doubtful_gesture_is_kept_as_a_near_miss(bench, tmp_path):
    model, punch = gesture_model(), made(["punch"])
    rest = punch[:50].mean(axis=0)
    weakened = (np.rint(rest + (punch - rest) * share).astype(np.int16) for share in np.arange(1, 0, -0.02))
    samples, confidence = next(
        (samples, each.confidence)
        for samples in weakened
        for each in Stream(model, 100).push(samples)
        if each.confidence < 95
    )
    for sensitivity, why in [(105 - confidence, "event"), (95 - confidence, "near miss")]:
        bench.plug(BoardWire(DesktopBoard(model, samples)))
        options = ["--save", tmp_path / why, "--sensitivity", sensitivity, "--seconds", len(samples) / 50]
        result = tinymgm("monitor", "--port", "wire", "--json", *options)
        assert len(result.stdout.splitlines()) == (why == "event")
        assert [(clip.note.why, clip.note.said) for clip in waiting_clips(tmp_path / why)] == [(why, "punch")]


def test_a_model_of_windows_keeps_the_window_at_each_change(bench, tmp_path):
    model, samples = random_model(3, window=64), random_samples(0, 1500) // 16 + np.int16([0, 0, -1000])
    bench.plug(BoardWire(DesktopBoard(model, samples)))
    tinymgm("monitor", "--port", "wire", "--save", tmp_path, "--seconds", 30)
    decisions = Stream(model).push(samples)
    changes = [
        now for now, before in zip(decisions, [None, *decisions], strict=False) if not before or now[1] != before[1]
    ]
    clips = waiting_clips(tmp_path)
    assert len(changes) > 1 and [clip.note.said for clip in clips] == [each.label for each in changes]
    assert np.array_equal(clips[-1].read().samples, samples[changes[-1].sample - 64 : changes[-1].sample])


def test_an_event_can_be_called_wrong_long_after_its_samples_are_forgotten(tmp_path):
    keeper = ClipKeeper(tmp_path, 50, None, automatic=False)
    keeper.add(counting(range(30_000)), [report(10, "wave"), report(20, near_miss="wave")])
    assert not waiting_clips(tmp_path) and len(keeper._samples) < 500
    clip = keeper.wrong()
    assert clip.read().samples[:, 0].tolist() == list(range(250, 550)) and clip.note.at_s == 5


def test_a_few_lost_samples_are_filled_in_and_a_long_gap_ends_a_clip(tmp_path):
    keeper = ClipKeeper(tmp_path, 50, None)
    places = [*range(400), *range(403, 510), *range(540, 700)]
    keeper.add(counting(places), [report(10, "wave"), report(12, near_miss="wave")])
    before, after = waiting_clips(tmp_path)
    assert before.read().samples[:, 0].tolist() == list(range(250, 510))
    assert after.read().samples[:, 0].tolist() == list(range(540, 650))
    assert (after.note.why, after.note.at_s) == ("near miss", 1.2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gives_keys_without_enter_and_is_left_as_it_was(monkeypatch):
    import select
    import termios

    keyboard, terminal = os.openpty()
    with os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        before = termios.tcgetattr(stdin)
        with typed_keys() as typed:
            assert typed() == ""
            os.write(keyboard, b"w")
            select.select([stdin], [], [], 5)
            assert typed() == "w"
        assert termios.tcgetattr(stdin) == before
    os.close(keyboard)
