"""The routine that sets a stream's decisions against marks, on decisions that are given."""

import numpy as np
from msgspec.structs import replace

from tests.models import random_model
from tests.trials import recording
from tinymgm.evaluation.yardstick import score_stream
from tinymgm.reference import Decisions
from tinymgm.signals.recording import Mark


def scored(model, samples, classes, marks):
    model, index = replace(model, labels=("a", "b", "c")), np.array(classes)
    decisions = Decisions(np.array(samples), index, index, index, index, index)
    card = score_stream(model, decisions, recording(np.zeros((1000, 3)), None), [Mark(*each) for each in marks])
    return card, [(each.time_s, each.label, each.instead) for each in card.false_events]


def test_each_mark_claims_one_event_of_its_label_until_a_second_and_a_half_after_its_end():
    marks = [(1, 2, "a"), (1.5, 2.5, "a"), (5, 6, "a"), (10, 11, "b"), (15, 16, "b"), (18, 19, "lacking")]
    card, false = scored(
        random_model(0, 3, window=None), [100, 249, 375, 510, 520, 530, 876], [0, 0, 0, 2, 1, 1, 1], marks
    )
    assert [each.right for each in card.marks] == [True, False, True, True, False, False]
    assert [each.delay_s for each in card.marks if each.right] == [0, 1.5, -0.6]
    assert false == [(4.98, "a", None), (10.2, "c", "b"), (10.6, "b", "b"), (17.52, "b", None)]
    assert [each.instead for each in card.marks] == [None, None, None, "c", None, None]


def test_an_activity_is_caught_and_a_run_is_right_if_they_agree_for_half_their_time():
    model, samples = random_model(0, 3, window=64), range(64, 1000, 32)
    classes = [0] * 10 + [-1] * 2 + [0] * 2 + [1] * 6 + [2] * 10  # Runs change at 6.7, 8, 9.3 and 13.1 s.
    marks = [(0, 4, "a"), (4, 9, "a"), (9, 19, "b")]
    card, false = scored(model, samples, classes, marks)
    assert [each.right for each in card.marks] == [True, True, False]
    assert false == [(13.12, "c", "b")] and len(card.announcements) == 4
    assert scored(replace(model, task="machine"), samples, classes, marks)[1] == [(6.72, None, "a"), (13.12, "c", "b")]
