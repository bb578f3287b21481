"""How a sensor is turned: its mounting, and the rate of turn that a gyroscope would measure."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

POSTURE_SECONDS = 0.3  # Over this long, the mean acceleration is mostly gravity.
# A mean acceleration weaker than this comes from a limb that is partly falling, and says little about where down is.
WEAKEST_GRAVITY_MG = 700


def mountings(downs: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row i, a rotation matrix such that `downs[i] @ matrix` points along `wanted[i]`.

    The turn about that direction is random.
    """

    def frames(vectors: np.ndarray) -> np.ndarray:
        first = _unit(vectors + 1e-3)
        second = _unit(np.cross(first, rng.normal(size=first.shape)))
        return np.stack([first, second, np.cross(first, second)], axis=1)

    return (frames(downs).transpose(0, 2, 1) @ frames(wanted)).astype(np.float32)


def any_directions(count: int, rng: np.random.Generator) -> np.ndarray:
    return Rotation.random(count, rng).apply([0, 0, 1])


def gravity_in(milli_g: np.ndarray, rate_hz: float, seconds: float = POSTURE_SECONDS) -> np.ndarray:
    """An estimate of gravity in (..., samples, 3) accelerations: their running mean over about `seconds`."""
    size = int(seconds * rate_hz) | 1
    once = uniform_filter1d(milli_g.astype(np.float32, copy=False), size, axis=-2, mode="nearest")
    return uniform_filter1d(once, size // 2 | 1, axis=-2, mode="nearest")


def rate_of_turn(milli_g: np.ndarray, rate_hz: float, rng: np.random.Generator) -> np.ndarray:
    """What a gyroscope might have read, in radians a second, during these (..., samples, 3) accelerations.

    The tilting is worked out from how the direction of gravity moves. A turn about gravity itself leaves no trace in
    the accelerations, so it is made up as a random mix of the tilting, which makes it as smooth and as lively.
    """
    gravity = gravity_in(milli_g, rate_hz)
    down = gravity / np.maximum(np.linalg.norm(gravity, axis=-1, keepdims=True), WEAKEST_GRAVITY_MG)
    tilting = np.cross(np.gradient(down, axis=-2), down) * np.float32(rate_hz)
    mix = rng.normal(0, 0.7, (*milli_g.shape[:-2], 3, 1)).astype(np.float32)
    return tilting + down * (tilting @ mix)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
