"""Choosing s and d."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import tinymgm
from tinymgm.training.paper.delays import delay_of, dimension_of


def chosen(series, **settings):
    grid = tinymgm.Classifier("paper", 50, "raw", None, bins=50, **settings).fit([series], ["a"]).model_.scorer.grid
    return grid.delay, grid.dimension


def sine(count, period):
    return 1000 * np.sin(2 * np.pi * np.arange(count)[:, None] / period)


def test_the_papers_worked_example():
    assert delay_of(sine(151, 151 / 3) + 5000, 2) == 12
    assert chosen(sine(151, 151 / 3), dimension=2) == (12, 2)


@pytest.mark.parametrize("period", [17.3, 37.7, 123.4])
def test_a_sine_has_two_dimensions(period):
    assert dimension_of(np.rint(sine(2000, period)[:, 0]), int(period / 4)) == 2
    assert chosen(sine(2000, period)) == (pytest.approx(period / 4, abs=1), 2)


@pytest.mark.parametrize("step", [0.01, 0.03])
def test_the_lorenz_system_has_three_or_four(step):
    def lorenz(_, point):
        x, y, z = point
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    times = 10 + step * np.arange(3000)
    assert chosen(solve_ivp(lorenz, (0, times[-1]), [1, 1, 1], t_eval=times, rtol=1e-6).y[:1].T)[1] in (3, 4)


def test_the_delay_is_at_least_one_and_a_state_fits_in_a_recording():
    assert chosen(sine(500, 2.3))[0] == 1
    assert chosen(np.zeros((50, 1)))[1] == 2
    delay, dimension = chosen(np.random.default_rng(0).normal(0, 100, (12, 1)).cumsum(axis=0).cumsum(axis=0))
    assert delay * (dimension - 1) <= 6
