"""Each regime's local polynomial model, fitted and scored from sums of products alone.

Each sample gives a row: a 1, two earlier samples, and the sample itself, which the rest of the row must predict. Rows
fall into bins by the first channel's previous value. A regime has a linear model at each bin, fitted with Epanechnikov
weights over the bins around it. A block is a few successive rows, and its moments are their outer products, summed by
bin. Working those out once makes every step of expectation-maximisation a single matrix product.
"""

from typing import NamedTuple

import numpy as np

from tinymgm.mining.regression import epanechnikov

LAGS = 2
BINS = 10
BANDWIDTHS = (np.inf, 5.0, 2.5, 1.5, 1.05)  # the kernel's half widths to try, in bins; infinity makes the model linear


class Models(NamedTuple):
    coefficients: np.ndarray  # (regimes, bins, channels, 1 + LAGS * channels)
    covariances: np.ndarray  # (regimes, channels, channels), of the residuals


class LaggedRows:
    def __init__(self, values: np.ndarray, lag: int, block: int, noise: float) -> None:
        """The rows of `values`, in blocks of `block`. A row's earlier samples are `lag` and twice `lag` steps back.

        Every value is taken to have noise with a standard deviation of `noise`, so smaller differences matter little.
        """
        self._padded = np.pad(values, ((LAGS * lag, 0), (0, 0)), mode="reflect")
        self._edges = np.quantile(values[:, 0], np.arange(1, BINS) / BINS)
        self._lag, self._block = lag, block
        self.channels = values.shape[1]
        self.blocks = len(values) // block
        self._blur = np.diag([0] + [noise**2] * (LAGS + 1) * self.channels)

    def moments(self, blocks: np.ndarray) -> np.ndarray:
        """The moments of the blocks with these numbers, divided by the rows in a block, as (blocks, bins, row, row)."""
        times = blocks[:, None] * self._block + np.arange(self._block)
        values = [self._padded[times + back * self._lag] for back in range(LAGS + 1)]
        rows = np.concatenate([np.ones((*times.shape, 1)), *values], axis=2)
        bins = np.searchsorted(self._edges, values[-2][..., 0])
        members = bins[:, None] == np.arange(BINS)[:, None]
        moments = (rows.transpose(0, 2, 1)[:, None] * members[:, :, None]) @ rows[:, None]
        return (moments + moments[..., :1, :1] * self._blur) / self._block


def weigh(moments: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each regime, the sum of the blocks' moments, weighted by `shares`: the regime's probability in each block.

    Every regime also gets a tiny share of every block, so that the equations of an empty one can still be solved.
    """
    return ((shares.T + 1e-9) @ moments.reshape(len(moments), -1)).reshape(-1, *moments.shape[1:])


def fit_models(sums: np.ndarray, bandwidth: float) -> Models:
    """Fits each regime's model to `sums`, of shape (regimes, bins, row, row).

    Even far bins get a little weight, which steadies the fit at a bin with few rows.
    """
    inputs = sums.shape[-1] - (sums.shape[-1] - 1) // (LAGS + 1)
    places = np.arange(sums.shape[1])
    local = np.einsum("ij,kjab->kiab", epanechnikov((places[:, None] - places) / bandwidth) + 1e-3, sums)
    coefficients = np.linalg.solve(local[..., :inputs, :inputs], local[..., :inputs, inputs:]).swapaxes(-1, -2)
    residual = _residual_maps(coefficients)
    scatter = (residual @ sums @ residual.swapaxes(-1, -2)).sum(axis=1)
    return Models(coefficients, scatter / sums[..., :1, :1].sum(axis=1))


def log_densities(moments: np.ndarray, models: Models) -> np.ndarray:
    """(blocks, regimes): the Gaussian log density of each block's residuals under each regime."""
    residual = _residual_maps(models.coefficients)
    forms = residual.swapaxes(-1, -2) @ np.linalg.solve(models.covariances[:, None], residual)
    forms[..., 0, 0] += np.linalg.slogdet(2 * np.pi * models.covariances)[1][:, None]
    return moments.reshape(len(moments), -1) @ forms.reshape(len(forms), -1).T / -2


def choose_bandwidth(moments: np.ndarray, shares: np.ndarray) -> float:
    """The best of BANDWIDTHS, found by fitting on the even blocks and scoring the odd ones, and the reverse."""
    halves = [weigh(moments[half::2], shares[half::2]) for half in (0, 1)]

    def held_out(bandwidth: float) -> float:
        return sum(np.trace(log_densities(halves[half], fit_models(halves[1 - half], bandwidth))) for half in (0, 1))

    return max(BANDWIDTHS, key=held_out)


def _residual_maps(coefficients: np.ndarray) -> np.ndarray:
    channels = coefficients.shape[-2]
    identity = np.broadcast_to(np.eye(channels), (*coefficients.shape[:-1], channels))
    return np.concatenate([-coefficients, identity], axis=-1)
