"""The HEX that users flash, from reset, against simulated registers and sensors."""

import numpy as np
import pytest

from tests.boards import wrist_model
from tests.models import random_model, random_samples
from tests.simulated.bench import (
    BY_BOARD,
    FAULT_SIGN,
    FITTINGS,
    MICROBITS,
    assert_measures,
    small_model,
    swing,
    switch_on,
    take,
    unattended,
    with_gyroscope,
)
from tests.simulated.sensors import Lsm303agr, Mma8653, Mpu6050
from tinymgm.device.frames import MAX_BODY
from tinymgm.device.protocol import Kind, Sensor, Store
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream
from tinymgm_codegen.build.boards import BOARDS


@pytest.mark.parametrize(
    ("name", "chip", "zig"), [*((*each, False) for each in BY_BOARD), *((*each, True) for each in MICROBITS[1:])]
)
def test_real_recordings_get_the_references_labels(name, chip, zig):
    model = wrist_model()
    motion = np.concatenate([take("2", "PEN")[:192], take("2", "ABD")[:192]])
    board, host = switch_on(name, model, chip(motion), zig)
    host.listen(len(motion) / 50 + 0.3)

    assert_measures(host, board.sensor, motion)
    decisions = host.decisions()
    assert decisions == {each.sample: as_on_board(each) for each in Stream(model).push(host.samples())}
    # The sensor's rounding may tip a doubtful window into unknown, but it leaves the best class as it was.
    best = [np.argmax(decision.scores) for decision in decisions.values()]
    assert best == [np.argmax(each.scores) for each in Stream(model).push(motion.astype(np.int16))]
    assert len({decision.class_index for decision in decisions.values()}) > 1
    assert board.stack_used() <= BOARDS[name].ram.stack
    if name == "uno":
        assert board.ram_to_spare() >= 512


@pytest.mark.parametrize(("name", "chip"), FITTINGS)
def test_a_recorder_gives_true_milli_g(name, chip):
    board, host = switch_on(name, None, chip(swing(30, 7900)))
    host.listen(0.8)
    assert_measures(host, board.sensor, swing(30, 7900))
    assert not host.decisions()


@pytest.mark.parametrize(
    ("name", "chip", "peak", "rate_hz"),
    [
        (*MICROBITS[0], 1900, 200.0),
        (*MICROBITS[0], 3900, 12.5),
        (*MICROBITS[2], 3900, 25.0),
        (*MICROBITS[2], 15000, 100.0),
        ("uno", Mpu6050, 15000, 125.0),
    ],
)
def test_the_sensor_runs_at_the_models_rate_and_does_not_clip(name, chip, peak, rate_hz):
    board, host = switch_on(name, small_model(rate_hz, peak), chip(swing(40, peak)))
    host.listen(40 / rate_hz + 0.2)
    assert board.sensor.rate_hz == rate_hz
    assert_measures(host, board.sensor, swing(40, peak))


def test_a_rate_that_the_sensor_lacks_is_resampled():
    board, host = switch_on("microbit-v1", small_model(20.0), Mma8653(swing(100)))
    host.listen(2.2)
    means = swing(100).repeat(2, axis=0).reshape(40, 5, 3).mean(axis=1)
    assert board.sensor.rate_hz == 50 and np.abs(host.samples() - means).max() < 5


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_a_missing_sensor_is_reported_and_found_later(name, chip):
    sensor = chip(swing(500))
    sensor.answers = False
    board, host = switch_on(name, small_model(), sensor)
    host.listen(1)
    assert host.status().sensor == Sensor.MISSING and not len(host.live()) and not host.decisions()
    assert not board.led() if name == "uno" else board.picture() == FAULT_SIGN
    sensor.answers = True
    host.listen(3.5)
    assert host.status().sensor == Sensor.WORKS and host.decisions()


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_a_still_sensor_is_no_fault(name, chip):
    model = small_model(peak=15000)
    _, host = switch_on(name, model, chip(np.tile([0, 0, -1000], (500, 1))))
    host.listen(3)
    assert host.status().sensor == Sensor.WORKS and len(np.unique(host.samples(), axis=0)) == 1
    assert max(host.decisions()) > 100


@pytest.mark.parametrize(("peak", "range_mg"), [(2048, 2000), (4004, 4000), (8003, 8000), (8192, 8000), (9000, 16000)])
def test_training_data_that_clipped_keeps_the_sensor_in_that_range(peak, range_mg):
    _, host = switch_on("microbit-v2", small_model(peak=peak), Lsm303agr(swing(10)))
    assert host.status().range_mg == range_mg


@pytest.mark.parametrize(("identity", "state"), [(0x70, 0), (0x72, 0), (0x98, 0), (0xEA, Sensor.MISSING)])
def test_later_chips_that_are_sold_as_an_mpu_6050_are_accepted(identity, state):
    board, host = switch_on("uno", None, Mpu6050(swing(10), identity))
    host.listen(0.5)
    assert host.status().sensor == state
    if state == Sensor.WORKS:
        assert_measures(host, board.sensor, swing(10))
        assert board.sensor.registers[0x1D] == board.sensor.registers[0x1A] != 0  # both filters are set


