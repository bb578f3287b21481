"""A day in small: a host that comes and goes, and a store that is written by the buttons, on one unbroken stream."""

import numpy as np

from tests.simulated.bench import unattended
from tests.simulated.host import Host
from tinymgm.device.protocol import Kind, Store
from tinymgm.device.verification import as_on_board
from tinymgm.reference import Stream


def as_measured(sensor, motion):
    """The milli-g that the firmware makes of the motion, worked out apart from it."""
    limit = 2 ** (sensor.bits - 1)
    steps = np.clip(np.round(motion * sensor.mounting / sensor.step_mg), -limit, limit - 1)
    return (np.floor(steps * round(limit * sensor.step_mg) / limit + 0.5) * sensor.mounting).astype(np.int16)


def endure(name, chip, model, motion, alone_seconds):
    """Raises if a sample is lost or repeated, or a decision differs. Returns how many of each the host compared.

    Forgetting a class that was never taught writes the store, and leaves the decisions as they were.
    """
    board = unattended(name, model, chip(motion))
    host = Host(board)
    while board.sensor.measured + 50 * (alone_seconds + 8) < len(motion):
        host.ask(Kind.HELLO)
        board.run(alone_seconds)
        board.press("A")
        board.press("AB", 2.1)
        board.run(2)
        host.ask(Kind.HELLO)
        host.listen(2)
        assert host.status().store == Store.KEPT

    samples, live, decisions = as_measured(board.sensor, motion), host.live(), host.decisions()
    assert not any(sample.after_overrun for sample in live)
    assert np.array_equal(host.samples(), samples[[sample.number - 1 for sample in live]])
    heard = {sample.number for sample in live}
    expected = {each.sample: as_on_board(each) for each in Stream(model).push(samples) if each.sample in heard}
    assert decisions == expected
    return len(live), len(decisions)
