"""What the simulated boards switch off, what wakes them, and that they miss nothing meanwhile."""

import numpy as np
import pytest

from tests.boards import gesture_model, wrist_model
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.simulated.bench import (
    BY_BOARD,
    DARK,
    MICROBITS,
    shake_model,
    small_model,
    swing,
    switch_on,
    take,
    unattended,
)
from tests.simulated.endurance import as_measured, endure
from tests.simulated.host import Host
from tests.simulated.power import SETTLING_SECONDS, shares_on
from tests.simulated.sensors import Lsm303agr
from tests.tables import plain, write
from tests.wires import SimulatedWire
from tinymgm.demo import gestures
from tinymgm.device.protocol import Kind
from tinymgm.reference import Stream
from tinymgm_codegen.model.file import save_model

STILL = np.tile([0, 0, -1000], (2000, 1))


def shakes(count):
    return np.vstack([STILL[:20], *[STILL[:20] + swing(100, 900)[::5], STILL[:40]] * count])


def made(labels):
    rng = np.random.default_rng(1)
    parts = [part for label in labels for part in (gestures.gesture(label, rng), gestures.pause(1.2))]
    return gestures.as_recorded([gestures.pause(0.5), *parts], None, rng).samples


@pytest.mark.parametrize(
    ("name", "chip", "most_awake"), [(*each, most) for each, most in zip(MICROBITS, (0.02, 0.01, 0.005), strict=True)]
)
def test_with_no_host_it_sleeps_until_one_comes(name, chip, most_awake):
    board = unattended(name, wrist_model(), chip(np.vstack([np.tile(take("1", "PEN")[:64], (17, 1)), STILL])))
    board.run(SETTLING_SECONDS)
    shares = shares_on(board, 4)
    assert 0 < shares["core"] <= most_awake and shares["crystal"] == shares["uart"] == shares["leds"] == 0
    assert "timer" not in board.on_since

    host = Host(board)
    host.ask(Kind.HELLO)
    host.listen(1)
    assert 45 < len(host.live()) < 70 and board.rtc.hz == 32_768


def test_each_command_wakes_a_sleeping_board(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = small_model(learnable=True)
    save_model(model, "model.mgm")
    write(tmp_path / "walk.csv", plain(swing(100, 500) + STILL[0]))
    board = unattended("microbit-v2", model, Lsm303agr(swing(5000, 500) + STILL[0]))
    for *command, said in [
        ("record", "wave", "--seconds", 1, "--countdown", 0, "--json", '"lost": 0'),
        ("monitor", "--seconds", 1.5, "--json", '"scores"'),
        ("teach", "wave", "walk.csv", "Taught wave"),
        ("verify", "model.mgm", "walk.csv", "decisions identical"),
    ]:
        board.run(SETTLING_SECONDS)
        assert "uart" not in board.on_since
        bench.plug(SimulatedWire(board))
        result = tinymgm(*command, "--port", "wire")
        assert result.exit_code == 0 and said in result.output, result.output


def test_a_button_wakes_the_leds_even_while_the_serial_line_is_low():
    board = unattended("microbit-v1", wrist_model(), Lsm303agr(np.tile(take("1", "PEN")[:64], (20, 1))))
    board.gpio.hold_low({board.wiring.rx})
    board.run(SETTLING_SECONDS)
    assert board.picture() == DARK
    board.press("B", 0.03)
    assert board.picture() == "####. #...# ####. #.... #...."
    board.run(3)
    assert board.picture() == DARK and "uart" not in board.on_since


@pytest.mark.parametrize(("name", "chip"), MICROBITS)
def test_no_sample_is_lost_to_a_store_write_or_to_a_host_that_comes_and_goes(name, chip):
    model = random_model(1, classes=7, learnable=True, views=6)
    samples, decisions = endure(name, chip, model, random_samples(0, 900) // 20, alone_seconds=1)
    assert samples > 190 and decisions > 10


@pytest.mark.parametrize(("name", "chip"), BY_BOARD[:2])
def test_twelve_gestures_give_twelve_blinks_in_time(name, chip):
    model, motion = gesture_model(learnable=True), made(["punch"] * 9 + ["circle"] * 3)
    board = unattended(name, model, chip(motion))
    board.run(len(motion) / 50 + 0.3)
    decisions = Stream(model).push(as_measured(board.sensor, motion))
    due = [board.sensor.measured_at[each.sample - 1] for each in decisions if each.event]
    assert len(due) == len(board.blinks) == 12
    # A blink is late by as long as the journal takes to erase a page, if the two happen to meet.
    delays = np.sort(np.subtract(board.blinks, due))
    assert delays[0] > 0 and delays[-3] < 200_000 and delays[-1] < 200_000 + board.wiring.erase_us


def test_the_unos_led_blinks_for_each_gesture_and_then_goes_dark():
    board = unattended("uno", shake_model(), BY_BOARD[2][1](np.vstack([shakes(12), STILL])))
    lit = [board.run(0.02) or board.led() for _ in range(len(shakes(12)) + 170)]
    assert (np.diff(np.array(lit, int)) == 1).sum() == 12 and not lit[-1]


@pytest.mark.parametrize("announce_after", [1000, 20_000, 40_000, 60_000])
def test_holding_reset_switches_a_v2_off(announce_after):
    board = unattended("microbit-v2", small_model(), Lsm303agr(swing(500)))
    board.interface.release_reset(was_held=True, announce_after=announce_after)
    board.run(0.5)
    assert board.switched_off and not board.on_since and board.sensor.rate_hz == 0
    assert board.interface.powered_down and not board.interface.lights_led
    assert board.gpio.sensing == {25} and not board.gpio.detects  # or it would wake again at once


def test_a_v2_puts_its_red_led_out_after_a_cold_start_and_again_after_usb_is_plugged_in():
    board, host = switch_on("microbit-v2", small_model(), Lsm303agr(swing(500)))
    board.run(2)
    assert not board.interface.lights_led and not any(sample.after_overrun for sample in host.live())
    board.interface.plug_in_usb()
    board.run(2)
    assert not board.interface.lights_led and not board.switched_off and not board.gpio.held_low
    # On USB the sensor is started again without its FIFO, which leaves one gap.
    assert len(host.live()) > 190 and sum(sample.after_overrun for sample in host.live()) == 1


def test_an_answer_left_unread_before_a_reset_does_not_pass_for_a_new_one():
    board = unattended("microbit-v2", small_model(), Lsm303agr(swing(500)))
    board.interface.release_reset(was_held=False)
    board.interface.call(bytes([0x13, 0x08]))
    board.run(1)
    assert not board.interface.lights_led and not board.switched_off
