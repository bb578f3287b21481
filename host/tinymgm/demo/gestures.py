"""Made-up takes of three wrist gestures, as someone would record them: repetitions with pauses between."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from tinymgm.signals.recording import AXES, Recording

RATE_HZ = 50.0
_GRAVITY_MG = np.array([0.0, 0.0, -1000.0])  # A micro:bit with its LEDs up reads this.
_NOISE_MG = 8


def _circle(turn: np.ndarray) -> np.ndarray:
    return _GRAVITY_MG + 900 * np.sin(turn / 2) * np.hstack([np.cos(1.5 * turn), 0 * turn, np.sin(1.5 * turn)])


def _punch(turn: np.ndarray) -> np.ndarray:
    return _GRAVITY_MG + np.sin(turn / 2) * np.cos(turn) * [250, 2200, 300]


def _twist(turn: np.ndarray) -> np.ndarray:
    """The wrist rolls over and back, twice."""
    return Rotation.from_rotvec(1.7 * np.sin(turn) ** 2 * [0, 1, 0]).apply(_GRAVITY_MG)


# For each gesture: how many seconds it takes, and its acceleration as its progress runs from 0 to 2π.
GESTURES: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "circle": (1.5, _circle),
    "punch": (0.9, _punch),
    "twist": (1.4, _twist),
}


def gesture(label: str, rng: np.random.Generator) -> np.ndarray:
    """The samples of one repetition, in milli-g, with its speed and strength varied at random."""
    seconds, acceleration = GESTURES[label]
    progress = np.linspace(0, 1, round(seconds * rng.uniform(0.85, 1.15) * RATE_HZ)) ** rng.uniform(0.9, 1.1)
    return _GRAVITY_MG + (acceleration(2 * np.pi * progress[:, None]) - _GRAVITY_MG) * rng.uniform(0.85, 1.15, 3)


def pause(seconds: float) -> np.ndarray:
    return np.tile(_GRAVITY_MG, (round(seconds * RATE_HZ), 1))


def as_recorded(parts: list[np.ndarray], label: str | None, rng: np.random.Generator) -> Recording:
    """A recording of the arrays in `parts`, joined end to end, with a sensor's noise added."""
    samples = np.concatenate(parts)
    samples = np.rint(samples + rng.normal(0, _NOISE_MG, samples.shape)).astype(np.int16)
    return Recording(samples, RATE_HZ, "mg", AXES, label, gravity=True)


def take(label: str, repetitions: int, rng: np.random.Generator) -> Recording:
    parts = [pause(1.5)]
    for _ in range(repetitions):
        parts += [gesture(label, rng), pause(rng.uniform(1, 2))]
    return as_recorded(parts, label, rng)
