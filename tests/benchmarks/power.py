"""How much of the time each part of a micro:bit is on, and the current and battery life that follow by estimate.

python -m tests.benchmarks.power [--minutes 10]

The whole firmware runs from reset in the simulator, with no host. With --minutes, each board instead runs for that
long with a host that comes and goes and a store that is written, and every sample and decision is checked.
"""

import argparse

import numpy as np

from tests.boards import gesture_model, wrist_model
from tests.models import random_model
from tests.simulated.bench import MICROBITS, take, unattended
from tests.simulated.endurance import endure
from tests.simulated.power import PARTS, SETTLING_SECONDS, days, microamps, shares_on, with_events
from tests.simulated.sensors import Mpu6050

SECONDS = 12.8  # a whole number of windows and of ticks


def motions():
    """One stretch of an exercise over and over, so that the label stays the same, and a wrist that lies still."""
    count = round(50 * (SETTLING_SECONDS + SECONDS + 2))
    noise = np.random.default_rng(0).normal(0, 4, (count, 3))
    return {"moving": np.resize(take("1", "PEN")[:64], (count, 3)), "at rest": noise + np.array([0, 0, -1000])}


def print_shares():
    models = {"activities": wrist_model(), "gestures": gesture_model()}
    print("board", "sensor", "model", "wrist", *(f"{part} %" for part in PARTS), "µA", "days", sep=" | ")
    for name, chip in MICROBITS:
        for kind, model in models.items():
            for wrist, motion in motions().items():
                board = unattended(name, model, chip(motion))
                board.run(SETTLING_SECONDS)
                shares = shares_on(board, SECONDS)
                current = microamps(name, chip, shares)
                figures = [f"{100 * shares[part]:.3f}" for part in PARTS]
                print(
                    name,
                    chip.__name__,
                    kind,
                    wrist,
                    *figures,
                    round(current),
                    round(days(current)),
                    sep=" | ",
                    flush=True,
                )


def print_events():
    print(
        "board", "sensor", "µA: no events", "with only their LEDs", "with clips and broadcasts too", "days", sep=" | "
    )
    for name, chip in MICROBITS:
        quiet, shown, sent = with_events(name, chip).microamps
        lives = f"{days(shown):.0f} to {days(sent):.0f}, {100 - 100 * shown / sent:.1f}% fewer"
        print(name, chip.__name__, *(f"{each:.1f}" for each in (quiet, shown, sent)), lives, sep=" | ", flush=True)


def print_uno():
    """No current is given, since its regulator, USB chip and power LED draw tens of milliamps in any case."""
    board = unattended("uno", wrist_model(), Mpu6050(motions()["moving"]))
    board.run(1)
    now, asleep = board.now, board.asleep
    board.run(2.56)
    print(f"uno: awake {100 - 100 * (board.asleep - asleep) / (board.now - now):.1f}% of its cycles")


def print_endurance(minutes):
    model = random_model(1, classes=7, learnable=True, views=6)
    exercises = np.vstack([take("2", label) for label in ("PEN", "ABD", "ROW")])
    motion = np.resize(exercises, (round(50 * (60 * minutes + 30)), 3))
    for name, chip in MICROBITS:
        samples, decisions = endure(name, chip, model, motion, alone_seconds=20)
        print(f"{name}, {chip.__name__}: the host's {samples} samples and {decisions} decisions are the reference's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float)
    minutes = parser.parse_args().minutes
    if minutes:
        print_endurance(minutes)
    else:
        print_shares()
        print_events()
        print_uno()
