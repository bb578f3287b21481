import numpy as np
import pytest
from scipy.signal import lfilter

from tinymgm.mining import local_polynomial, local_quantile
from tinymgm.mining.autoregression import autoregression
from tinymgm.mining.regression import choose_bandwidth
from tinymgm.mining.trend import find_trend
from tinymgm_codegen.errors import InputError

X = np.random.default_rng(0).uniform(-2, 2, 500)
NOISE = np.random.default_rng(1).normal(0, 0.3, 500)


def weighted_powers(point, bandwidth, degree):
    return np.vander(X - point, degree + 1, increasing=True), 0.75 * (1 - ((X - point) / bandwidth) ** 2).clip(0)


@pytest.mark.parametrize("degree", range(5))
@pytest.mark.parametrize("bandwidth", [0.3, 1e6])
def test_it_is_exact_on_polynomials_of_its_degree(degree, bandwidth):
    polynomial, at = np.polynomial.Polynomial(np.arange(1, degree + 2)), np.linspace(-2, 2, 9)
    np.testing.assert_allclose(local_polynomial(X, polynomial(X), at, bandwidth, degree), polynomial(at), atol=1e-9)


@pytest.mark.parametrize("degree", range(3))
def test_means_agree_with_statsmodels(degree):
    statsmodels = pytest.importorskip("statsmodels.api")
    y = np.sin(3 * X) + NOISE
    for point in (-2, 0.3, 1.7):
        expected = statsmodels.WLS(y, *weighted_powers(point, 0.5, degree)).fit().params[0]
        assert local_polynomial(X, y, point, 0.5, degree)[0] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("quantile", [0.05, 0.5, 0.9])
def test_quantiles_agree_with_scikit_learn(quantile):
    linear_model = pytest.importorskip("sklearn.linear_model")
    y = 50 + X + NOISE * (3 + X)
    powers, weights = weighted_powers(0.4, 1, 1)
    expected = linear_model.QuantileRegressor(quantile=quantile, alpha=0).fit(powers[:, 1:], y, weights).intercept_
    assert local_quantile(X, y, 0.4, 1, quantile)[0] == pytest.approx(expected, abs=1e-6)


def test_a_point_without_neighbours_is_refused():
    with pytest.raises(InputError, match="wider bandwidth"):
        local_polynomial(X, X, 9, 1)


def test_cross_validation_narrows_the_bandwidth_only_for_a_curve():
    assert choose_bandwidth(X, X + NOISE) > 4
    assert choose_bandwidth(X, np.sin(4 * X) + NOISE) < 0.7


def test_autoregression_finds_its_order_and_coefficients():
    residuals = lfilter([1], [1, -0.6, 0.3], np.random.default_rng(0).normal(size=5000))
    np.testing.assert_allclose(autoregression(residuals, 10), [0.6, -0.3], atol=0.04)


def test_the_trend_is_exact_on_a_parabola_to_its_ends():
    parabola = 0.01 * (np.arange(300) - 80.0) ** 2
    np.testing.assert_allclose(find_trend(parabola).values, parabola, atol=1e-8)


def test_the_trend_parts_a_slow_wave_from_autoregressive_noise():
    slow = 5 * np.sin(np.arange(4000) / 150)
    trend = find_trend(slow + lfilter([1], [1, -0.4], np.random.default_rng(0).normal(size=4000)))
    assert np.std(trend.values - slow) < 0.3
    assert trend.autoregression == pytest.approx([0.4], abs=0.06)