def test_a_recorder_on_the_uno_sends_the_gyroscope_in_milli_radians_a_second():
    motion = np.hstack([swing(30), swing(30, 30_000)])
    board, host = switch_on("uno", None, Mpu6050(motion))
    host.listen(0.9)
    assert host.status().channels == 6
    assert_measures(host, board.sensor, motion)


def test_a_model_of_six_channels_runs_from_reset_on_the_uno():
    model = with_gyroscope(random_model(2, channels=6, views=8))
    motion = np.hstack([random_samples(0, 200) // 20, random_samples(1, 200)])
    board, host = switch_on("uno", model, Mpu6050(motion))
    host.listen(4.3)
    assert_measures(host, board.sensor, motion)
    assert host.decisions() == {each.sample: as_on_board(each) for each in Stream(model).push(host.samples())}
    assert len(host.decisions()) > 5 and board.stack_used() <= BOARDS["uno"].ram.stack


def test_a_model_of_six_channels_is_not_run_without_a_gyroscope():
    _, host = switch_on("microbit-v2", with_gyroscope(random_model(2, channels=6, views=8)), Lsm303agr(swing(100)))
    host.listen(1)
    assert host.status().sensor == Sensor.UNSUITED and not host.decisions()


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_a_sensor_that_falls_silent_is_reported(name, chip):
    _, host = switch_on(name, small_model(), chip(swing(10)))
    host.listen(1.5)
    assert host.status().sensor == Sensor.SILENT and len(host.live()) == 10


@pytest.mark.parametrize("trouble", ["lock-up", "SDA held low"])
def test_the_bus_recovers(trouble):
    board, host = switch_on("microbit-v1", None, Mma8653(swing(500)))
    host.listen(0.2)
    board.twi.locked, board.gpio.sda_held = trouble == "lock-up", 8 * (trouble == "SDA held low")
    before = len(host.live())
    host.listen(0.5)
    assert len(host.live()) - before > 20


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_lost_samples_are_flagged(name, chip):
    board, host = switch_on(name, small_model(100.0), chip(swing(500)))
    host.listen(0.3)
    board.sensor.answers = False
    board.run(0.9)
    board.sensor.answers = True
    host.listen(0.3)
    assert sum(sample.after_overrun for sample in host.live()) == 1


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_full_frames_arrive_whole_at_the_lines_speed(name, chip):
    _, host = switch_on(name, wrist_model(), chip(swing(500)))
    host.listen(0.2)
    host.ask(Kind.RESET)
    for _ in range(5):
        assert host.ask(Kind.FEED, b"\x08" + b"\x81" * (MAX_BODY - 1)) == bytes([MAX_BODY - 1])
    assert not host.heard(Kind.SEND_AGAIN)


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_with_no_host_the_label_is_shown(name, chip):
    model, motion = wrist_model(), take("1", "PEN")
    assert Stream(model).push(motion[:128].astype(np.int16))[0].label == "PEN"
    board = unattended(name, model, chip(motion))
    if name == "uno":
        board.run(2.5)
        assert not board.led()
        board.run(0.4)
        assert board.led()
    else:
        board.run(2.8)
        assert board.picture() == "####. #...# ####. #.... #...."
        board.run(1)
        assert "##### #.... ####. #.... #####" in [board.picture() for _ in range(25)]
    assert not board.output


@pytest.mark.parametrize(("name", "chip"), [MICROBITS[0], MICROBITS[2]])
def test_a_lesson_by_buttons_outlives_the_power(name, chip):
    model = small_model(learnable=True)
    board, host = switch_on(name, model, chip(random_samples(3, 1000) // 20))
    board.run(0.1)
    board.press("A")
    board.press("B")
    board.run(3.2)
    assert board.picture() == "#.#.# .###. ##### .###. #.#.#"
    board.run(1)
    board.press("B")
    board.run(1.5)
    assert host.status().store == Store.KEPT
    host.ask(Kind.RESET)
    counts = [host.ask(Kind.READ_COUNTS, offset.to_bytes(4, "little")) for offset in range(0, 480, 48)]
    assert b"".join(counts) != model.counts[:480]

    _, host = switch_on(name, model, chip(swing(100)), flash=board.flash)
    assert host.status().taught
    host.ask(Kind.RESET)
    assert [host.ask(Kind.READ_COUNTS, offset.to_bytes(4, "little")) for offset in range(0, 480, 48)] == counts


def test_a_v1_switches_all_its_ram_on():
    board, _ = switch_on("microbit-v1", None, None)
    assert board.clock.registers[0x524] == board.clock.registers[0x554] == 3


def test_a_v2_image_has_the_vectors_by_which_the_board_accepts_it():
    board, _ = switch_on("microbit-v2", None, None)
    assert all(board.flash[4 * vector] & 1 for vector in (4, 5, 6))


def test_a_v2_drives_its_leds_hard():
    board, _ = switch_on("microbit-v2", None, None)
    assert {board.gpio.modes[pin] >> 8 & 7 for led in board.wiring.leds for pin in led} == {3}
