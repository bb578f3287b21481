import numpy as np
import pytest
from scipy.stats import binomtest

from tests.trials import given_trial
from tinymgm.evaluation.scores import scores_of


def test_figures_worked_by_hand():
    scores = scores_of(given_trial([("p", "a", "aaaA"), ("p", "b", "bb"), ("q", "a", "abbB"), ("q", "b", "bb")]))
    assert scores.confusion == [[5, 3], [0, 4]]
    assert (scores.accuracy, scores.chance, scores.unknown, scores.wrong) == (9 / 12, 8 / 12, 2 / 12, 2 / 12)
    assert (scores.balanced_accuracy, scores.recording_accuracy) == ((5 / 8 + 1) / 2, 3 / 4)
    assert (scores.split, scores.spread_between, scores.lowest, scores.highest) == ("person", "people", 0.5, 1)
    assert scores.spread == pytest.approx(0.5 / 2**0.5)
    a, q = scores.classes["a"], scores.people["q"]
    assert (a.accuracy, a.lowest, a.highest, a.unknown, a.recordings) == (5 / 8, 0.25, 1, 0.25, 2)
    assert (q.accuracy, q.lowest, q.highest) == (0.5, 0.25, 1)


@pytest.mark.parametrize("windows", [1, 500])
def test_more_windows_of_the_same_recordings_do_not_narrow_the_interval(windows):
    rows = [(person, "a", letter * windows) for person in "pq" for letter in "aaaab"]
    assert scores_of(given_trial(rows)).interval == pytest.approx(binomtest(8, 10).proportion_ci(method="wilson"), 1e-3)


def test_people_who_differ_widen_the_interval():
    def width(answers):
        rows = [(person, "a", letter) for person, letters in zip("pqrs", answers, strict=True) for letter in letters]
        return np.ptp(scores_of(given_trial(rows)).interval)

    assert width(["a" * 20] * 3 + ["b" * 20]) > 3 * width(["a" * 15 + "b" * 5] * 4)
