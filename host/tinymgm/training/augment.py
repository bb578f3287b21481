"""Varying pieces of recordings, so that they look like another wearer's, or like motion of no class."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

NOISE_SHARE = 0.35  # This share of the made-up strangers is white noise.
ROUGH_EVERY = 4  # `roughen` adds noise to one piece in this many.
# The least and the most noise: that which `roughen` adds, and that of a stranger which is white noise.
# All four are multiples of the standard deviation of the data.
SENSOR_NOISE, STRANGE_NOISE = (0.004, 0.04), (0.08, 7)
FIDGET_MG = 120


@dataclass(frozen=True)
class Variety:
    """How far a copy strays from its recording, in tilt, in speed and in swing (the size of its motion).

    `degrees` is the standard deviation of the tilt about each axis. `speed` and `swing` are the natural logarithms of
    the largest factors by which the speed and the swing change.
    """

    degrees: float
    speed: float
    swing: float
    # The swing is also multiplied by a random log-normal factor, whose logarithm has this standard deviation.
    vigour: float = 0


WEARER = Variety(degrees=12, speed=0.15, swing=0.15)
# People differ far more in how hard they walk or work than in how they make a gesture that they were shown.
ACTIVE_WEARER = Variety(degrees=11, speed=0.12, swing=0.15, vigour=0.24)
STRANGER = Variety(degrees=60, speed=0.7, swing=0.7)


def stretch(
    recordings: list[np.ndarray], sources: np.ndarray, starts: np.ndarray, speeds: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Pieces of the recordings, each played at its own speed, joined end to end in one array.

    Piece i has sizes[i] samples, read from recording sources[i] from sample starts[i] on. Past either end of a
    recording, its first or last sample is repeated.
    """
    lengths = np.array([len(recording) for recording in recordings])
    steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    times = np.clip(
        np.repeat(starts, sizes) + steps * np.repeat(speeds, sizes), 0, np.repeat(lengths[sources] - 1, sizes)
    )
    whole = times.astype(np.int64)
    places = whole + np.repeat((np.cumsum(lengths) - lengths)[sources], sizes)
    joined = np.concatenate(recordings)
    before, after = joined.take(places, axis=0).astype(np.float32), joined.take(places + 1, axis=0, mode="clip")
    return before + (after - before) * (times - whole).astype(np.float32)[:, None]


def vary(pieces: list[np.ndarray], vectors: int, variety: Variety, rng: np.random.Generator) -> None:
    """Scale each piece about its mean and tilt it, at random and in place.

    Its first `vectors` groups of three channels, such as an accelerometer's and a gyroscope's, all get the same tilt.
    """
    turns = Rotation.from_rotvec(rng.normal(0, np.radians(variety.degrees), (len(pieces), 3))).as_matrix()
    gains = np.exp(rng.uniform(-variety.swing, variety.swing, len(pieces)))
    if variety.vigour:
        gains *= rng.lognormal(0, variety.vigour, len(pieces))
    for piece, turn, gain in zip(pieces, turns, gains.tolist(), strict=True):
        mean = np.einsum("sc->c", piece) / len(piece)
        piece *= gain
        piece += mean * (1 - gain)
        for start in range(0, 3 * vectors, 3):
            piece[:, start : start + 3] = piece[:, start : start + 3] @ turn


def roughen(pieces: list[np.ndarray], rng: np.random.Generator) -> None:
    """Add noise to some pieces, in place.

    A wearer's sensor may be noisier than the recorded one, and stillness may have been recorded on a table.
    """
    spread = _spread(pieces)
    for piece in pieces[::ROUGH_EVERY]:
        piece += rng.standard_normal(piece.shape, np.float32) * (spread * np.exp(rng.uniform(*np.log(SENSOR_NOISE))))


def _spread(pieces: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(pieces[:500]).std(axis=0)


def estrange(pieces: list[np.ndarray], vectors: int, rng: np.random.Generator) -> None:
    """Turn the pieces into strangers, in place: some become white noise, and the rest are distorted heavily."""
    spread, moved = _spread(pieces), []
    for piece in pieces:
        if rng.random() < NOISE_SHARE:
            noise = rng.normal(0, spread * np.exp(rng.uniform(*np.log(STRANGE_NOISE))), piece.shape)
            piece[:] = noise + piece.mean(axis=0) * (rng.random() < 0.7)
        else:
            moved.append(piece)
            if not vectors:
                piece[:] = piece[:: rng.choice([-1, 1])] * rng.choice([-1, 1], piece.shape[1])
    if moved:
        vary(moved, vectors, STRANGER, rng)


def fidget(piece: np.ndarray, rng: np.random.Generator) -> None:
    """Replace a gesture by idle motion from the same posture: a few smooth turns, and a little shaking."""

    def through(knots: np.ndarray) -> np.ndarray:
        return CubicSpline(np.linspace(0, 1, len(knots)), knots, bc_type="clamped")(np.linspace(0, 1, len(piece)))

    turns = np.cumsum(rng.normal(0, rng.uniform(0.1, 0.8), (rng.integers(3, 9), 3)), axis=0)
    turns[[0, -1]] *= rng.integers(2, size=(2, 1))  # The idle motion may start or end in the gesture's first posture.
    shaking = through(rng.normal(0, rng.uniform(0, FIDGET_MG), (len(piece) // 8 + 2, 3)))
    piece[:, :3] = Rotation.from_rotvec(through(turns)).apply(piece[0, :3].astype(float)) + shaking


def approach(piece: np.ndarray, calm: int, rng: np.random.Generator) -> None:
    """Change the `calm` samples at each end, so that the limb comes from another posture and goes back to it."""
    away = rng.normal(0, 1, 3) * np.linalg.norm(piece[0, :3]) * rng.uniform(0, 1) - piece[0, :3] * rng.uniform(0, 2)
    for end in (piece, piece[::-1]):
        length = rng.integers(calm // 3, calm) + 1
        end[:calm, :3] += np.minimum(np.arange(calm, 0, -1) / length, 1)[:, None] * away
