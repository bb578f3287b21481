"""The function `mine`, which looks for structure in an unlabelled series, and the `Findings` that it returns."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from tinymgm.mining.cycles import Period
from tinymgm.mining.forecast import LEVEL, Backtest, Forecast, backtest, forecast
from tinymgm.mining.labelling import write_table
from tinymgm.mining.patterns import Match, Pattern, Stretches
from tinymgm.mining.periods import find_periods
from tinymgm.mining.regimes import Regimes, find_regimes
from tinymgm.mining.states import STATE_NAMES, STATES, nine_states, transition_matrix
from tinymgm.mining.trace import Trace, as_trace
from tinymgm.mining.trend import Trend, find_trend
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_HORIZON, MAX_PATTERN_STEPS, MAX_REGIMES

DEAD_BAND_MG = 10.0
DEFAULT_PATTERN_STEPS = range(8, 257)
PATTERN_STEPS_WITHOUT_PERIOD = 20


def mine(
    data: Any,
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    channels: Any = None,
    axes: str | None = None,
    counts_per_g: float | None = None,
    label_column: int | str | None = None,
    regimes: int | None = None,
    dead_band: float | None = None,
    horizon: int = 10,
    pattern_length: int | None = None,
    metric: ArrayLike | None = None,
) -> "Findings":
    """Find states, periods, patterns, regimes and forecasts in an array, a pandas object, a Recording or a file.

    `rate_hz` and `unit` describe a sensor's array or file; the options up to `label_column` are as for `read`.
    `regimes` is how many regimes to find; with None, the data decide. A change up to `dead_band` counts as no change:
    by default 10 milli-g for acceleration, and 0 for anything else. `horizon` is how many steps to forecast.
    Patterns are shapes that repeat, of `pattern_length` steps, by default one period. `metric` is the matrix M in the
    distance between two stretches u and v, which is (u - v)ᵀ M (u - v).
    """
    _check_count("the number of regimes", 1 if regimes is None else regimes, 1, MAX_REGIMES)
    _check_count("the horizon", horizon, 1, MAX_HORIZON)
    _check_count("a pattern's length", 2 if pattern_length is None else pattern_length, 2, MAX_PATTERN_STEPS)
    if dead_band is not None and not (isinstance(dead_band, Real) and 0 <= float(dead_band) < 1e100):
        raise InputError(f"the dead band must be a number from 0 up, not {dead_band!r}")
    trace = as_trace(
        data, rate_hz, unit, channels=channels, axes=axes, counts_per_g=counts_per_g, label_column=label_column
    )
    if dead_band is None:
        dead_band = DEAD_BAND_MG if trace.unit == "mg" else 0.0
    return Findings(trace, float(dead_band), regimes, horizon, pattern_length, metric)


@dataclass(eq=False, repr=False)
class Findings:
    """What `mine` found in a series. Each part is worked out when first asked for.

    Places in the series are step numbers from 0, and an end is one past the last step.
    """

    trace: Trace
    dead_band: float
    _regime_count: int | None
    _horizon: int
    _pattern_length: int | None
    _metric: ArrayLike | None

    def __post_init__(self) -> None:
        self.states = nine_states(self.trace.main, self.dead_band)
        self.state_counts: list[int] = np.bincount(self.states, minlength=STATES).tolist()
        self.transitions = transition_matrix(self.states)

    @cached_property
    def recurrences(self) -> tuple[np.ndarray, ...]:
        """For each state, the number of steps from each visit to the next."""
        return tuple(np.diff(np.flatnonzero(self.states == state)) for state in range(STATES))

    @cached_property
    def explained_by_previous(self) -> float | None:
        """The share of the variance that a straight line on the previous value explains."""
        correlation = _lag_correlation(self.trace.main)
        return correlation and correlation**2

    @cached_property
    def two_step_correlation(self) -> float | None:
        """The lag-1 autocorrelation of y(t) - y(t-2). A pure random walk has 0.5."""
        return _lag_correlation(self.trace.main[2:] - self.trace.main[:-2])

    @cached_property
    def periods(self) -> list[Period]:
        return find_periods(self.trace, self.dead_band)

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The shapes that repeat most in the series, the commonest first."""
        length = self._pattern_length or len(np.atleast_1d(() if self._metric is None else self._metric))
        if not length:
            usual = round(self.periods[0].length) if self.periods else PATTERN_STEPS_WITHOUT_PERIOD
            turns = -(-DEFAULT_PATTERN_STEPS[0] // usual)
            length = min(usual * turns, DEFAULT_PATTERN_STEPS[-1], len(self.trace))
        return Stretches(self.trace.main, length, self._metric).most_repeated(self.dead_band)

    def similar(self, pattern: ArrayLike, count: int = 5, metric: ArrayLike | None = None) -> list[Match]:
        """The `count` stretches most like `pattern`, best first. Only one channel, `trace.main`, is searched."""
        wanted = as_trace(pattern).main
        return Stretches(self.trace.main, len(wanted), metric).nearest(wanted, count)

    def like(self, start: int, length: int, count: int = 5) -> list[Match]:
        """The stretches that are most like the one at `start`, leaving out that one itself."""
        _check_count("a pattern's length", length, 3, min(len(self.trace), MAX_PATTERN_STEPS))
        _check_count("the pattern's first step", start, 0, len(self.trace) - length)
        matches = self.similar(self.trace.main[start : start + length], count + 2, self._metric)
        return [match for match in matches if abs(match.start - start) > length / 2][:count]

    @cached_property
    def trend(self) -> Trend | None:
        return find_trend(self.trace.main)

    @cached_property
    def regimes(self) -> Regimes:
        period = max((period.length for period in self.periods if period.full), default=0)
        # On a busy computer, threads make the fit's small matrix products four times slower.
        with threadpool_limits(1):
            return find_regimes(self.trace, self._regime_count, period)

    @cached_property
    def forecast(self) -> Forecast | None:
        return forecast(self.trace.main, self.dead_band, self._horizon)

    @cached_property
    def backtest(self) -> Backtest | None:
        return backtest(self.trace.main, self.dead_band)

    def write_labelling_table(self, path: str | os.PathLike[str]) -> None:
        """Writes a CSV table with a row for each stretch of one regime, and an empty column of labels.

        Once the user has labelled one row of each regime, `train` can read the table.
        """
        write_table(self.trace, self.regimes, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """The findings, ready for JSON. Arrays with a value for every step of the series are left out."""
        trace, trend, ahead, tested = self.trace, self.trend, self.forecast, self.backtest
        return {
            "steps": len(trace),
            "rate_hz": trace.rate_hz,
            "channel": trace.channels[trace.main_index],
            "dead_band": self.dead_band,
            "state_names": list(STATE_NAMES),
            "state_counts": self.state_counts,
            "transitions": self.transitions.tolist(),
            "mean_recurrences": [float(each.mean()) if len(each) else None for each in self.recurrences],
            "explained_by_previous": self.explained_by_previous,
            "two_step_correlation": self.two_step_correlation,
            "periods": [asdict(period) for period in self.periods],
            "patterns": [{"centroid": each.centroid.tolist(), "starts": each.starts} for each in self.patterns],
            "trend": trend
            and {
                "bandwidth": trend.bandwidth,
                "residual_deviation": trend.residual_deviation,
                "autoregression": trend.autoregression.tolist(),
            },
            "regimes": {"count": self.regimes.count, "segments": [each._asdict() for each in self.regimes.segments]},
            "forecast": ahead
            and {"level": LEVEL, **{name: getattr(ahead, name).tolist() for name in ("values", "lower", "upper")}},
            "backtest": tested
            and {
                "steps": len(tested.forecast.values),
                "coverage": tested.coverage,
                "error": tested.error,
                "naive_error": tested.naive_error,
            },
        }


def _check_count(name: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def _lag_correlation(values: np.ndarray) -> float | None:
    if len(values) < 3 or not values[1:].std() * values[:-1].std():
        return None
    return float(np.corrcoef(values[1:], values[:-1])[0, 1])
