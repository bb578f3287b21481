import numpy as np
import pytest

import tinymgm

BUMP = 8 * np.sin(np.linspace(0, np.pi, 20)) ** 2
ZIGZAG = 5 * np.sin(np.linspace(0, 4 * np.pi, 20))
BUMPS, ZIGZAGS = [100, 340, 700, 950, 1300, 1450], [200, 520, 1100, 1700]


@pytest.fixture(scope="module")
def found():
    values = np.random.default_rng(0).normal(0, 0.3, 2000)
    for shape, starts in ((BUMP, BUMPS), (ZIGZAG, ZIGZAGS)):
        values[np.add.outer(starts, np.arange(20))] += shape
    return tinymgm.mine(values + 100, pattern_length=20)


def test_the_nearest_stretches_are_the_planted_ones_at_any_level(found):
    assert sorted(match.start for match in found.similar(ZIGZAG, count=4)) == ZIGZAGS
    assert sorted(match.start for match in found.like(100, 20)) == BUMPS[1:]


def test_distances_are_the_quadratic_form(found):
    factor = np.random.default_rng(0).normal(size=(20, 5))
    metric = factor @ factor.T
    differences = np.lib.stride_tricks.sliding_window_view(found.trace.main, 20) - (BUMP + 100)
    expected = np.einsum("ij,jk,ik->i", differences, metric, differences)
    matches = found.similar(BUMP + 100, metric=metric)
    assert matches[0].start == expected.argmin()
    assert [match.distance for match in matches] == pytest.approx([expected[match.start] for match in matches])


def test_the_most_repeated_come_first(found):
    for pattern, planted in zip(found.patterns, (BUMPS, ZIGZAGS), strict=False):
        assert pattern.starts == pytest.approx(planted, abs=19)
    assert len(found.patterns) >= 2


def test_noise_repeats_nothing():
    assert tinymgm.mine(np.random.default_rng(0).normal(size=1000)).patterns == []


@pytest.mark.parametrize("metric", [-np.eye(20), np.eye(3), np.triu(np.ones((20, 20)))])
def test_an_unusable_metric_is_refused(found, metric):
    with pytest.raises(tinymgm.TinymgmError, match="positive semidefinite"):
        found.similar(BUMP, metric=metric)
