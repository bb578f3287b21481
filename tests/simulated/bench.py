"""Simulated boards with their firmware, and the models and motions that the tests give them."""

import functools

import numpy as np
from msgspec.structs import replace

from tests.boards import firmware, require_emulator
from tests.models import random_model
from tests.simulated.host import Host
from tests.simulated.microbit import Microbit
from tests.simulated.sensors import Lsm303agr, Mma8653, Mpu6050
from tests.simulated.uno import Uno
from tinymgm.demo import excerpt
from tinymgm_codegen.model.decider import MOTION_CAP, Bursts, Decider
from tinymgm_codegen.targets.application import GYROSCOPE_CHANNELS

MICROBITS = [("microbit-v1", Mma8653), ("microbit-v1", Lsm303agr), ("microbit-v2", Lsm303agr)]
FITTINGS = [*MICROBITS, ("uno", Mpu6050)]
BY_BOARD = [MICROBITS[0], *FITTINGS[2:]]
FAULT_SIGN = "..#.. ..#.. ..#.. ..... ..#.."
DARK = "..... ..... ..... ..... ....."


def unattended(name, model, sensor, zig=False, **options):
    if name == "uno":
        require_emulator(name)
    path = firmware(model, name, zig=True) if zig else firmware(model, name)
    return (Uno if name == "uno" else Microbit)(name, path, sensor, **options)


def switch_on(name, model, sensor, zig=False, **options):
    board = unattended(name, model, sensor, zig, **options)
    return board, Host(board)


@functools.cache
def small_model(rate_hz=50.0, peak=2000, **options):
    model = random_model(1, views=3, **options)
    return replace(model, signal=replace(model.signal, rate_hz=rate_hz, peak=peak))


@functools.cache
def shake_model():
    """It takes every burst of motion for its first class."""
    model = random_model(1, classes=2, window=None, views=2)
    tables = np.zeros_like(model.scorer.tables)
    tables[:, :, 0] = 9
    decider = Decider(Bursts(motion=20, gap=2, shortest=1, longest=200), ((0, MOTION_CAP),) * 2)
    return replace(model, scorer=replace(model.scorer, tables=tables, most_jitter=MOTION_CAP), decider=decider)


def with_gyroscope(model):
    return replace(model, signal=replace(model.signal, channels=("x", "y", "z", *GYROSCOPE_CHANNELS)))


def take(person, label):
    return next(each.samples for each in excerpt() if (each.subject, each.label) == (person, label))


def swing(count, peak=1500):
    return peak * np.sin(np.arange(count)[:, None] * [0.11, 0.07, 0.05] + [0, 2, 4])


def assert_measures(host, sensor, motion):
    """Every sample from the first, within half the sensor's step, and half a unit each for scale and rounding."""
    live, channels = host.live(), motion.shape[1]
    assert [sample.number for sample in live] == list(range(1, len(motion) + 1))
    assert not any(sample.after_overrun for sample in live)
    assert (np.abs(host.samples()[:, :channels] - motion) <= np.array(sensor.steps[:channels]) / 2 + 1).all()
