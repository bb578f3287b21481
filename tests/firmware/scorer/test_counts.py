"""Saved lessons follow their label into another model, in C and in Python, or are refused."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.codegen.test_model_file import VERSION_2
from tests.firmware.test_load import Loaded, c, ffi
from tinymgm.reference.carrying import with_lessons_of
from tinymgm_codegen.model.file import load_model

TAUGHT, COUNTED = (load_model(VERSION_2 / f"{name}.mgm") for name in ("lessons", "counts"))
CIRCLE, PUNCH, TWIST, NEW = np.frombuffer(TAUGHT.counts, np.uint8).reshape(4, -1)


def untaught(model, **changes):
    return replace(model, **({"taught_labels": (), "counts": bytes(len(model.counts))} | changes))


def saved(loaded):
    return bytes(c().stamped(loaded.handle)[0 : c().stamped_size(loaded.handle)])


def bare(loaded, model):
    return bytes(c().counts(loaded.handle)[0 : len(model.counts)])


def written_back(content, model):
    loaded = Loaded(model)
    ffi.memmove(ffi.cast("uint8_t *", c().stamped(loaded.handle)), content, len(content))
    return c().restored(loaded.handle), bare(loaded, model)


def restored(content, model):
    loaded = Loaded(model)
    return c().restore(loaded.handle, content, len(content)), bare(loaded, model)


def test_bytes_that_are_written_back_are_taken_only_where_the_classes_are_the_same():
    content, same = saved(Loaded(TAUGHT)), untaught(TAUGHT, taught_labels=("taught",))
    retrained = replace(same, decider=replace(same.decider, background_bias=1))
    assert written_back(content, same) == written_back(content, retrained) == (True, TAUGHT.counts)
    renamed = replace(same, labels=("punch", "round", "twist"))
    assert written_back(content, renamed) == written_back(TAUGHT.counts, same) == (False, same.counts)


def test_lessons_follow_their_label():
    assert PUNCH.any() and NEW.any() and not (CIRCLE.any() or TWIST.any())
    renamed = untaught(TAUGHT, labels=("punch", "round", "twist"), taught_labels=("taught",))
    expected = b"".join([PUNCH, CIRCLE, TWIST, NEW])
    assert restored(saved(Loaded(TAUGHT)), renamed) == (0, expected)
    carried, left_out = with_lessons_of(replace(renamed, taught_labels=()), TAUGHT)
    assert (carried.counts, carried.all_labels, left_out) == (expected, renamed.all_labels, [])


def test_lessons_of_a_label_that_is_gone_are_left_out_and_counted():
    renamed = untaught(TAUGHT, labels=("circle", "jab", "twist"), taught_labels=("taught",))
    expected = b"".join([CIRCLE, 0 * PUNCH, TWIST, NEW])
    assert restored(saved(Loaded(TAUGHT)), renamed) == (1, expected)
    carried, left_out = with_lessons_of(renamed, TAUGHT)
    assert (carried.counts, left_out) == (expected, ["punch"])


def test_a_spare_slot_without_a_label_keeps_its_place_in_a_model_of_more_slots():
    unnamed = replace(TAUGHT, taught_labels=())
    larger = replace(untaught(TAUGHT).with_labels(["a", "b"]), taught_labels=())
    assert restored(saved(Loaded(unnamed)), larger) == (0, TAUGHT.counts + bytes(len(NEW)))


@pytest.mark.parametrize(
    ("taught", "other"),
    [
        (TAUGHT, untaught(TAUGHT, signal=replace(TAUGHT.signal, rate_hz=100))),
        (TAUGHT, untaught(COUNTED)),
        (COUNTED, untaught(TAUGHT)),
        (COUNTED, untaught(COUNTED, labels=COUNTED.labels[::-1], taught_labels=("taught",))),
    ],
)
def test_counts_that_would_mean_something_else_are_refused(taught, other):
    assert restored(saved(Loaded(taught)), other) == (-1, other.counts)
    carried, left_out = with_lessons_of(other, taught)
    assert carried.counts == other.counts and "taught" in left_out


@pytest.mark.parametrize("taught", [TAUGHT, COUNTED])
def test_counts_return_to_their_own_model_whole_or_not_at_all(taught):
    content, blank = saved(Loaded(taught)), untaught(taught, taught_labels=("taught",))
    assert restored(content, blank) == (0, taught.counts)
    assert {restored(content[:size], blank) for size in (0, 7, 8, 30, len(content) - 1)} == {(-1, blank.counts)}
    assert with_lessons_of(untaught(taught), taught)[0].counts == taught.counts


@pytest.mark.parametrize("taught", [TAUGHT, COUNTED])
def test_bare_counts_of_the_last_release_need_their_own_call(taught):
    assert restored(taught.counts, untaught(taught))[0] == -1
    loaded = Loaded(untaught(taught))
    assert not c().adopt(loaded.handle, taught.counts, len(taught.counts) - 1)
    assert c().adopt(loaded.handle, taught.counts, len(taught.counts))
    assert bare(loaded, taught) == taught.counts


def test_a_lesson_ends_with_the_pause_after_its_gesture():
    loaded, still = Loaded(TAUGHT), np.tile(np.int16([0, 0, -1000]), (100, 1))
    gesture = (still[:50] + 900 * np.sin(np.arange(50)[:, None] / 4)).astype(np.int16)
    for samples, slot, ended in [(still, 0, False), (gesture, 0, False), (still, 0, True), (still, -1, False)]:
        loaded.push(samples, slot)
        assert c().lesson_ended(loaded.handle) == ended
