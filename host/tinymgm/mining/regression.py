"""Local polynomial regression of y on x with Epanechnikov weights, for means and for quantiles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from tinymgm_codegen.errors import InputError

FOLDS = 3
BANDWIDTH_SHARES = (4, 0.6, 0.3, 0.15, 0.07)  # the bandwidths that are tried, as shares of the range of x
FEWEST_POINTS = 20
KNOTS = 12


class Curve(NamedTuple):
    """A fitted curve, kept as its values at some points. It is straight between them, and level beyond them."""

    knots: np.ndarray
    values: np.ndarray

    def __call__(self, x: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(x), self.knots, self.values)


def epanechnikov(u: np.ndarray) -> np.ndarray:
    return 0.75 * np.maximum(1 - u * u, 0)


def local_polynomial(x: ArrayLike, y: ArrayLike, at: ArrayLike, bandwidth: ArrayLike, degree: int = 1) -> np.ndarray:
    """The mean of y at each x in `at`, from a polynomial fitted to the points nearby.

    `bandwidth` is the kernel's half width, as one number or as one for each value in `at`.
    """
    y, fits = np.asarray(y, float), []
    for near, weights, powers in _neighbourhoods(x, at, bandwidth, degree):
        weighted = powers.T * weights
        fits.append(np.linalg.lstsq(weighted @ powers, weighted @ y[near], rcond=1e-13)[0][0])
    return np.array(fits)


def local_quantile(
    x: ArrayLike, y: ArrayLike, at: ArrayLike, bandwidth: ArrayLike, quantile: float, degree: int = 1
) -> np.ndarray:
    """The given `quantile` of y at each point of `at`. The other arguments are as for `local_polynomial`."""
    y, fits = np.asarray(y, float), []
    centre, spread = np.median(y), np.std(y) or 1.0  # y is standardised, as the solver's tolerances are absolute.
    for near, weights, powers in _neighbourhoods(x, at, bandwidth, degree):
        # A quantile fit is a linear programme. Its dual is solved, as that has only one constraint for each coefficient
        # of the polynomial. The constraints' multipliers are those coefficients.
        solution = linprog(
            (centre - y[near]) / spread,
            A_eq=powers.T,
            b_eq=np.zeros(powers.shape[1]),
            bounds=np.outer(weights, (quantile - 1, quantile)),
            options={"presolve": False},
        )
        fits.append(centre - spread * solution.eqlin.marginals[0])
    return np.array(fits)


def choose_bandwidth(x: np.ndarray, y: np.ndarray) -> float:
    """The widest bandwidth whose cross-validated error is within one standard error of the best bandwidth's."""
    widths = (np.ptp(x) or 1.0) * np.array(BANDWIDTH_SHARES)
    errors = np.empty((len(widths), len(x)))
    for fold in range(FOLDS):
        held_out = np.arange(len(x)) % FOLDS == fold
        for row, width in zip(errors, widths, strict=True):
            row[held_out] = (y[held_out] - mean_curve(x[~held_out], y[~held_out], width)(x[held_out])) ** 2
    excess = errors - errors[errors.mean(axis=1).argmin()]
    return float(widths[np.argmax(excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(len(x)))])


def mean_curve(x: np.ndarray, y: np.ndarray, bandwidth: float) -> Curve:
    knots = np.unique(np.quantile(x, np.linspace(0, 1, KNOTS)))
    return Curve(knots, local_polynomial(x, y, knots, widened(x, knots, bandwidth, FEWEST_POINTS)))


def widened(x: np.ndarray, knots: np.ndarray, bandwidth: float, points: int) -> np.ndarray:
    """A bandwidth for each knot, made wider where it would take in fewer than `points` points."""
    rank = min(points, len(x)) - 1
    return np.maximum(bandwidth, 1.1 * np.partition(np.abs(x - knots[:, None]), rank, axis=1)[:, rank])


def _neighbourhoods(x: ArrayLike, at: ArrayLike, bandwidth: ArrayLike, degree: int) -> Iterator[tuple[np.ndarray, ...]]:
    """For each point in `at`: which x are near it, their weights, and the powers of their offsets from it."""
    for point, width in np.broadcast(at, bandwidth):
        offsets = np.subtract(x, point, dtype=float)
        if not len(near := offsets[within := np.abs(offsets) < width]):
            raise InputError(f"no point lies within {width:g} of {point:g}; use a wider bandwidth")
        # Offsets are scaled to at most 1, which keeps the equations well conditioned. One value of x shows no slope.
        low, high = near.min(), near.max()
        powers = polyvander(near / max(high, -low), degree) if high > low else np.ones((len(near), 1))
        yield within, epanechnikov(near / width), powers
