"""The series as a smooth function of time, plus autoregressive residuals."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import oaconvolve

from tinymgm.mining.autoregression import autoregression
from tinymgm.mining.regression import local_polynomial

DEGREE = 2
BANDWIDTHS = (12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
# Cross-validation leaves out each point and this many steps on each side, since neighbours have similar errors.
LEFT_OUT = 3
RESIDUAL_LAGS = 3
SHORTEST = 4 * BANDWIDTHS[0]


@dataclass(frozen=True, eq=False)
class Trend:
    values: np.ndarray
    bandwidth: int  # how far the fit at each point reaches to either side, in steps
    residual_deviation: float
    autoregression: np.ndarray  # the coefficients that predict a residual from those 1, 2, ... steps before it


def find_trend(values: np.ndarray) -> Trend | None:
    """The trend by local quadratic regression on time, or None if the series is too short.

    Away from the ends every point has the same weights, so the fit is a convolution.
    """
    if len(values) < SHORTEST:
        return None
    level = values.mean()
    values = values - level
    widths = [width for width in BANDWIDTHS if 4 * width <= len(values)]
    width = min(widths, key=lambda width: _left_out_error(values, width, margin=widths[-1]))
    fitted = oaconvolve(values, _kernel(width, np.arange(-width, width + 1)), mode="same")
    times = np.arange(2 * width)
    for side in (1, -1):
        fitted[::side][:width] = local_polynomial(times, values[::side][: 2 * width], times[:width], width, DEGREE)
    residuals = values - fitted
    return Trend(fitted + level, width, float(residuals.std()), autoregression(residuals, RESIDUAL_LAGS))


def _kernel(width: int, offsets: np.ndarray) -> np.ndarray:
    """The convolution weights, for offsets -width to width, of a local fit that uses only the points at `offsets`."""
    impulses = np.eye(2 * width + 1)[offsets + width]
    return local_polynomial(offsets, impulses, 0, width, DEGREE)[0]


def _left_out_error(values: np.ndarray, width: int, margin: int) -> float:
    offsets = np.arange(-width, width + 1)
    kernel = _kernel(width, offsets[np.abs(offsets) > LEFT_OUT])
    return float((values - oaconvolve(values, kernel, mode="same"))[margin:-margin].std())
