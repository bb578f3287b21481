"""Training examples: pieces of the recordings as another wearer might have made them, and motion of no class."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tinymgm.reference.embed import Ticks
from tinymgm.training.folds import folds_of, lone_classes
from tinymgm.training.job import Job
from tinymgm_codegen.decider import Gestures, Windows

FOLDS = 5
MOST_VALUES = 12_000_000  # in all examples together
MOST_COPIES = 40
LONGEST_TICKS = 1024  # a longer whole recording is met piece by piece
LEAD_TICKS = 8
LEAD_SHARE = 0.5
STRANGER_SHARE = 0.25


@dataclass(frozen=True)
class Variety:
    """How far a copy strays from its recording: the spread of its tilt, and the most its speed and swing change."""

    degrees: float
    speed: float
    swing: float


WEARER = Variety(degrees=12, speed=0.15, swing=0.15)
STRANGER = Variety(degrees=70, speed=0.7, swing=0.7)


@dataclass(frozen=True)
class Examples:
    ticks: Ticks
    counted: np.ndarray  # the ticks that count; the others are history only, as in a running stream
    bounds: np.ndarray  # example i has counted[bounds[i] : bounds[i + 1]]
    classes: np.ndarray
    folds: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def motion(self) -> np.ndarray:
        """Summed over each example."""
        return np.add.reduceat(self.ticks.motion[self.counted], self.bounds[:-1], dtype=np.int64)


def draw(job: Job, tick_shift: int, spans: Windows | Gestures, most: int, rng: np.random.Generator) -> Examples:
    """Examples in random order, equally many of each class, so that a common class cannot drown a rare one."""
    return _Drawing(job, tick_shift, spans, rng).examples(most, strangers=False)


def draw_strangers(
    job: Job, tick_shift: int, spans: Windows | Gestures, most: int, rng: np.random.Generator
) -> Examples:
    """Motion that should be unknown: noise, and recordings turned and stretched out of recognition."""
    return _Drawing(job, tick_shift, spans, rng).examples(most, strangers=True)


@dataclass
class _Drawing:
    job: Job
    tick_shift: int
    spans: Windows | Gestures
    rng: np.random.Generator

    def examples(self, most: int, strangers: bool) -> Examples:
        job, rng, variety = self.job, self.rng, STRANGER if strangers else WEARER
        sources = self.pick_recordings(most)
        if strangers:
            sources = sources[: max(round(len(sources) * STRANGER_SHARE), 1)]
        available = job.lengths[sources]
        speeds = np.exp(rng.uniform(-variety.speed, variety.speed, len(sources)))
        in_stream = rng.random(len(sources)) < LEAD_SHARE
        leads = in_stream * LEAD_TICKS if isinstance(self.spans, Windows) else np.zeros_like(sources)
        fitting = np.maximum((available / speeds).astype(np.int64) >> self.tick_shift, 1)
        leads = np.clip(fitting - self.longest, 0, leads)
        lengths = np.minimum(fitting, self.longest + leads)
        places = rng.random(len(sources))
        starts = places * np.maximum(available - (lengths << self.tick_shift) * speeds, 0)

        pieces = self.stretch(sources, starts, speeds, lengths << self.tick_shift)
        self.vary(pieces, lengths << self.tick_shift, variety, strangers)
        samples = np.clip(np.rint(pieces), -32768, 32767).astype(np.int16)
        ticks = Ticks(samples, lengths, self.tick_shift, job.signal.motion_channels)

        first, last = ticks.starts + leads, ticks.starts + lengths - 1
        if isinstance(self.spans, Gestures):
            first, last = _trim_calm(ticks, self.spans.motion, in_stream)
        bounds = np.concatenate([[0], np.cumsum(last - first + 1)])
        counted = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], np.diff(bounds))
        return Examples(ticks, counted, bounds, job.classes[sources], self.folds(sources, places))

    @property
    def longest(self) -> int:
        return self.spans.longest if isinstance(self.spans, Windows) else LONGEST_TICKS

    def pick_recordings(self, most: int) -> np.ndarray:
        job, size = self.job, self.longest << self.tick_shift
        pieces = np.maximum(2 * job.lengths / size - 1, 1)
        values = np.minimum(job.lengths, size).mean() * len(job.signal.channels)
        count = int(max(min(most, MOST_COPIES * pieces.sum(), MOST_VALUES / values), 10 * len(job.labels)))
        by_class = np.argsort(job.classes, kind="stable")
        shares = (pieces / np.bincount(job.classes, pieces)[job.classes])[by_class]
        evenly = (np.arange(count) + 0.5) / count * shares.sum()
        return self.rng.permutation(by_class[np.searchsorted(np.cumsum(shares), evenly)])

    def stretch(self, sources: np.ndarray, starts: np.ndarray, speeds: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The pieces, end to end, each played at its own speed."""
        joined, lengths = np.concatenate(self.job.recordings), self.job.lengths
        stops = np.repeat(np.cumsum(lengths)[sources] - 1, sizes)
        steps = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        times = np.repeat((np.cumsum(lengths) - lengths)[sources] + starts, sizes) + steps * np.repeat(speeds, sizes)
        before = np.minimum(times.astype(np.int64), stops)
        earlier = joined.take(before, axis=0).astype(np.float32)
        later = joined.take(np.minimum(before + 1, stops), axis=0)
        return earlier + (later - earlier) * (times - before).astype(np.float32)[:, None]

    def vary(self, pieces: np.ndarray, sizes: np.ndarray, variety: Variety, strangers: bool) -> None:
        """Scale each piece about its mean and turn it, in place. A gyroscope turns with the accelerometer."""
        rng, channels = self.rng, pieces.shape[1]
        vectors = channels // 3 if self.job.signal.spatial else 0
        turns = Rotation.from_rotvec(rng.normal(0, np.radians(variety.degrees), (len(sizes), 3))).as_matrix()
        gains = np.exp(rng.uniform(-variety.swing, variety.swing, len(sizes)))
        spread = pieces.std(axis=0) if strangers else None
        for piece, turn, gain in zip(np.split(pieces, np.cumsum(sizes)[:-1]), turns, gains.tolist(), strict=True):
            mean = np.einsum("sc->c", piece) / len(piece)
            piece *= gain
            piece += mean * (1 - gain)
            if strangers and rng.random() < 0.4:
                noise = rng.normal(0, 1, piece.shape) * spread * np.exp(rng.uniform(-2.5, 2))
                piece[:] = noise + mean * rng.integers(2)
                turn = turn if rng.random() < 0.5 else np.eye(3)
            elif strangers and not vectors:
                piece[:] = piece[:: rng.choice([-1, 1])] * rng.choice([-1, 1], channels)
            for start in range(0, 3 * vectors, 3):
                piece[:, start : start + 3] = piece[:, start : start + 3] @ turn

    def folds(self, sources: np.ndarray, places: np.ndarray) -> np.ndarray:
        """A class that one fold would hold alone is split by time instead."""
        job = self.job
        folds = folds_of(job.classes, job.people, FOLDS)
        lone = lone_classes(job.classes, folds)[job.classes[sources]]
        return np.where(lone, (places * (folds.max() + 1)).astype(np.int64), folds[sources])


def _trim_calm(ticks: Ticks, moving: int, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last tick of each example; for the chosen ones, as the decide step would find them in a stream."""
    numbers = np.arange(len(ticks))
    first = np.minimum.reduceat(np.where(ticks.motion >= moving, numbers, len(ticks)), ticks.starts)
    last = np.maximum.reduceat(np.where(ticks.motion >= moving, numbers, -1), ticks.starts)
    trimmed = chosen & (last - first >= ticks.lengths // 4)
    return np.where(trimmed, first, ticks.starts), np.where(trimmed, last, ticks.starts + ticks.lengths - 1)
