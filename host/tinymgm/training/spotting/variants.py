"""Takes changed into what another wearer might make, and into gestures that the model was never shown."""

import numpy as np
from scipy.spatial.transform import Rotation

from tinymgm.training.augment import Variety, estrange, roughen, stretch, vary
from tinymgm.training.everyday import moving_span
from tinymgm.training.everyday.turning import any_directions
from tinymgm.training.job import Job
from tinymgm.training.wearing import as_worn

WEARER = Variety(degrees=12, speed=0.25, swing=0.3)
# How much a gesture's path is tilted, apart from the posture (the direction of gravity) that it is made in.
STROKE = Variety(degrees=8, speed=0, swing=0)
WARP = 0.04  # A gesture's middle comes early or late at random, with a standard deviation of this share of its length.
AXIS_SWING = 0.1
# A gesture's path gets a random wobble of up to WOBBLE times its own size, drawn at WOBBLE_KNOTS points along it.
WOBBLE, WOBBLE_KNOTS = 0.3, 6
OTHER_POSTURE_SHARE = 0.3
FAR_RADIANS = 1.3  # A gesture that is turned by more than this counts as another gesture, and can be a stranger.
WHOLLY_TURNED_SHARE = 0.35
ESTRANGED_SHARE = 0.1
DETOUR_SHARE, DETOUR_RADIANS = 0.5, (0.9, 2.0)
# How quickly the limb turns aside in `_detour`. Above 1, it is fully turned before the middle of the gesture.
DETOUR_HASTE = 1.3
CALM_SECONDS = 1  # Only this much of the stillness before and after a gesture is kept, as more would only cost time.


class Variants:
    """Makes varied float32 copies of a job's takes. The copies keep one sample in every `stride`."""

    def __init__(self, job: Job, stride: int, rng: np.random.Generator) -> None:
        self.job, self.stride, self.rng = job, stride, rng
        self.takes, self.spans = [], []
        calm = round(CALM_SECONDS * job.signal.rate_hz)
        for take in job.recordings:
            start, stop = moving_span(take, job.signal.rate_hz)
            first = max(start - calm, 0)
            self.takes.append(take[first : stop + calm])
            self.spans.append((start - first, stop - first))
        self.postures = np.array([take.mean(axis=0) for take in self.takes], np.float32)
        self.by_class = [np.flatnonzero(job.classes == index) for index in range(len(job.labels))]

    def sources(self, classes: np.ndarray) -> np.ndarray:
        """For each of `classes`, the number of a random take of that class."""
        places = self.rng.random(len(classes)).tolist()
        return np.array(
            [self.by_class[c][int(p * len(self.by_class[c]))] for c, p in zip(classes, places, strict=True)]
        )

    def gestures(self, sources: np.ndarray) -> list[np.ndarray]:
        rng = self.rng
        pieces = self._retimed(sources)
        others = self.sources(self.job.classes[sources])
        postures = self.postures[np.where(rng.random(len(sources)) < OTHER_POSTURE_SHARE, others, sources)]
        gains = np.exp(rng.normal(0, AXIS_SWING, postures.shape)).astype(np.float32)
        for piece, source, gain in zip(pieces, sources, gains, strict=True):
            piece -= self.postures[source]
            piece *= gain
        vary(pieces, self.job.vectors, STROKE, rng)
        for piece, posture in zip(pieces, postures, strict=True):
            piece += posture
        as_worn(pieces, self.job, rng, WEARER)
        roughen(pieces, rng)
        return pieces

    def strangers(self, count: int) -> list[np.ndarray]:
        """Gestures with the same sensor, postures and vigour as the real ones, but along other paths."""
        rng = self.rng
        pieces = self.gestures(self.sources(rng.integers(len(self.by_class), size=count)))
        estranged = max(int(count * ESTRANGED_SHARE), 1)
        estrange(pieces[:estranged], self.job.vectors * (self.job.worn == "fixed"), rng)
        detours = estranged + int(count * DETOUR_SHARE)
        self._detour(pieces[estranged:detours])
        turns = Rotation.random(2 * count + 20, rng)
        far = turns[turns.magnitude() > FAR_RADIANS].as_matrix().astype(np.float32)
        for piece, turn in zip(pieces[detours:], far, strict=False):
            # With a loose strap, a gesture that is turned as a whole is still the same gesture.
            wholly = self.job.worn == "fixed" and rng.random() < WHOLLY_TURNED_SHARE
            posture = piece[0, :3] * (not wholly)
            piece[:, :3] -= posture
            for first in range(0, 3 * self.job.vectors, 3):
                piece[:, first : first + 3] = piece[:, first : first + 3] @ turn
            if not wholly:
                piece[:] = piece[:: rng.choice([-1, 1])] * np.float32(rng.uniform(0.4, 1.2))
            piece[:, :3] += posture
        return pieces

    def _detour(self, pieces: list[np.ndarray]) -> None:
        """Change each gesture, in place, so that it starts and ends as before but the limb turns aside in between."""
        rng = self.rng
        turns = any_directions(len(pieces), rng) * rng.uniform(*DETOUR_RADIANS, (len(pieces), 1))
        for piece, turn in zip(pieces, turns, strict=True):
            start, stop = moving_span(piece, self.job.signal.rate_hz / self.stride)
            away = np.minimum(DETOUR_HASTE * np.sin(np.linspace(0, np.pi, stop - start)), 1)
            turning = Rotation.from_rotvec(away[:, None] * turn)
            for first in range(0, 3 * self.job.vectors, 3):
                piece[start:stop, first : first + 3] = turning.apply(piece[start:stop, first : first + 3])

    def _retimed(self, sources: np.ndarray) -> list[np.ndarray]:
        """Each take at another speed, which also changes along the way, and on a path that wobbles a little."""
        rng, count = self.rng, len(sources)
        lengths = np.array([len(self.takes[source]) for source in sources])
        speeds = np.exp(rng.uniform(-WEARER.speed, WEARER.speed, count)) * self.stride
        sizes = np.maximum(lengths / speeds, 2).astype(np.int64)
        firsts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(count), sizes)
        times = (np.arange(sizes.sum()) - firsts[owners]) * speeds[owners]
        starts, stops = np.array(self.spans)[sources].T
        progress = np.clip((times - starts[owners]) / (stops - starts)[owners], 0, 1)
        for waves in (1, 2):
            times += (rng.normal(0, WARP / waves, count) * (stops - starts))[owners] * np.sin(waves * np.pi * progress)
        samples = _sampled(self.takes, sources[owners], times)

        swings = np.array(
            [take[start:stop].std(axis=0) for take, (start, stop) in zip(self.takes, self.spans, strict=True)]
        )
        swings[:, :3] = swings[:, :3].mean(axis=1, keepdims=True)
        knots = rng.normal(size=(count, WOBBLE_KNOTS, samples.shape[1])) * swings[sources, None]
        knots *= rng.uniform(0, WOBBLE, (count, 1, 1))
        samples += _sampled(list(knots.astype(np.float32)), owners, progress * (WOBBLE_KNOTS - 1))
        return np.split(samples, firsts[1:])


def _sampled(recordings: list[np.ndarray], sources: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each i, the sample of recording sources[i] at times[i], which counts samples and may lie between two."""
    return stretch(recordings, sources, times, np.zeros(len(times)), np.ones(len(times), np.int64))
