"""How much of the time each part of a simulated micro:bit draws current, and the battery life by estimate."""

from typing import NamedTuple

import numpy as np

from tests.boards import gesture_model
from tests.broadcasts import broadcasting_hex
from tests.simulated.microbit import Microbit
from tinymgm.demo import gestures

PARTS = ("core", "bus", "crystal", "uart", "leds", "radio")
EVENTS_A_DAY = 200
SETTLING_SECONDS = 16  # after a reset the serial port waits 15 s for a host
TWO_AAA_MAH = 1000  # alkaline cells, down to about 1.1 V each
# Typical microamps from the data sheets, without a DC/DC converter. Those of the LEDs are a guess for one letter.
# The core counts as awake while flash is written or erased, which draws less than it does.
# The rest of the board is left out: the bus's pull-up resistors, the supply's own losses and a v2's sleeping USB chip.
MICROAMPS = {
    "microbit-v1": {"asleep": 4, "core": 4400, "bus": 1150, "crystal": 470, "uart": 240, "leds": 2500, "radio": 10_500},
    "microbit-v2": {"asleep": 3, "core": 6000, "bus": 450, "crystal": 250, "uart": 600, "leds": 6000, "radio": 10_300},
}
SENSOR_MICROAMPS = {"Mma8653": 27, "Lsm303agr": 15}  # at 50 Hz, with the magnetometer idle


def shares_on(board, seconds):
    """Runs the board for that long, and returns for each part the share of the time for which it was on."""
    start, before = board.now, {part: board.on_for(part) for part in PARTS}
    board.run(seconds)
    return {part: (board.on_for(part) - before[part]) / (board.now - start) for part in PARTS}


def microamps(name, chip, shares):
    drawn = MICROAMPS[name]
    return drawn["asleep"] + SENSOR_MICROAMPS[chip.__name__] + sum(drawn[part] * shares[part] for part in PARTS)


def days(current):
    return 1000 * TWO_AAA_MAH / current / 24


class Day(NamedTuple):
    between: dict  # the shares of the time for which the parts are on between events
    microamps: tuple  # without events; with only the LEDs that show them; and with all that they cause


def with_events(name, chip, count=4):
    """Measures some gestures on a board that broadcasts, and the rest after them, and scales them to EVENTS_A_DAY.

    The journal's pages start dirty, as in one that has gone round, so each must be erased before it is used.
    """
    rng = np.random.default_rng(1)
    parts = [part for _ in range(count) for part in (gestures.gesture("punch", rng), gestures.pause(5.5))]
    motion = gestures.as_recorded([gestures.pause(SETTLING_SECONDS), *parts, gestures.pause(5)], None, rng).samples
    board = Microbit(name, broadcasting_hex(name, gesture_model()), chip(motion))
    board.flash[board.code_end :] = bytes(len(board.flash) - board.code_end)
    board.run(SETTLING_SECONDS)
    seconds = len(motion) / 50 - SETTLING_SECONDS - 5
    busy, between = shares_on(board, seconds), shares_on(board, 4.48)
    assert len({frame.pdu for frame in board.radio.frames}) == count and board.nvmc.writes > 100 * count
    quiet, weight = microamps(name, chip, between), seconds / count * EVENTS_A_DAY / 86_400
    shown = quiet + weight * MICROAMPS[name]["leds"] * busy["leds"]
    return Day(between, (quiet, shown, quiet + weight * (microamps(name, chip, busy) - quiet)))
