import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import gesture_model
from tests.models import random_model
from tests.motions import motion
from tests.wires import BoardWire
from tinymgm.bridge import open_link, read_taught
from tinymgm.demo import gestures
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reference import Stream
from tinymgm_codegen.model.decider import Bursts

A, B = 1, 2
MODEL = random_model(5, learnable=True, views=3)
WAVE = np.rint(motion(np.random.default_rng(0), "wave", 60)).astype(np.int16)
GESTURE_MODEL = random_model(5, window=None, learnable=True, views=3)
TICK = GESTURE_MODEL.scorer.tick
GESTURE_MODEL = replace(GESTURE_MODEL, decider=replace(GESTURE_MODEL.decider, way=Bursts(100, 40 // TICK, 1, 500)))
LYING = np.array([0, 0, -1000])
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


def after_a_power_cut(bench, board, model=MODEL):
    bench.plug(BoardWire(DesktopBoard(model, storage=bytes(board.storage))))
    with open_link("wire") as link:
        return read_taught(link, model)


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


@pytest.mark.parametrize(("lasts", "shown"), [(0, "321!"), (5, "321*!")])
def test_a_faulty_sensor_ends_the_lesson_and_leaves_none_of_it(bench, lasts, shown):
    board = DesktopBoard(MODEL, WAVE if lasts else None)
    for buttons in [A] * (NEW + 1) + [B]:
        press(board, buttons)
    seen = shown_over(board, lasts)
    board.world.sample_count = 0
    assert "".join(dict.fromkeys(seen + shown_over(board, 10))) == shown
    assert set(board.storage) == {0xFF}
    bench.plug(BoardWire(board))
    with open_link("wire") as link:
        now = read_taught(link, MODEL)
        assert (now.taught_labels, now.counts, link.status.taught) == ((), MODEL.counts, False)


def begin_gesture_lesson(played):
    board = DesktopBoard(GESTURE_MODEL, played.astype(np.int16))
    press(board, A)
    press(board, B)
    return board


@pytest.mark.parametrize(("wait", "length"), [(20, 30), (300, 200)])
def test_a_lesson_waits_for_the_gesture_and_lasts_as_long_as_it_does(bench, wait, length):
    before, gesture = (
        np.tile(LYING, (165 + wait, 1)),
        LYING + 900 * np.cos(np.arange(length)[:, None] * [0.3, 0.2, 0.4]),
    )
    played = np.vstack([before, gesture, np.tile(LYING, (100, 1)), WAVE]).astype(np.int16)
    board = begin_gesture_lesson(played)
    board.run(3100)
    while board.shown == "*":
        board.run(20)
    end = board.world.millis // 20
    assert board.shown == "=" and 40 <= end - len(before) - length <= 60

    stream, start = Stream(GESTURE_MODEL), (len(before) // TICK + 1) * TICK  # The first tick only opens the burst.
    stream.push(played[:start])
    stream.learn(played[start:end], 0)
    assert after_a_power_cut(bench, board, GESTURE_MODEL).counts == stream.counts()


def test_a_lesson_without_a_gesture_teaches_nothing():
    board = begin_gesture_lesson(LYING + np.random.default_rng(0).normal(0, 15, (1000, 3)))
    assert shown_over(board, 14) == "321*!" and set(board.storage) == {0xFF}


def test_a_gesture_taught_by_the_buttons_is_spotted_and_a_twitch_is_no_lesson(bench):
    rng, model = np.random.default_rng(0), gesture_model(learnable=True)
    twitch = gestures.pause(0.06) + 500
    lesson = [gestures.pause(5), twitch, gestures.pause(2), gestures.gesture("twist", rng), gestures.pause(4)]
    tries = [part for _ in range(12) for part in (gestures.gesture("twist", rng), gestures.pause(2))]
    played = gestures.as_recorded(lesson + tries, None, rng).samples
    board = DesktopBoard(model, played)
    for buttons in [A] * (len(model.labels) + 1) + [B]:
        press(board, buttons)
    assert shown_over(board, 6) == "321*" and set(board.storage) == {0xFF}
    assert shown_over(board, 3.5) == "*="
    board.run(20 * len(played) - board.world.millis)
    assert board.shown == "A" and 10 <= board.world.events <= 12
    assert after_a_power_cut(bench, board, model).taught_labels == ("A",)
