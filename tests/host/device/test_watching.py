import json
import re
from itertools import groupby

import numpy as np
import pytest
from msgspec.structs import replace

from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.motions import motion
from tests.wires import BoardWire, ctrl_c
from tinymgm.bridge import verify
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reading import Recording
from tinymgm.reading.convert import signal_for
from tinymgm.reading.plain import plain_csv
from tinymgm.reference import Stream
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.model.file import save_model

SAMPLES = np.rint(motion(np.random.default_rng(0), "wave", 30) * [1, 6, 1]).astype(np.int16)
RECORDING = Recording(SAMPLES, 50, "mg", ("x", "y", "z"))
LABELS = ("10", '*/ "x"\x1b[2J', "走路" * 16)
MODEL = replace(random_model(3, window=64), signal=signal_for([RECORDING], None, "mg"), labels=LABELS)


def monitor(bench, samples, *options, model=MODEL, change=None):
    wire = bench.plug(BoardWire(DesktopBoard(model, samples)))
    if change:
        wire.at(*change(wire))
    return tinymgm("monitor", "--port", "wire", *options)


def test_json_lines_from_a_named_model_and_recording_are_the_references(bench, tmp_path):
    save_model(MODEL, tmp_path / "model.mgm")
    (tmp_path / "wave.csv").write_text(plain_csv(RECORDING))
    url = f"emu://?model={tmp_path / 'model.mgm'}&sensor={tmp_path / 'wave.csv'}&speed=100"
    result = tinymgm("monitor", "--port", url, "--seconds", 30, "--json")
    assert (result.exit_code, result.stderr) == (0, "")
    got = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["sample"], each["label"], each["event"], each["confidence"], each["scores"]) for each in got] == [
        (each.sample, each.label, each.event, each.confidence, dict(zip(LABELS, each.scores, strict=True)))
        for each in Stream(MODEL).push(SAMPLES)
    ]


def test_ctrl_c_ends_it_and_labels_stay_text(bench):
    result = monitor(bench, SAMPLES, change=lambda wire: (5, ctrl_c))
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 6)
    assert "\x1b" not in result.stdout


def test_repetitions_are_shown_and_verified(bench):
    model = replace(MODEL, counter=counter_for(50))
    slow = np.rint(motion(np.random.default_rng(0), "circle", 15, rate_hz=100)).astype(np.int16)
    counted = [decision.repetitions for decision in Stream(model).push(slow)]
    assert counted[-1] > 5
    shown = re.findall(r"repetitions: (\d+)", monitor(bench, slow, "--seconds", 30, model=model).stdout)
    assert list(map(int, shown)) == counted
    assert verify(model, [slow], "emu://").passed


def test_clipping_is_warned_of_once_with_its_limit(bench):
    assert monitor(bench, SAMPLES.clip(-2000, 2000), "--seconds", 20).stderr.count("clipped at 2 g") == 1


def test_a_sensor_at_twice_its_rate_has_both_reported(bench):
    result = monitor(
        bench,
        SAMPLES,
        "--seconds",
        9,
        change=lambda wire: (0, lambda: setattr(wire.board.world, "rate_millihz", 100_000)),
    )
    assert "come at 100.0 Hz, but should come at 50 Hz" in result.stderr


def test_swapped_axes_are_warned_of(bench):
    assert "swapped axes" in monitor(bench, SAMPLES[:, [1, 0, 2]], "--seconds", 9).stderr


def test_a_wearer_of_gestures_may_hold_any_posture_between_them(bench):
    model, swapped = replace(random_model(3, window=None), signal=MODEL.signal), SAMPLES[:, [1, 0, 2]]
    day = np.concatenate([swapped, SAMPLES[:500], swapped])
    assert not monitor(bench, day, "--seconds", 70, model=model).stderr
    assert "swapped axes" in monitor(bench, swapped, "--seconds", 70, model=model).stderr


@pytest.mark.parametrize(
    ("model", "samples", "words"),
    [(MODEL, None, "no sensor"), (None, SAMPLES, "holds no model")],
)
def test_a_board_that_cannot_classify_says_why(bench, model, samples, words):
    result = monitor(bench, samples, "--seconds", 9, model=model)
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr.splitlines()[-1]


def test_a_reset_is_named(bench):
    result = monitor(
        bench, SAMPLES, change=lambda wire: (5, lambda: setattr(wire, "board", DesktopBoard(MODEL, SAMPLES)))
    )
    assert result.exit_code == 1
    assert "was reset" in result.stderr


def logging_commands(labels, log):
    """Each appends its class's number to the log."""
    return [part for number, label in enumerate(labels) for part in ("--on", label, f'echo {number} >> "{log}"')]


def test_an_activitys_command_runs_each_time_it_begins_and_no_label_meets_the_shell(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = ("$(touch a)", "x; touch b & echo > c", "`touch d`")
    model, samples = replace(MODEL, labels=labels), random_samples(0, 1500) + SAMPLES // 64
    begun = [label for label, _ in groupby(each.label for each in Stream(model).push(samples)) if label]
    assert len(begun) > 1
    result = monitor(bench, samples, "--seconds", 30, *logging_commands(labels, "log"), model=model)
    assert result.exit_code == 0 and [path.name for path in tmp_path.iterdir()] == ["log"]
    assert [labels[int(number)] for number in (tmp_path / "log").read_text().split()] == begun


def test_a_command_runs_each_time_that_unknown_motion_begins(bench, tmp_path):
    samples = random_samples(0, 1500) + SAMPLES // 64
    begun = [label for label, _ in groupby(each.label for each in Stream(MODEL).push(samples))]
    monitor(bench, samples, "--seconds", 30, *logging_commands(["unknown"], tmp_path / "log"))
    assert len((tmp_path / "log").read_text().split()) == begun.count(None) > 0


def test_a_command_for_no_class_is_refused_and_a_failing_one_is_reported(bench):
    assert "no class 'wave'" in monitor(bench, SAMPLES, "--on", "wave", "exit 0").stderr
    options = [part for label in LABELS for part in ("--on", label, "exit 3")]
    result = monitor(bench, random_samples(0, 1500) + SAMPLES // 64, "--seconds", 30, *options)
    assert result.exit_code == 0 and "'exit 3' failed with status 3" in result.stderr
