"""What gravity tells about acceleration: its unit, and how the device was held."""

import numpy as np

MG_PER_UNIT = {"g": 1000.0, "mg": 1.0, "m/s2": 1000 / 9.80665}
# For each unit, the lowest and highest median magnitude, in g, that is taken for gravity. Vigorous motion lifts the
# median above 1 g. The band for mg is narrow, since a sensor's raw counts can look much like milli-g.
_BANDS_G = {"g": (0.75, 1.6), "m/s2": (0.75, 1.6), "mg": (0.88, 1.12)}
_MOST_SECONDS = 256
# The most downward speed that a device is taken to gain, in milli-g seconds: half a second of free fall, or 5 m/s.
_FASTEST_FALL_MG_S = 500
_LONG_S = 21


def _seconds(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """One-second stretches of the acceleration, from all over the recording, shaped (stretches, samples, 3)."""
    length = min(len(samples), max(round(rate_hz), 4))
    count = len(samples) // length
    stretches = samples[: count * length, :3].reshape(count, length, 3)
    return stretches[:: -(-count // _MOST_SECONDS)].astype(float)


def _usual_size(vectors: np.ndarray) -> float:
    squares = np.einsum("...i,...i->...", vectors, vectors).ravel()
    return float(np.partition(squares, len(squares) // 2)[len(squares) // 2]) ** 0.5


def postures(samples: np.ndarray, rate_hz: float) -> np.ndarray:
    """The mean acceleration of one-second stretches. Motion mostly cancels in each mean, which leaves gravity."""
    return _seconds(samples, rate_hz).mean(axis=1)


def sizes(samples: np.ndarray, rate_hz: float) -> tuple[float, float]:
    """Two median magnitudes: of the acceleration's samples, and of its one-second means (its steady part).

    Both are 0 for under three axes, in which gravity shows nothing.
    """
    if samples.shape[1] < 3:
        return 0, 0
    seconds = _seconds(samples, rate_hz)
    return _usual_size(seconds), _usual_size(seconds.sum(axis=1)) / seconds.shape[1]


def unit_shown(samples: np.ndarray, rate_hz: float, plainly: bool = False) -> str | None:
    """The unit in which the first three channels hold a steady 1 g, if there is one.

    Motion without gravity may happen to measure 1 g in some unit. So a stated unit is doubted only where another is
    shown `plainly`: the one-second means keep most of the magnitude.
    """
    size, steady = sizes(samples, rate_hz)
    if not size or (plainly and (len(samples) < rate_hz or steady <= 0.7 * size)):
        return None
    # A device that turns right over loses much of gravity from each second's mean. But motion alone would leave
    # almost nothing in the mean of several seconds.
    lasting = len(samples) > 3 * rate_hz and np.linalg.norm(postures(samples, rate_hz).mean(axis=0)) > 0.35 * size
    for unit, (low, high) in _BANDS_G.items():
        one_g = 1000 / MG_PER_UNIT[unit]
        if (steady > 0.5 * size or lasting) and any(low < each / one_g < high for each in (size, steady)):
            return unit
    return None


def holds_gravity(samples_mg: np.ndarray, rate_hz: float) -> bool | None:
    """Whether the acceleration includes gravity, or None if the samples do not plainly show it."""
    seconds = len(samples_mg) / rate_hz
    if samples_mg.shape[1] < 3 or seconds < 0.9 or len(samples_mg) < 8:
        return None
    steady = sizes(samples_mg, rate_hz)[1]
    if 700 < steady < 1400:
        return True
    lengths = np.linalg.norm(_seconds(samples_mg, rate_hz), axis=2)
    seconds *= np.mean(lengths > 0)  # A sensor that drops out reports zeros, which tell nothing.
    lengths = lengths[lengths > 0]
    if steady > 400 or len(lengths) < 8:
        return None
    # With gravity, the mean magnitude is at least 1 g however the device turns. Only falling lowers it, by the speed
    # gained over the recording's duration. A mean below that bound shows that gravity is missing.
    if lengths.mean() < 950 - _FASTEST_FALL_MG_S / seconds:
        return False
    # Vigorous motion can reach a mean magnitude of 1 g without gravity, so here gravity is ruled out only in a long
    # recording. Even then, a device that keeps turning averages gravity away; its magnitude then hardly varies.
    turning = lengths.std() < 0.2 * lengths.mean()
    return False if seconds > _LONG_S and lengths.mean() < 4000 and not turning else None
