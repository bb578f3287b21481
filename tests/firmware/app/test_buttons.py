import numpy as np
import pytest

from tests.models import random_model
from tests.motions import motion
from tests.wires import BoardWire
from tinymgm.bridge import open_link, read_taught
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reference import Stream

A, B = 1, 2
MODEL = random_model(5, learnable=True, views=3)
WAVE = np.rint(motion(np.random.default_rng(0), "wave", 60)).astype(np.int16)
NEW = len(MODEL.labels)


def press(board, buttons, milliseconds=100):
    """With contacts that bounce. Returns what is then shown."""
    for down, time in [(buttons & A, 2), (0, 3), (buttons, milliseconds), (0, 4), (buttons, 1), (0, 40)]:
        board.world.buttons = down
        board.run(time)
    return board.shown


def shown_over(board, seconds):
    shown = [board.shown]
    for _ in range(round(seconds * 10)):
        board.run(100)
        shown.append(board.shown)
    return "".join(dict.fromkeys(shown))


def after_a_power_cut(bench, board):
    bench.plug(BoardWire(DesktopBoard(MODEL, storage=bytes(board.storage))))
    with open_link("wire") as link:
        return read_taught(link, MODEL)


def test_a_new_class_is_taught_kept_and_forgotten(bench):
    board = DesktopBoard(MODEL, WAVE)
    assert [press(board, A) for _ in range(NEW + 1)] == [*MODEL.labels, "+"]
    press(board, B)
    first = (board.world.millis - 10 + 3000) // 20
    assert shown_over(board, 14) == "321*="
    stream = Stream(MODEL)
    stream.learn(WAVE[first : first + 500], NEW)
    taught = after_a_power_cut(bench, board)
    assert (taught.taught_labels, taught.counts) == (("A",), stream.counts())

    board.run(1000)
    assert [press(board, A) for _ in range(NEW + 1)][-1] == "A"
    assert press(board, A | B, 500) == "A"
    assert press(board, A | B, 2100) == "-"
    taught = after_a_power_cut(bench, board)
    assert (taught.taught_labels, taught.counts) == (("A",), MODEL.counts)


@pytest.mark.parametrize("presses", [[B], [A | B], [A], [A, B, A], [A] * (NEW + 2) + [B]], ids=str)
def test_stray_presses_teach_nothing_and_classifying_goes_on(presses):
    board = DesktopBoard(MODEL, WAVE)
    for buttons in presses:
        press(board, buttons)
    assert "*" not in shown_over(board, 20)
    assert set(board.storage) == {0xFF}
    untouched = DesktopBoard(MODEL, WAVE)
    untouched.run(board.world.millis)
    assert board.shown == untouched.shown


@pytest.mark.parametrize(("samples", "shown"), [(None, "321!"), (WAVE[np.minimum(np.arange(3000), 300)], "321*!")])
def test_a_faulty_sensor_ends_the_lesson_unsaved(samples, shown):
    board = DesktopBoard(MODEL, samples)
    press(board, A)
    press(board, B)
    assert shown_over(board, 15) == shown
    assert set(board.storage) == {0xFF}
