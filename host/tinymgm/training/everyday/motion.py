"""The shipped clips of everyday motion, converted to a model's rate and channels and to how its sensor is turned."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tinymgm.training.everyday.clips import CLIP_SAMPLES, RATE_HZ, Split, shipped_clips
from tinymgm.training.everyday.turning import any_directions, gravity_in, mountings, rate_of_turn
from tinymgm.training.folds import drawn_evenly
from tinymgm_codegen.model.signal import Signal

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 5, 2000
SPEEDS = (0.85, 1.0, 1.0, 1.2)
SWING = 0.25  # The logarithm of the most by which a piece's motion is scaled.
SENSOR_NOISE_MG = (0.5, 1, 2, 4, 7, 12)
# The clips are sampled too slowly to hold fast motion, so noise stands in for it. The size of that noise is at most
# this share of a clip's second difference, which is its fastest motion.
MOST_DETAIL = 0.25
LOBES = 4  # The sinc filter that changes the rate has this many lobes on each side.
MARGIN = 16  # This many extra samples of a clip are read at each end of a piece, as the filter spoils the ends.
GRAVITY_SECONDS = 1.0  # A sensor that removes gravity is taken to average over this long.
NEAR_ZERO = 0.5  # A sensor's (x, y, z) reading counts as near zero when it is under this share of its usual length.
# When a gyroscope's scale is estimated, the recordings are taken to turn at least this many radians a second.
# Calmer ones are too still to show the scale.
SLOWEST_TURN = 0.2
MEASURED_RECORDINGS, MEASURED_SAMPLES = 200, 4000


class Drawn(NamedTuple):
    samples: np.ndarray  # float32 (pieces, samples, channels), in the scorer's units
    kinds: np.ndarray  # what the person was doing, such as "brushing teeth"
    people: np.ndarray


class Everyday:
    """A supply of everyday motion, as the sensor that made `recordings` would measure it, in the scorer's units.

    With `held_out`, it comes from people who neither train a model nor set its threshold.
    """

    def __init__(
        self,
        signal: Signal,
        recordings: Sequence[np.ndarray],
        held_out: bool = False,
        splits: tuple[Split, ...] = ("training",),
    ) -> None:
        self.signal, self.clips = signal, shipped_clips(*(("test",) if held_out else splits))
        self.weights = np.ones(len(self.clips.kinds))  # how often each clip is drawn
        some = [each[:MEASURED_SAMPLES] for each in recordings[:: len(recordings) // MEASURED_RECORDINGS + 1]]
        self.postures = np.array([each[place, :3] for each in some for place in (0, -1)], np.float32)
        self._recorded = np.concatenate(some, dtype=np.float32)
        self._gyroscopes = _gyroscopes(some, signal)

    @staticmethod
    def serves(signal: Signal) -> bool:
        """Whether the signal is an acceleration, at a rate that could show a limb's motion."""
        return signal.spatial and LOWEST_RATE_HZ <= signal.rate_hz <= HIGHEST_RATE_HZ

    def draw(self, count: int, length: int, rng: np.random.Generator, anyhow: float = 0.3, reuse: int = 1) -> Drawn:
        """`count` pieces of `length` samples, spread evenly over the clips.

        The share `anyhow` of them is turned any way round. The others are turned to a posture (a direction of gravity)
        in which a recording starts or ends, as that makes them hardest to tell from the user's motion. A piece longer
        than a clip plays the clip back and forth. To save time, `reuse` pieces may differ only in how they are turned.
        """
        played, clips = self.accelerations(-(-count // reuse), length, rng)
        downs = np.median(played[:, :: length // 16 + 1], axis=1)
        milli_g, clips, downs = (each.repeat(reuse, axis=0)[:count] for each in (played, clips, downs))
        wanted = self.postures[rng.integers(len(self.postures), size=count)]
        loose = (rng.random(count) < anyhow) | (self.signal.gravity is False)
        wanted[loose] = any_directions(count, rng)[loose]
        mounted = milli_g @ mountings(downs, wanted, rng)
        return Drawn(self.measured(mounted, rng), self.clips.kinds[clips], self.clips.people[clips])

    def accelerations(self, count: int, length: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Pieces in milli-g, with gravity and in the recording watch's own axes, and each piece's clip number."""
        clips = drawn_evenly(self.weights, count, rng)
        milli_g = np.empty((count, length, 3), np.float32)
        for group, speed in enumerate(SPEEDS):
            rows = slice(group, None, len(SPEEDS))
            if len(clips[rows]):
                milli_g[rows] = self._played(clips[rows], length, speed, aliased=group % 2 == 1, rng=rng)
        return milli_g, clips

    def measured(self, milli_g: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """All the signal's channels, as its sensor would measure them during the accelerations `milli_g`, with gravity.

        Channels that are neither acceleration nor a gyroscope get random stretches of the user's recordings.
        """
        (count, length, _), rate_hz = milli_g.shape, self.signal.rate_hz
        samples = milli_g
        if len(self.signal.channels) > 3:
            places = rng.integers(len(self._recorded), size=(count, 1)) + np.arange(length)
            samples = self._recorded.take(places, axis=0, mode="wrap")
            samples[..., :3] = milli_g
        for first, gain in self._gyroscopes.items():
            gains = gain * np.exp(rng.uniform(-2 * SWING, 2 * SWING, (count, 1, 1)))
            samples[..., first : first + 3] = rate_of_turn(milli_g, rate_hz, rng) * gains.astype(np.float32)
        if self.signal.gravity is False:
            samples[..., :3] -= gravity_in(milli_g, rate_hz, GRAVITY_SECONDS)
        return samples

    def _played(
        self, clips: np.ndarray, length: int, speed: float, aliased: bool, rng: np.random.Generator
    ) -> np.ndarray:
        """A piece of each of `clips`, at the signal's rate and played at `speed`.

        Each is scaled at random and gets random noise, so that a model cannot know everyday motion by some trait of the
        watches that recorded it.
        """
        from scipy.signal import firwin, resample_poly  # It is slow to import, and only training needs it.

        up, down = Fraction(self.signal.rate_hz / RATE_HZ / speed).limit_denominator(8).as_integer_ratio()
        needed = length * down // up + 2 * MARGIN
        starts = rng.integers(max(CLIP_SAMPLES - needed, 0) + 1, size=(len(clips), 1))
        last = CLIP_SAMPLES - 1
        places = last - np.abs((starts + np.arange(needed)) % (2 * last) - last)
        source = self.clips.milli_g.reshape(-1, 3).take(places + clips[:, None] * CLIP_SAMPLES, axis=0)
        mean = source[:, :: needed // 32 + 1].mean(axis=1, keepdims=True, dtype=np.float32)
        source = (source - mean) * np.exp(rng.uniform(-SWING, SWING, (len(clips), 1, 1))).astype(np.float32)

        # Some slow sensors filter out what is too fast for them, and some just sample it.
        width = max(up if aliased else max(up, down), 2)
        taps = firwin(2 * LOBES * width + 1, 1 / width, window=("kaiser", 5.0)).astype(np.float32)
        kept = slice(MARGIN * up // down, MARGIN * up // down + length)
        played = resample_poly(source, up, down, axis=1, window=taps)[:, kept] + mean

        fastest = np.abs(np.diff(source, 2, axis=1)) @ np.full(3, 1 / 3, np.float32)
        detail = rng.uniform(-MOST_DETAIL, MOST_DETAIL, (len(clips), 1)).clip(0) * min(up / down / 2, 1)
        noise = fastest * detail + rng.choice(SENSOR_NOISE_MG, (len(clips), 1))
        sizes = noise.astype(np.float32).take(np.arange(kept.start, kept.stop) * down // up - 1, axis=1)
        return played + rng.standard_normal(played.shape, np.float32) * sizes[..., None]


def _gyroscopes(recordings: list[np.ndarray], signal: Signal) -> dict[int, float]:
    """Find the gyroscopes in the recordings. Maps each one's first channel to its reading at one radian a second.

    Three channels are taken for a gyroscope if they often come near zero together, which a compass's field or a second
    accelerometer's gravity never does.
    """
    recordings = [each for each in recordings if len(each) > 1]
    if len(signal.channels) < 6 or not recordings:
        return {}
    rng, found = np.random.default_rng(0), {}
    made_up = np.concatenate([rate_of_turn(each[:, :3], signal.rate_hz, rng) for each in recordings])
    usual_rate = float(np.sqrt(3 * np.mean(made_up**2)))
    recorded = np.concatenate(recordings, dtype=np.float32)
    for first in range(3, len(signal.channels) - 2, 3):
        sizes = np.linalg.norm(recorded[:, first : first + 3], axis=1)
        usual = float(np.sqrt(np.mean(sizes**2)))
        if np.quantile(sizes, 0.05) < NEAR_ZERO * usual:
            found[first] = usual / max(usual_rate, SLOWEST_TURN)
    return found
