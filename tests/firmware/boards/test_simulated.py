"""The HEX that users flash, from reset, against simulated registers and sensors."""

import functools

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import firmware, require_emulator, wrist_model
from tests.models import random_model, random_samples
from tests.simulated.host import Host
from tests.simulated.microbit import Microbit
from tests.simulated.sensors import Lsm303agr, Mma8653, Mpu6050
from tests.simulated.uno import Uno
from tinymgm.demo import excerpt
from tinymgm.device.frames import MAX_BODY
from tinymgm.device.protocol import Kind, Sensor, Store
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream
from tinymgm_codegen.build.boards import BOARDS

MICROBITS = [("microbit-v1", Mma8653), ("microbit-v1", Lsm303agr), ("microbit-v2", Lsm303agr)]
FITTINGS = [*MICROBITS, ("uno", Mpu6050)]
BY_BOARD = [MICROBITS[0], *FITTINGS[2:]]
FAULT_SIGN = "..#.. ..#.. ..#.. ..... ..#.."


def switch_on(name, model, sensor, zig=False, **options):
    if name == "uno":
        require_emulator(name)
    path = firmware(model, name, zig=True) if zig else firmware(model, name)
    board = (Uno if name == "uno" else Microbit)(name, path, sensor, **options)
    return board, Host(board)


@functools.cache
def small_model(rate_hz=50.0, peak=2000, **options):
    model = random_model(1, views=3, **options)
    return replace(model, signal=replace(model.signal, rate_hz=rate_hz, peak=peak))


def take(person, label):
    return next(each.samples for each in excerpt() if (each.subject, each.label) == (person, label))


def swing(count, peak=1500):
    return peak * np.sin(np.arange(count)[:, None] * [0.11, 0.07, 0.05] + [0, 2, 4])


def assert_measures(host, sensor, motion):
    """Every sample from the first, within half the sensor's step, and half a milli-g each for scale and rounding."""
    live = host.live()
    assert live[:, 0].tolist() == list(range(1, len(motion) + 1)) and not live[:, 5].any()
    assert np.abs(host.samples() - motion).max() <= sensor.step_mg / 2 + 1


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
    labels = [decision.class_index for decision in decisions.values()]
    assert labels == [each.index for each in Stream(model).push(motion.astype(np.int16))] and len(set(labels)) > 1
    assert board.asleep > 0.7 * board.now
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
    host.listen(3)
    assert host.status().sensor == Sensor.WORKS and host.decisions()


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_a_stuck_sensor_is_reported_and_never_classified(name, chip):
    sensor = chip(swing(500))
    sensor.frozen = True
    _, host = switch_on(name, small_model(), sensor)
    host.listen(2.5)
    assert host.status().sensor == Sensor.STUCK and not host.decisions()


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
    board, host = switch_on(name, None, chip(swing(500)))
    host.listen(0.3)
    board.sensor.answers = False
    board.run(0.1)
    board.sensor.answers = True
    host.listen(0.3)
    assert host.live()[:, 5].sum() == 1


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_full_frames_arrive_whole_at_the_lines_speed(name, chip):
    _, host = switch_on(name, None, chip(swing(500)))
    host.listen(0.2)
    host.ask(Kind.RESET)
    for _ in range(5):
        assert host.ask(Kind.FEED, b"\x08" + b"\x81" * (MAX_BODY - 1)) == bytes([MAX_BODY - 1])
    assert not host.heard(Kind.SEND_AGAIN)


@pytest.mark.parametrize(("name", "chip"), BY_BOARD)
def test_with_no_host_the_label_is_shown(name, chip):
    model, motion = wrist_model(), take("1", "PEN")
    assert Stream(model).push(motion[:128].astype(np.int16))[0].label == "PEN"
    if name == "uno":
        require_emulator(name)
        board = Uno(name, firmware(model, name), chip(motion))
        board.run(2.5)
        assert not board.led()
        board.run(0.3)
        assert board.led()
    else:
        board = Microbit(name, firmware(model, name), chip(motion))
        board.run(2.7)
        assert board.picture() == "####. #...# ####. #.... #...."
        board.run(1.33)
        assert board.picture() == "##### #.... ####. #.... #####"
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
    board.run(0.5)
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
