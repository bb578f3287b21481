"""Autoregressive models of residuals. They are fitted by the Yule-Walker equations, so they are always stable."""

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter


def autoregression(residuals: np.ndarray, most_lags: int) -> np.ndarray:
    """The coefficients that predict a residual from those 1, 2, ... steps before it.

    The Bayesian information criterion chooses how many there are, up to `most_lags`.
    """
    count = len(residuals)
    lags = range(min(most_lags, count // 10) + 1)
    products = np.array([residuals[lag:] @ residuals[: count - lag] for lag in lags])
    if not products[0]:
        return np.empty(0)
    correlations = products / products[0]
    fits = [np.empty(0), *(solve_toeplitz(correlations[:order], correlations[1 : order + 1]) for order in lags[1:])]
    unexplained = np.array([1 - fit @ correlations[1 : len(fit) + 1] for fit in fits]).clip(1e-12)
    return fits[np.argmin(count * np.log(unexplained) + np.array(lags) * np.log(count))]


def innovations(residuals: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The part of each residual that the earlier ones do not predict."""
    return lfilter([1, *-coefficients], [1], residuals)
