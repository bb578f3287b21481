"""Cutting recordings into the pieces that become training examples."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from tinymgm.training.augment import Variety, approach, roughen, stretch
from tinymgm.training.folds import folds_of, lone_classes
from tinymgm.training.job import Job
from tinymgm.training.spans import Timing
from tinymgm.training.wearing import as_worn

FOLDS, TRIAL_FOLDS = 5, 3
MOST_VALUES = 12_000_000  # All pieces together hold at most this many numbers.
MOST_COPIES = 40  # The recordings give at most this many pieces for each different stretch that they hold.
LONGEST_TICKS = 1024  # Without a window, a piece is a whole recording, or this many ticks of a longer one.
LEAD_TICKS = 8
# This share of the pieces keeps its speed. Stretching smooths, and so would hide what sets fast vibrations apart.
UNSTRETCHED_SHARE = 0.4
# The share of pieces, for windows and for gestures, that are scored as if in the middle of a stream.
# The others start from a reset.
WINDOW_STREAM_SHARE, GESTURE_STREAM_SHARE = 0.5, 0.75
APPROACH_SHARE = 0.6  # In this share of the mid-stream gestures, the limb first comes from another posture.


@dataclass(frozen=True)
class Pieces:
    """A set of pieces, each of which becomes one training example. Each field has one item for each piece."""

    samples: list[np.ndarray]  # float32 (samples, channels), in whole ticks
    leads: np.ndarray  # how many ticks at the piece's start only fill the history, and are not part of the example
    in_stream: np.ndarray
    classes: np.ndarray
    folds: np.ndarray  # the piece's fold in the search for views
    trial_folds: np.ndarray  # its fold among fewer (TRIAL_FOLDS), for the scores that set the thresholds

    def __len__(self) -> int:
        return len(self.samples)

    def first(self, count: int) -> "Pieces":
        return self.take(np.arange(min(count, len(self))))

    def take(self, rows: np.ndarray) -> "Pieces":
        samples, *columns = vars(self).values()
        return Pieces([samples[row] for row in rows], *(column[rows] for column in columns))


def shuffled(parts: list[Pieces], rng: np.random.Generator) -> Pieces:
    samples, *columns = zip(*(vars(part).values() for part in parts), strict=True)
    joined = Pieces(list(chain(*samples)), *map(np.concatenate, columns))
    return joined.take(rng.permutation(len(joined)))


def worn_pieces(job: Job, timing: Timing, most: int, variety: Variety, rng: np.random.Generator) -> Pieces:
    """Pieces of the job's recordings, as other wearers might have made them."""
    pieces = cut(job, timing, most, variety.speed, rng)
    as_worn(pieces.samples, job, rng, variety)
    roughen(pieces.samples, rng)
    return with_approaches(pieces, job, timing, rng)


def cut(job: Job, timing: Timing, most: int, speed: float, rng: np.random.Generator) -> Pieces:
    """Up to `most` pieces in random order, equally many of each class, so that a common class cannot drown a rare one.

    `speed` is the logarithm of the most by which a piece is played faster or slower.
    """
    longest, shift = timing.window or LONGEST_TICKS, timing.tick_shift
    sources = _pick_recordings(job, longest << shift, most, rng)
    count, available = len(sources), job.lengths[sources]
    speeds = np.exp(rng.uniform(-speed, speed, count))
    speeds[rng.random(count) < UNSTRETCHED_SHARE] = 1
    if timing.window:  # A recording that fills a window must still fill it.
        speeds = np.minimum(speeds, np.maximum(available / (longest << shift), 1))
    in_stream = rng.random(count) < (WINDOW_STREAM_SHARE if timing.window else GESTURE_STREAM_SHARE)
    fitting = np.maximum(np.rint(available / speeds).astype(np.int64) >> shift, 1)
    leads = np.clip(fitting - longest, 0, in_stream * LEAD_TICKS)
    sizes = np.minimum(fitting, longest + leads) << shift
    places = rng.random(count)
    starts = np.rint(places * np.maximum(available - sizes * speeds, 0))
    samples = np.split(stretch(job.recordings, sources, starts, speeds, sizes), np.cumsum(sizes)[:-1])
    folds, trial_folds = (_folds(job, sources, places, most) for most in (FOLDS, TRIAL_FOLDS))
    return Pieces(samples, leads, in_stream, job.classes[sources], folds, trial_folds)


def with_approaches(pieces: Pieces, job: Job, timing: Timing, rng: np.random.Generator) -> Pieces:
    """The pieces, with some gestures lengthened so that the limb comes from another posture and goes back to it."""
    if timing.window is None and job.signal.spatial:
        calm = LEAD_TICKS << timing.tick_shift
        for index in np.flatnonzero(pieces.in_stream & (rng.random(len(pieces)) < APPROACH_SHARE)):
            held = np.arange(-calm, len(pieces.samples[index]) + calm)
            pieces.samples[index] = pieces.samples[index].take(held, axis=0, mode="clip")
            approach(pieces.samples[index], calm, rng)
    return pieces


def _pick_recordings(job: Job, size: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """For each piece of up to `size` samples, the number of the recording to cut it from."""
    pieces = np.maximum(2 * job.lengths / size - 1, 1)
    shares = pieces / np.bincount(job.classes, pieces)[job.classes]
    values = np.average(np.minimum(job.lengths, size), weights=shares) * len(job.signal.channels)
    count = int(max(min(most, MOST_COPIES * pieces.sum(), MOST_VALUES / values), 10 * len(job.labels)))
    by_class = np.argsort(job.classes, kind="stable")
    evenly = (np.arange(count) + 0.5) / count * len(job.labels)
    return rng.permutation(by_class[np.searchsorted(np.cumsum(shares[by_class]), evenly)])


def _folds(job: Job, sources: np.ndarray, places: np.ndarray, most: int) -> np.ndarray:
    """A fold for each piece: the fold of the recording that it was cut from, whose number is in `sources`.

    A class that would then lie in one fold alone is split by `places`: where each piece lies in its recording, 0 to 1.
    """
    folds = folds_of(job.classes, job.people, most)
    lone = lone_classes(job.classes, folds)[job.classes[sources]]
    count = folds.max() + 1 if folds.any() else most
    return np.where(lone, (places * count).astype(np.int64), folds[sources])
