"""Changing pieces of recordings into what another wearer might make, or the same one on another day."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import structs
from scipy.spatial.transform import Rotation

from tinymgm.training.job import MIRRORS, Job
from tinymgm.training.recipes import Variety
from tinymgm_codegen.model.signal import Signal

# For each value of `worn` but "fixed": the standard deviation, in degrees, of a piece's random turn about each axis.
# With 28, the usual turn is about 45 degrees in all. With 360, every way round is about equally likely.
WORN_DEGREES = {"loose": 28, "any": 360}
ADDED_NOISE = (0.004, 0.04)  # the least and the most that `roughen` adds, as shares of the data's standard deviation
WOBBLE_KNOTS = 6


def sampled(recordings: Sequence[np.ndarray], sources: np.ndarray, sizes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Pieces end to end. Piece i has sizes[i] samples, read from recording sources[i] at the next of `times`.

    A time counts samples, and may lie between two. Past either end of a recording, its first or last sample is held.
    """
    lengths = np.array([len(recording) for recording in recordings])
    times = np.clip(times, 0, np.repeat(lengths[sources] - 1, sizes))
    whole = times.astype(np.int64)
    places = whole + np.repeat((np.cumsum(lengths) - lengths)[sources], sizes)
    joined = np.concatenate(recordings)
    before, after = joined.take(places, axis=0).astype(np.float32), joined.take(places + 1, axis=0, mode="clip")
    return before + (after - before) * (times - whole).astype(np.float32)[:, None]


def stretch(
    recordings: Sequence[np.ndarray], sources: np.ndarray, starts: np.ndarray, speeds: np.ndarray, sizes: np.ndarray
) -> list[np.ndarray]:
    """Piece i has sizes[i] samples of recording sources[i], played at speeds[i] from its sample starts[i] on."""
    return _apart(sampled(recordings, sources, sizes, np.repeat(starts, sizes) + _times(speeds, sizes)), sizes)


def _times(speeds: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return (np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)) * np.repeat(speeds, sizes)


def _apart(samples: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    return [samples[stop - size : stop] for stop, size in zip(np.cumsum(sizes).tolist(), sizes.tolist(), strict=True)]


def random_speeds(count: int, variety: Variety, rng: np.random.Generator) -> np.ndarray:
    return np.exp(rng.uniform(-variety.speed, variety.speed, count))


def remade(
    takes: Sequence[np.ndarray],
    spans: np.ndarray,
    sources: np.ndarray,
    stride: int,
    variety: Variety,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Copies of the takes `sources`, each at a speed that changes along the way, and on a path that wobbles.

    Take i moves from sample spans[i, 0] to spans[i, 1]. The copies keep one sample in every `stride`.
    """
    count, each = len(sources), partial(np.repeat, axis=0)
    speeds, (starts, stops) = random_speeds(count, variety, rng) * stride, spans[sources].T
    sizes = np.maximum(np.array([len(take) for take in takes])[sources] / speeds, 2).astype(np.int64)
    times = _times(speeds, sizes)
    progress = np.clip((times - each(starts, sizes)) / each(stops - starts, sizes), 0, 1).astype(np.float32)
    for waves in (1, 2):
        lateness = rng.normal(0, variety.warp / waves, count) * (stops - starts)
        times += each(lateness, sizes) * np.sin(waves * np.pi * progress)

    swings = np.array([take[start:stop].std(axis=0) for take, (start, stop) in zip(takes, spans, strict=True)])
    swings[:, :3] = swings[:, :3].mean(axis=1, keepdims=True)
    knots = rng.normal(size=(count, WOBBLE_KNOTS, swings.shape[1])) * swings[sources, None]
    knots *= rng.uniform(0, variety.wobble, (count, 1, 1))
    wobbles = sampled(list(knots.astype(np.float32)), np.arange(count), sizes, progress * (WOBBLE_KNOTS - 1))
    return _apart(sampled(takes, sources, sizes, times) + wobbles, sizes)


def vary(pieces: Sequence[np.ndarray], job: Job, variety: Variety, rng: np.random.Generator) -> None:
    """Scale each piece about its mean, and turn it as the job's `worn` and `mirror` allow: at random, and in place."""
    count, channels = len(pieces), len(job.signal.channels)

    def turns(degrees: float) -> np.ndarray:
        return turning(Rotation.from_rotvec(rng.normal(0, degrees, (count, 3)), degrees=True), job)

    gains = rng.uniform(-variety.swing, variety.swing, (count, 1)) + rng.normal(0, variety.vigour, (count, 1))
    gains = np.exp(gains + rng.normal(0, variety.axis_swing, (count, channels))).astype(np.float32)
    mountings = turns(WORN_DEGREES.get(job.worn, variety.tilt))
    if job.mirror:
        mountings[rng.random(count) < 0.5] *= _mirror_signs(job.mirror, channels)
    motions = gains[..., None] * turns(variety.stroke) @ mountings
    for piece, motion, posture in zip(pieces, motions, mountings - motions, strict=True):
        piece[:] = piece @ motion + np.einsum("sc->c", piece) / len(piece) @ posture


def turning(turns: Rotation, job: Job) -> np.ndarray:
    """Matrices that give the same turn to each of a sample's vectors, such as an accelerometer's and a gyroscope's."""
    matrices = np.tile(np.eye(len(job.signal.channels), dtype=np.float32), (len(turns), 1, 1))
    for first in range(0, 3 * job.vectors, 3):
        matrices[:, first : first + 3, first : first + 3] = turns.as_matrix()
    return matrices


def roughen(pieces: Sequence[np.ndarray], rng: np.random.Generator) -> None:
    """Add noise to every third piece, in place: a wearer's sensor may be noisier than the recorded one."""
    spread = spread_of(pieces)
    for piece in pieces[::3]:
        piece += rng.standard_normal(piece.shape, np.float32) * (spread * np.exp(rng.uniform(*np.log(ADDED_NOISE))))


def spread_of(pieces: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate(pieces[:500]).std(axis=0)


def signal_as_worn(job: Job) -> Signal:
    """The job's signal, with the postures (directions of gravity) that the model knows, mirrored ones included.

    They serve to warn the user of a stream in any other posture. None are listed unless `worn` is "fixed".
    """
    postures = job.signal.postures if job.worn == "fixed" else ()
    if job.mirror:
        signs = _mirror_signs(job.mirror, 3).astype(int).tolist()
        postures += tuple((x * signs[0], y * signs[1], z * signs[2]) for x, y, z in postures)
    return structs.replace(job.signal, postures=postures)


def _mirror_signs(axis: str, channels: int) -> np.ndarray:
    """What each channel is multiplied by on the other wrist.

    Acceleration changes sign along `axis`. A mirror reverses turns, so a gyroscope changes sign on the other two axes.
    """
    acceleration = np.where(np.array(MIRRORS) == axis, -1, 1)
    return np.concatenate([acceleration, np.tile(-acceleration, channels // 3 - 1), np.ones(channels % 3)], dtype="f4")
