"""Local polynomial regression of y on x with Epanechnikov weights, for means and for quantiles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from tinymgm_codegen.errors import InputError

FOLDS = 3
BANDWIDTH_SHARES = (4, 0.6, 0.3, 0.15, 0.07)  # the bandwidths that are tried, as shares of the range of x
FEWEST_POINTS = 20
KNOTS = 12
MOST_PAIRS = 2**20  # To bound its memory, `local_polynomial` works out about this many weights at a time.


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
    x, y = np.asarray(x, float), np.asarray(y, float)
    points, fits = _points(at, bandwidth), []
    for some in np.array_split(points, min(len(points) * len(x) // MOST_PAIRS + 1, len(points))):
        u, weights = _neighbourhoods(x, some)
        terms = [weights]
        for _ in range(2 * degree):
            terms.append(terms[-1] * u)
        # The normal equations of all the points are solved together. Only the intercept of each is wanted.
        sums = np.column_stack([term.sum(axis=1) for term in terms])
        inverses = np.linalg.pinv(sums[:, np.add.outer(*[np.arange(degree + 1)] * 2)], 1e-13, hermitian=True)
        fits.append(np.einsum("pk,kp...->p...", inverses[:, 0], [term @ y for term in terms[: degree + 1]]))
    return np.concatenate(fits)


def local_quantile(
    x: ArrayLike, y: ArrayLike, at: ArrayLike, bandwidth: ArrayLike, quantile: float, degree: int = 1
) -> np.ndarray:
    """The given `quantile` of y at each point of `at`. The other arguments are as for `local_polynomial`."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    centre, spread = np.median(y), np.std(y) or 1.0  # y is standardised, as the solver's tolerances are absolute.
    fits = []
    for point in _points(at, bandwidth):
        (u,), (weights,) = _neighbourhoods(x, point[None])
        near = weights > 0
        powers, weights = np.vander(u[near], degree + 1 if u.any() else 1, increasing=True), weights[near]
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


def _points(at: ArrayLike, bandwidth: ArrayLike) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(np.atleast_1d(at), bandwidth))


def _neighbourhoods(x: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each x's offset from each centre, scaled to lie from -1 to 1, and its weight. Both are (centres, len(x)).

    `points` has a row for each centre: its place on the x axis, and its bandwidth.
    """
    u = (x - points[:, :1]) / points[:, 1:]
    weights = epanechnikov(u)
    near = weights > 0
    if not near.any(axis=1).all():
        point, bandwidth = points[near.any(axis=1).argmin()]
        raise InputError(f"no point lies within {bandwidth:g} of {point:g}; use a wider bandwidth")
    low, high = np.where(near, u, 1).min(axis=1), np.where(near, u, -1).max(axis=1)
    # Offsets are scaled to at most 1, which keeps the equations well conditioned. If only one value of x is near, it
    # shows no slope, so an infinite reach makes its offset 0.
    reach = np.where(high > low, np.maximum(high, -low), np.inf)
    return u * near / reach[:, None], weights
