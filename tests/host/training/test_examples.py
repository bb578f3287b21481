import numpy as np

from tinymgm.training.examples.variation import stretch, vary
from tinymgm.training.folds import folds_of
from tinymgm.training.job import Job
from tinymgm.training.recipes import CLIPS
from tinymgm_codegen.model.signal import Signal


def job_of(recordings, classes, channels=3, **fields):
    signal, classes = Signal(50, "mg", tuple("abcdef"[:channels]), (1.0,) * channels, True), np.array(classes)
    return Job(recordings, classes, np.arange(len(classes)), tuple("uvw"[: classes.max() + 1]), signal, None, **fields)


def test_a_gyroscope_turns_with_the_accelerometer():
    piece = np.random.default_rng(0).normal(0, 100, (20, 3))
    both = np.hstack([piece, 2 * piece])
    vary([both], job_of([both], [0], channels=6), CLIPS.variety, np.random.default_rng(0))
    np.testing.assert_allclose(both[:, 3:], 2 * both[:, :3], atol=1e-3)
    assert np.abs(both[:, :3] - piece).max() > 10


def test_a_piece_never_reaches_into_the_next_recording():
    recordings = [np.array([[0], [10], [20]], np.int16), np.array([[-900], [-800]], np.int16)]
    pieces = stretch(recordings, np.array([0, 1]), np.array([0.5, -1]), np.array([1, 0.5]), np.array([4, 4]))
    assert np.ravel(pieces).tolist() == [5, 15, 20, 20, -900, -900, -900, -850]


def test_people_stay_together_unless_that_would_leave_classes_unseen():
    classes = np.array([0, 0, 1, 1] * 2)
    assert folds_of(classes, np.array([0] * 4 + [1] * 4), 5).tolist() == [0] * 4 + [1] * 4
    alone = folds_of(classes, np.zeros(8, int), 2)
    assert [np.bincount(alone[classes == index]).tolist() for index in (0, 1)] == [[2, 2], [2, 2]]
