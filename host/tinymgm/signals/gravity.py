"""What gravity tells about acceleration: its unit, and how the device was held."""

import numpy as np

MG_PER_UNIT = {"g": 1000.0, "mg": 1.0, "m/s2": 1000 / 9.80665}
# Vigorous motion lifts the usual size above 1 g. The band for mg is narrow, since sensor counts look much like it.
_BANDS_G = {"g": (0.75, 1.6), "m/s2": (0.75, 1.6), "mg": (0.88, 1.12)}
_MOST_SECONDS = 256


def _seconds(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """Stretches of about a second, spread over the recording: (stretches, samples, 3)."""
    length = min(len(samples), max(round(rate_hz), 4))
    count = len(samples) // length
    stretches = samples[: count * length, :3].reshape(count, length, 3)
    return stretches[:: -(-count // _MOST_SECONDS)].astype(float)


def _usual_size(vectors: np.ndarray) -> float:
    squares = np.einsum("...i,...i->...", vectors, vectors).ravel()
    return float(np.partition(squares, len(squares) // 2)[len(squares) // 2]) ** 0.5


def postures(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """The mean of each second, in which motion mostly cancels and gravity stays."""
    return _seconds(samples, rate_hz).mean(axis=1)


def sizes(samples: np.ndarray, rate_hz: float) -> tuple[float, float]:
    """The median length of the samples, and of their one-second means."""
    seconds = _seconds(samples, rate_hz)
    return _usual_size(seconds), _usual_size(seconds.sum(axis=1)) / seconds.shape[1]


def unit_shown(samples: np.ndarray, rate_hz: float) -> str | None:
    """The unit in which the first three channels hold a steady 1 g, if there is one."""
    size, steady = sizes(samples, rate_hz)
    for unit, (low, high) in _BANDS_G.items():
        one_g = 1000 / MG_PER_UNIT[unit]
        if steady > 0.5 * size and any(low < each / one_g < high for each in (size, steady)):
            return unit
    return None


def holds_gravity(samples_mg: np.ndarray, rate_hz: float, whole_file: bool = False) -> bool | None:
    """None unless it is plain. A mere window may be all fall or tumble, so it must be longer than a file to tell."""
    seconds = len(samples_mg) / rate_hz
    if samples_mg.shape[1] < 3 or seconds < 0.9 or len(samples_mg) < 8:
        return None
    size, steady = sizes(samples_mg, rate_hz)
    if 700 < steady < 1400:
        return True
    if steady > 300 or not 0 < size < 2000:
        return None
    if size < 850:
        return False if whole_file or seconds >= 1.8 else None
    # A device that keeps turning has no steady part either, but the length of its samples hardly varies.
    turning = np.linalg.norm(_seconds(samples_mg, rate_hz), axis=2).std() < 0.2 * size
    return False if seconds >= (3 if whole_file else 8) and not turning else None
