import numpy as np
import pytest

import tinymgm
from tests.series import wave
from tinymgm.mining.forecast import Forecaster


def test_intervals_keep_their_coverage_as_volatility_changes():
    volatility = np.exp(np.sin(np.arange(6000) / 170))
    tested = tinymgm.mine(np.cumsum(volatility * np.random.default_rng(0).standard_t(5, 6000))).backtest
    assert 0.87 <= tested.coverage <= 0.93
    assert tested.error == pytest.approx(tested.naive_error, rel=0.03)
    assert np.corrcoef(tested.forecast.upper - tested.forecast.lower, volatility[-2000:])[0, 1] > 0.8


def test_no_forecast_depends_on_its_own_value_or_a_later_one():
    values = wave(0, 17, 400)
    forecaster = Forecaster(values[:300], 0)
    changed = np.concatenate([values[300:350], values[350:] + 5])
    np.testing.assert_allclose(forecaster.follow(changed)[:, :51], forecaster.follow(values[300:])[:, :51])
    np.testing.assert_allclose(forecaster.ahead(1)[:, 0], forecaster.follow(values[300:])[:, 0])


def test_a_wave_is_continued():
    ahead = tinymgm.mine(wave(0, 12, 1200, noise=0.05), horizon=12).forecast
    truth = wave(0, 12, 12, noise=0)
    np.testing.assert_allclose(ahead.values, truth, atol=0.25)
    assert ((ahead.lower < truth) & (truth < ahead.upper)).all()


def test_a_random_walks_intervals_widen_with_the_root_of_time():
    ahead = tinymgm.mine(np.random.default_rng(0).normal(size=3000).cumsum(), horizon=16).forecast
    widths = ahead.upper - ahead.lower
    assert widths[0] == pytest.approx(3.29, rel=0.1)
    assert widths[-1] == pytest.approx(4 * 3.29, rel=0.1)
