import numpy as np
import pytest

import tinymgm
from tinymgm.folder.changes import undo
from tinymgm.folder.inbox import IGNORED, ClipNote, add_clip, settle, waiting_clips
from tinymgm.signals.recording import AXES, Recording


def motion(seed=0):
    return Recording(np.random.default_rng(seed).integers(-99, 99, (200, 3)) + np.array([0, 0, 1000]), 50, "mg", AXES)


def test_a_clip_is_kept_once_even_after_its_review(tmp_path):
    note = ClipNote("event", "punch", 71, 2.5)
    clip = add_clip(tmp_path, motion(), note, "record 1")
    assert add_clip(tmp_path, motion(), note, "record 1") is None
    assert waiting_clips(tmp_path) == [clip]
    assert np.array_equal(clip.read().samples, motion().samples)
    settle(clip, None)
    assert add_clip(tmp_path, motion(), note, "record 1") is None
    assert waiting_clips(tmp_path) == []
    assert add_clip(tmp_path, motion(), note, "record 2")


def test_a_clip_that_is_called_wrong_stays_one_clip_and_comes_first(tmp_path):
    for seed, why in [(0, "event"), (1, "event"), (1, "wrong"), (1, "event")]:
        add_clip(tmp_path, motion(seed), ClipNote(why, "punch"))
    assert [clip.note.why for clip in waiting_clips(tmp_path)] == ["wrong", "event"]


@pytest.mark.parametrize(
    ("why", "label", "place"),
    [("missed", "../up", "reviewed/%2E%2E%2Fup"), ("wrong", IGNORED, "reviewed/ignored"), ("take", "punch", ".")],
)
def test_settling_deletes_nothing_and_can_be_undone(tmp_path, why, label, place):
    clip = add_clip(tmp_path, motion(), ClipNote(why))
    whole = clip.path.read_bytes()
    take = settle(clip, label, slice(50, 150))
    assert take.parent == tmp_path / place
    assert np.array_equal(tinymgm.read(take)[0].samples, motion().samples[50:150])
    assert whole in [path.read_bytes() for path in tmp_path.rglob("*.csv")]
    undo(tmp_path)
    assert waiting_clips(tmp_path) == [clip]
    assert not take.exists()
