from collections import deque

import pytest

from tests.models import random_model, random_samples
from tests.wires import BoardWire
from tinymgm.bridge import open_link, read_taught
from tinymgm.device.desktop import DesktopBoard
from tinymgm.device.protocol import Kind
from tinymgm.device.teaching import teach
from tinymgm.reference import Stream

MODEL = random_model(5, learnable=True, views=3)
LESSON = random_samples(0, 200)


def taught_before_flashing():
    stream = Stream(MODEL)
    stream.learn(LESSON, 0)
    return MODEL.with_taught([], stream.counts())


@pytest.mark.parametrize("goodbye", [True, False])
@pytest.mark.parametrize("earlier", ["nothing", "stored", "flashed"])
def test_a_lesson_that_is_not_saved_is_undone(bench, earlier, goodbye):
    model = taught_before_flashing() if earlier == "flashed" else MODEL
    wire = bench.plug(BoardWire(DesktopBoard(model)))
    with open_link("wire") as link:
        if earlier == "stored":
            teach(link, "first", [LESSON])
        before = read_taught(link, model)
        link.forget(0)
        deque(link.feed(LESSON[::-1], link.add_class("half")), maxlen=0)
        assert link.counts() != before.counts
        link.command(Kind.HELLO) if goodbye else wire.board.run(15_100)
        link.reset()
        after = read_taught(link, model)
    assert (after.taught_labels, after.counts) == (before.taught_labels, before.counts)
