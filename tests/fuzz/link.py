"""The application loop, under any requests, noise, presses and restarts."""

from pathlib import Path

from tests.models import random_model
from tinymgm.device.desktop import desktop_files
from tinymgm.device.protocol import Kind

NOISE, REQUEST, WAIT, BUTTONS, SENSOR, RESTART = range(6)


def c_files():
    model = random_model(1, classes=12, window=16, learnable=True, views=2)
    return desktop_files(model) | {"link_fuzzer.c": Path(__file__).with_suffix(".c").read_text("utf-8")}


def step(action, *content):
    return bytes([action, len(content), *content])


def seeds():
    def requests(*messages):
        numbered = enumerate([(Kind.HELLO,), *messages])
        return b"".join(step(REQUEST, kind, number, *body) for number, (kind, *body) in numbered)

    def press(buttons, tenths):
        return step(BUTTONS, buttons) + step(WAIT, tenths) + step(BUTTONS, 0) + step(WAIT, 1)

    reads = [(kind, 0, 0, 0, 0) for kind in (Kind.READ_COUNTS, Kind.READ_DECISION, Kind.READ_DESCRIPTION)]
    lesson = [(Kind.ADD_CLASS, 12, *b"new"), (Kind.LEARN, 12, 8, *range(53)), (Kind.SAVE,), (Kind.FORGET, 12)]
    journal = [(Kind.RESET,), (Kind.READ_JOURNAL, 0, 0, 0, 0), *((Kind.ERASE_JOURNAL, n, 0, 0, 0) for n in range(3))]
    return [
        requests((Kind.RESET,), (Kind.FEED, 8, *range(54)), (Kind.FEED, 13, *range(54)), (Kind.FINISH,), *reads),
        requests((Kind.RESET,), *lesson, (Kind.READ_LABEL, 12, 0, 0, 0, 0)) + step(RESTART),
        step(SENSOR, *range(62)) + requests((Kind.LISTEN,)) + step(WAIT, 10) + step(NOISE, 3, 1, 2, 0),
        step(SENSOR, *range(62)) + press(1, 1) * 13 + press(2, 1) + step(WAIT, 35) + press(2, 1),
        press(1, 1) + press(3, 21),
        step(SENSOR, *range(62)) + press(3, 1) + press(2, 12) + press(2, 35) + step(WAIT, 60) + requests(*journal),
        step(SENSOR, *range(62)) + requests((Kind.LISTEN, 70, 0, 1, 0, 0)) + step(WAIT, 10),
    ]
