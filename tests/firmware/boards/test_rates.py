"""Recording at the highest rates, and the sensor's settings around other programs, on the simulated boards."""

import json

import numpy as np
import pytest

import tinymgm as library
from tests.commands import tinymgm
from tests.simulated.bench import FITTINGS, MICROBITS, assert_measures, small_model, swing, switch_on, unattended
from tests.simulated.endurance import as_measured
from tests.simulated.microbit import Microbit
from tests.simulated.sensors import Lsm303agr
from tests.wires import SimulatedWire
from tinymgm.device.journal import clips_in
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.protocol import Why


def humming(pitches_hz, seconds):
    """A machine that runs at each pitch in turn, at 400 Hz."""
    phase = 2 * np.pi * np.repeat(pitches_hz, 400 * seconds).cumsum()[:, None] / 400
    return np.random.default_rng(0).normal([0, 0, -1000], 25, (len(phase), 3)) + [300, 200, 100] * np.sin(phase)


def record(bench, board, label, folder, rate_hz, seconds):
    bench.plug(SimulatedWire(board))
    options = ["--rate", rate_hz, "--seconds", seconds, "--countdown", 0, "-o", folder, "--port", "wire", "--json"]
    result = tinymgm("record", label, *options)
    assert result.exit_code == 0, result.output
    report = json.loads(result.stdout)
    assert (report["samples"], report["rate_hz"], report["lost"]) == (rate_hz * seconds, rate_hz, 0)
    return library.read(report["files"][0])[0].samples.astype(np.int16)


def test_a_v2_records_a_minute_at_400_hz_without_loss_and_then_runs_the_model(bench, tmp_path):
    motion = humming([30, 110], 31)
    board = unattended("microbit-v2", None, Lsm303agr(motion), usb=True)
    board.run(1)
    samples = record(bench, board, "hum", tmp_path, 400, 60)
    board.run(0.1)
    assert board.sensor.rate_hz == 50 and not board.sensor.buffers  # The host has left.
    assert samples.tobytes() in as_measured(board.sensor, motion).tobytes()

    classifier = library.Classifier(task="machine", rate_hz=400, unit="mg")
    model = classifier.fit([samples[:11_000], samples[13_000:]], ["slow", "fast"]).model_
    motion = humming([30, 110, 60], 6)
    board, host = switch_on("microbit-v2", model, Lsm303agr(motion))
    host.listen(18.1)
    assert_measures(host, board.sensor, motion)  # even while the anomaly's clip is written
    decisions = Stream(model).push(host.samples())
    assert host.decisions() == {each.sample: as_on_board(each) for each in decisions}
    assert {each.label for each in decisions} == {"slow", "fast", None}
    assert {clip.why for clip in clips_in(bytes(board.flash[board.code_end :]))} == {Why.ANOMALY}


@pytest.mark.parametrize(("name", "chip"), [*MICROBITS[:2], FITTINGS[3]])
def test_each_other_board_records_at_its_stated_rate_without_loss(bench, tmp_path, name, chip):
    motion = np.hstack([swing(3000, 7000)] * (1 + (name == "uno")))
    board = unattended(name, None, chip(motion))
    board.run(0.3)
    samples = record(bench, board, "fast", tmp_path, BOARDS[name].rate_hz, 3)
    start = np.abs(motion[:500, :3] - samples[0]).max(axis=1).argmin()
    assert np.abs(samples - motion[start:, :3][: len(samples)]).max() < 10


def test_a_recorder_is_built_for_a_rate_and_one_that_the_board_lacks_is_refused(tmp_path):
    build = ["build", "--board", "microbit-v2", "-o", tmp_path / "a.hex", "--rate"]
    assert tinymgm(*build, 200).exit_code == 0
    board = Microbit("microbit-v2", tmp_path / "a.hex", Lsm303agr(swing(10)))
    board.run(0.1)
    assert board.sensor.rate_hz == 200
    assert all("1 to 400 Hz" in tinymgm(*build, rate).stderr for rate in (401, 0, "nan"))


@pytest.mark.parametrize("name", ["microbit-v1", "microbit-v2"])
def test_the_lsm303agr_is_calmed_after_makecode_and_its_fifo_is_off_whenever_a_reflash_is_possible(name):
    board = unattended(name, small_model(), Lsm303agr(swing(3000)))
    assert board.sensor.interrupts and board.sensor.magnetometer_runs
    board.run(16)
    assert board.sensor.buffers and not board.sensor.interrupts and not board.sensor.magnetometer_runs
    board.usb = True
    if board.interface:
        board.interface.plug_in_usb()
    board.run(3)
    assert board.sensor.registers[0x24] == board.sensor.registers[0x2E] == 0 and board.sensor.rate_hz == 50
    board.usb = False
    board.run(8)
    assert board.sensor.buffers


@pytest.mark.parametrize("name", ["microbit-v1", "microbit-v2"])
def test_without_the_fifo_no_sample_is_lost_to_the_journal(name):
    board, host = switch_on(name, small_model(), Lsm303agr(swing(400)), usb=True)
    host.listen(2)
    first = len(host.live())
    board.press("AB")
    host.listen(1)
    numbers = np.abs(host.samples()[first:, None] - swing(400)).max(axis=2).argmin(axis=1)
    assert board.nvmc.erases and not board.sensor.buffers and set(np.diff(numbers)) == {1}
