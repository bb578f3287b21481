"""A gyroscope on the host's side, from `record` to a board that classifies with it."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.commands import tinymgm
from tests.motions import motion
from tests.wires import BoardWire, LinesWire
from tinymgm import read
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import cautions
from tinymgm_codegen.model.file import load_model
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

TURNS = {"left": [0, 0, 2000], "right": [0, 0, -2000], "roll": [2000, 0, 0]}


def turning(label, seed=0):
    """Only the gyroscope tells these classes apart."""
    rng = np.random.default_rng(seed)
    acceleration = motion(rng, "wave", 24)
    return np.rint(np.hstack([acceleration, TURNS[label] + rng.normal(0, 300, acceleration.shape)])).astype(np.int16)


def run(*arguments):
    result = tinymgm(*arguments)
    assert result.exit_code == 0, result.output
    return result


def sensor(label, seed=0):
    Path("sensor.csv").write_text(plain_csv(Recording(turning(label, seed), 50, "mg", AXES + GYROSCOPE_CHANNELS)))
    return "sensor=sensor.csv"


def labels_seen(port):
    printed = run("monitor", "--seconds", 12, "--json", "--port", port).stdout
    return {json.loads(line)["label"] for line in printed.splitlines()}


@pytest.fixture(autouse=True)
def folder(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_six_channels_go_from_record_to_a_board_that_classifies_and_learns_with_them():
    for label in ("left", "right"):
        run("record", label, "--channels", 6, "--countdown", 0, "--port", f"emu://?{sensor(label)}")
    assert (read("recordings/left.001.csv", channels=6)[0].samples == turning("left")[:1000]).all()
    options = ["--task", "activities", "--channels", 6, "--learnable", "--spare", 1, "--no-estimate"]
    run("train", "recordings", *options, "-o", "turns.mgm")
    model = load_model("turns.mgm")
    assert not [text for text in cautions(model, BOARDS["uno"]) if "gyroscope" in text]
    assert "lacks" in cautions(model, BOARDS["microbit-v2"])[0]
    run("verify", "turns.mgm", "recordings", "--port", "emu://")

    board = "emu://?model=turns.mgm&store=board.bin"
    assert labels_seen(f"{board}&{sensor('right', 1)}") - {None} == {"right"}
    run("teach", "roll", "--port", f"{board}&{sensor('roll', 2)}")
    assert labels_seen(f"{board}&{sensor('roll', 3)}") - {None} == {"roll"}
    run("record", "again", "--seconds", 2, "--port", f"{board}&{sensor('roll')}")
    assert read("recordings/again.001.csv", channels=6)[0].channels[3:] == GYROSCOPE_CHANNELS


def test_a_take_has_three_channels_unless_six_are_asked_for():
    run("record", "left", "--seconds", 2, "--port", f"emu://?{sensor('left')}")
    assert read("recordings", unit="raw")[0].samples.shape[1] == 3


@pytest.mark.parametrize(("channels", "words"), [(6, "sends no gyroscope"), (4, "--channels 3")])
def test_channels_that_the_board_lacks_are_refused_before_the_take(bench, tmp_path, channels, words):
    bench.plug(BoardWire(DesktopBoard(None, turning("left")[:, :3])))
    result = tinymgm("record", "left", "--channels", channels, "--port", "wire")
    assert result.exit_code == 1 and words in result.stderr and not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize(("unit", "per_mrad"), [("dps", 0.18 / np.pi), ("rad_s", 0.001)])
def test_a_forwarders_gyroscope_gets_its_unit_from_its_names(bench, unit, per_mrad):
    values = turning("left") * np.repeat([0.001, per_mrad], 3)
    bench.plug(LinesWire([",".join(map(str, row)) for row in values.tolist()], 50))
    names = ",".join([*AXES, *(f"g{axis}_{unit}" for axis in AXES)])
    run("record", "left", "--seconds", 5, "--channels", names, "--port", "wire")
    (take,) = read("recordings", channels=6)
    assert take.channels[3:] == GYROSCOPE_CHANNELS
    assert take.samples[:, 3:].mean(axis=0) == pytest.approx(TURNS["left"], abs=100)
