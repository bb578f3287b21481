"""Gestures set into everyday motion, as a wearer makes them in the course of a day."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tinymgm.signals.bursts import moving_span
from tinymgm.training.everyday.motion import SENSOR_NOISE_MG, Everyday
from tinymgm.training.everyday.turning import any_directions, mountings

BLEND_SECONDS = 0.3


class Scene(NamedTuple):
    samples: np.ndarray  # float32 (samples, channels), in the scorer's units
    start: int  # The gesture moves in samples[start:stop].
    stop: int


def scenes(
    everyday: Everyday,
    gestures: Sequence[np.ndarray],
    pause_seconds: ArrayLike,
    rng: np.random.Generator,
    around_seconds: float = 4,
) -> list[Scene]:
    """A scene for each gesture, whose everyday motion is turned to match how the gesture starts and ends.

    `pause_seconds` is one number, or a (before, after) row for each gesture. With a pause, a gesture keeps its calm
    end and holds still for that much longer. With 0, the calm end is cut off, and the motion runs into the gesture.
    """
    rate_hz = everyday.signal.rate_hz
    pauses = np.rint(np.broadcast_to(np.multiply(pause_seconds, rate_hz), (len(gestures), 2))).astype(int).tolist()
    middles = [_with_pauses(gesture, pause, rate_hz, rng) for gesture, pause in zip(gestures, pauses, strict=True)]
    ends = np.array([middle.samples[place] for middle in middles for place in (0, -1)])
    sides = _leading_to(ends, max(round(around_seconds * rate_hz), 2), everyday, rng)
    return [
        Scene(np.concatenate([before, samples, after[::-1]]), len(before) + start, len(before) + stop)
        for (samples, start, stop), before, after in zip(middles, sides[::2], sides[1::2], strict=True)
    ]


def _with_pauses(gesture: np.ndarray, pauses: list[int], rate_hz: float, rng: np.random.Generator) -> Scene:
    before, after = pauses
    start, stop = moving_span(gesture, rate_hz)
    first, last = 0 if before else start, len(gesture) if after else stop
    noise = SENSOR_NOISE_MG[rng.integers(len(SENSOR_NOISE_MG))]
    samples = rng.standard_normal((before + last - first + after, gesture.shape[1]), np.float32) * noise
    samples[:, 3:] *= 0  # Noise in milli-g means nothing to the other channels.
    samples[:before] += gesture[0]
    samples[before : len(samples) - after] = gesture[first:last]
    samples[len(samples) - after :] += gesture[-1]
    return Scene(samples, before + start - first, before + stop - first)


def _leading_to(ends: np.ndarray, length: int, everyday: Everyday, rng: np.random.Generator) -> np.ndarray:
    """For each of the samples `ends`, a piece of everyday motion that runs smoothly into it."""
    rate_hz = everyday.signal.rate_hz
    milli_g, _ = everyday.accelerations(len(ends), length, rng)
    wanted = any_directions(len(ends), rng) if everyday.signal.gravity is False else ends[:, :3]
    pieces = everyday.measured(milli_g @ mountings(milli_g[:, -round(rate_hz) :].mean(axis=1), wanted, rng), rng)
    blended = pieces[:, -max(round(BLEND_SECONDS * rate_hz), 2) :]
    blended += (ends[:, None] - blended) * np.linspace(0, 1, blended.shape[1], dtype=np.float32)[:, None]
    return pieces
