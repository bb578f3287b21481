"""Forecasts from nine states, each with its own local linear model of the next step.

A state says whether each of the last two steps went up, stayed the same or went down.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from tinymgm.mining.autoregression import autoregression, innovations
from tinymgm.mining.regression import Curve, choose_bandwidth, local_quantile, mean_curve, widened
from tinymgm.mining.states import STATES, nine_states

LEVEL = 0.9
BOUNDS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
SHORTEST_HISTORY = 40
LONGEST_HISTORY = 5000
FEWEST_VISITS = 60  # A state that occurs fewer times than this uses the model of all states together.
RESIDUAL_LAGS = 24
VOLATILITY_MEMORY = 0.94
QUANTILE_KNOTS = (0.05, 0.35, 0.65, 0.95)
QUANTILE_POINTS = 400
PATHS = 2000
MOST_TESTED_STEPS = 2000
REFITS = 4


@dataclass(frozen=True, eq=False)
class Forecast:
    start: int  # the step that the first value is for
    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Backtest:
    """One-step forecasts of the end of the series, each made from the values before it alone."""

    forecast: Forecast
    coverage: float
    error: float  # the root mean square of the forecasts' errors
    naive_error: float  # the root mean square error of forecasting that each value equals the one before


class Forecaster:
    """Models the next change in value as a curve of the present value + an autoregressive residual + a shock.

    Each state has its own curve. The shock is the part that cannot be predicted. Its quantiles, which bound the
    forecast, are fitted as local linear functions of the volatility: the recent mean size of the shocks.
    """

    def __init__(self, history: np.ndarray, dead_band: float) -> None:
        self._history = history = history[-LONGEST_HISTORY:]
        self._dead_band = dead_band
        states, present, steps = nine_states(history[:-1], dead_band), history[2:-1], np.diff(history)[2:]
        pooled = _curve(present, steps)
        visits = [states == state for state in range(STATES)]
        self._curves = [_curve(present[at], steps[at]) if at.sum() >= FEWEST_VISITS else pooled for at in visits]
        residuals = self._residuals(history)
        self._coefficients = autoregression(residuals, RESIDUAL_LAGS)
        shocks = innovations(residuals, self._coefficients)
        self._usual_shock = float(np.abs(shocks).mean())
        volatility = self._volatility(shocks)[:-1]
        relative = _ratio(shocks, volatility)
        knots = np.unique(np.quantile(volatility, QUANTILE_KNOTS))
        widths = widened(volatility, knots, choose_bandwidth(volatility, np.abs(relative)), QUANTILE_POINTS)
        self._lower, self._upper = (
            Curve(knots, local_quantile(volatility, relative, knots, widths, quantile)) for quantile in BOUNDS
        )
        standard = _ratio(shocks, self._width(volatility))
        self._standard_shocks = standard - standard.mean()

    def follow(self, later: np.ndarray) -> np.ndarray:
        """Forecasts each of the `later` values one step ahead, as three rows: forecast, lower and upper bound."""
        values = np.concatenate([self._history, later])
        shocks = innovations(self._residuals(values), self._coefficients)
        expected = later - shocks[-len(later) :]
        return self._bounded(expected, self._volatility(shocks)[-len(later) - 1 : -1])

    def ahead(self, horizon: int) -> np.ndarray:
        """Forecasts `horizon` steps past the history, as three rows: forecast, lower and upper bound.

        All but the first step come from simulated paths.
        """
        residuals = self._residuals(self._history)
        volatility = self._volatility(innovations(residuals, self._coefficients))[-1:].repeat(PATHS)
        recent = np.tile(self._history[-3:, None], PATHS)
        memory = np.tile(residuals[::-1][: len(self._coefficients), None], PATHS)
        random = np.random.default_rng(0)
        rows = []
        for step in range(horizon):
            foretold = self._coefficients @ memory
            expected = recent[-1] + self._expected_steps(recent)[0] + foretold
            shock = random.choice(self._standard_shocks, PATHS) * self._width(volatility)
            recent = np.vstack([recent[1:], expected + shock])
            memory = np.vstack([foretold + shock, memory])[:-1]
            spread = np.quantile(recent[-1], BOUNDS)
            rows.append([expected.mean(), *spread] if step else self._bounded(expected[0], volatility[0]))
            volatility += (1 - VOLATILITY_MEMORY) * (np.abs(shock) - volatility)
        return np.array(rows).T

    def _expected_steps(self, values: np.ndarray) -> np.ndarray:
        return np.choose(nine_states(values, self._dead_band), [curve(values[2:]) for curve in self._curves])

    def _residuals(self, values: np.ndarray) -> np.ndarray:
        return np.diff(values)[2:] - self._expected_steps(values[:-1])

    def _volatility(self, shocks: np.ndarray) -> np.ndarray:
        """A running mean of the size of the shocks. It has a value from before each shock, and one after the last."""
        excess = np.concatenate([[0], np.abs(shocks) - self._usual_shock])
        running = self._usual_shock + lfilter([1 - VOLATILITY_MEMORY], [1, -VOLATILITY_MEMORY], excess)
        return running.clip(self._usual_shock / 100)

    def _width(self, volatility: np.ndarray) -> np.ndarray:
        """The width of the forecast interval. It is never zero, since a series that seldom moves may still move."""
        return volatility * np.maximum(self._upper(volatility) - self._lower(volatility), 1)

    def _bounded(self, expected: np.ndarray, volatility: np.ndarray) -> np.ndarray:
        lower, upper = np.sort([self._lower(volatility), self._upper(volatility)], axis=0)
        return np.array([expected, expected + volatility * lower, expected + volatility * upper])


def forecast(values: np.ndarray, dead_band: float, horizon: int) -> Forecast | None:
    if len(values) < SHORTEST_HISTORY:
        return None
    return Forecast(len(values), *Forecaster(values, dead_band).ahead(horizon))


def backtest(values: np.ndarray, dead_band: float) -> Backtest | None:
    start = len(values) - min(MOST_TESTED_STEPS, len(values) // 3)
    if start < SHORTEST_HISTORY:
        return None
    stretches = np.array_split(np.arange(start, len(values)), REFITS)
    expected, lower, upper = np.hstack([Forecaster(values[: at[0]], dead_band).follow(values[at]) for at in stretches])
    actual = values[start:]
    rounding = 1e-12 * np.abs(actual)
    return Backtest(
        Forecast(start, expected, lower, upper),
        coverage=float(np.mean((lower - rounding <= actual) & (actual <= upper + rounding))),
        error=float(np.sqrt(np.mean((actual - expected) ** 2))),
        naive_error=float(np.sqrt(np.mean((actual - values[start - 1 : -1]) ** 2))),
    )


def _ratio(shocks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.divide(shocks, sizes, out=np.zeros_like(shocks), where=sizes > 0)


def _curve(x: np.ndarray, y: np.ndarray) -> Curve:
    return mean_curve(x, y, choose_bandwidth(x, y))
