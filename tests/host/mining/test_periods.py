import numpy as np
import pytest

import tinymgm
from tests.series import peaks_in_noise, wave, wave_in_noise


@pytest.mark.parametrize("length", [3, 7, 12.5, 60, 137.3])
@pytest.mark.parametrize("noise", [0, 0.1, 0.5])
def test_a_wave_has_one_full_period(length, noise):
    (period,) = tinymgm.mine(wave(1, length, noise=noise)).periods
    assert period.length == pytest.approx(length, rel=0.01)
    assert period.full


@pytest.mark.parametrize("length", [2, 5, 24, 200])
def test_any_repeated_shape_has_its_full_period(length):
    (period,) = tinymgm.mine(np.resize(np.random.default_rng(length).normal(size=length), 2000)).periods
    assert (period.length, period.full) == (length, True)


@pytest.mark.parametrize("length", [6, 20, 55.5])
def test_a_partial_period_says_in_which_stretch_it_holds(length):
    (period,) = tinymgm.mine(wave_in_noise(1, length, 1000, 2000)).periods
    assert period.length == pytest.approx(length, rel=0.01)
    assert (period.start, period.end) == pytest.approx((1000, 2000), abs=60)
    assert not period.full


@pytest.mark.parametrize("length", [5, 7, 12, 24])
def test_a_partial_period_says_at_which_positions_it_holds(length):
    (period,) = tinymgm.mine(peaks_in_noise(1, length, 3)).periods
    assert (period.length, period.positions, period.full) == (length, (3,), False)


def test_two_periods_at_once_and_one_after_another():
    together = wave(1, 7, noise=0.05) + 2 * wave(1, 60, noise=0)
    in_turn = np.concatenate([wave(1, 7, 1000, 0.1), wave(2, 60, 1000, 0.1)])
    for values in (together, in_turn):
        assert sorted(period.length for period in tinymgm.mine(values).periods) == pytest.approx([7, 60], rel=0.02)


def test_a_drifting_pace_is_one_period():
    phase = np.cumsum(1 / np.linspace(57, 63, 1500))
    (period,) = tinymgm.mine(np.sin(2 * np.pi * phase)).periods
    assert period.length == pytest.approx(60, abs=1.5)
    assert period.full


@pytest.mark.parametrize("shape", [np.asarray, np.cumsum, np.round])
def test_noise_seldom_has_a_period(shape):
    rng = np.random.default_rng(0)
    assert sum(bool(tinymgm.mine(shape(rng.normal(size=500))).periods) for _ in range(100)) <= 5
