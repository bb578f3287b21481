"""Training examples: pieces of the recordings as another wearer might have made them, and motion of no class."""

from dataclasses import dataclass

import numpy as np

from tinymgm.reference.embed import Ticks
from tinymgm.training.augment import STRANGER, WEARER, approach, estrange, fidget, roughen, stretch
from tinymgm.training.folds import folds_of, lone_classes
from tinymgm.training.job import Job
from tinymgm.training.wearing import as_worn
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import Gestures, Windows

FOLDS, TRIAL_FOLDS = 5, 3
MOST_VALUES = 12_000_000  # in all examples together
MOST_COPIES = 40
LONGEST_TICKS = 1024  # a longer whole recording is met piece by piece
LEAD_TICKS = 8
UNSTRETCHED_SHARE = 0.4  # stretching smooths, and so would hide what sets fast vibrations apart
# The share of examples met as in a running stream; the others start from a reset.
STREAM_SHARES = {Windows: 0.5, Gestures: 0.75}
APPROACH_SHARE = 0.6  # of the gestures among those
FIDGET_SHARE = 0.4  # of a gesture model's strangers


@dataclass(frozen=True)
class Examples:
    ticks: Ticks
    counted: np.ndarray  # the ticks that count; the others are history only, as in a running stream
    bounds: np.ndarray  # example i has counted[bounds[i] : bounds[i + 1]]
    classes: np.ndarray
    folds: np.ndarray  # for the search
    trial_folds: np.ndarray  # fewer, for calibration

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """From a value for each tick to one for each example."""
        return np.add.reduceat(values[self.counted], self.bounds[:-1], dtype=np.int64)


def draw(
    job: Job, tick_shift: int, spans: Windows | Gestures, most: int, rng: np.random.Generator, strangers: bool = False
) -> Examples:
    """Examples in random order, equally many of each class, so that a common class cannot drown a rare one."""
    longest = spans.longest if isinstance(spans, Windows) else LONGEST_TICKS
    sources = _pick_recordings(job, longest << tick_shift, most, rng)
    count, available = len(sources), job.lengths[sources]
    speeds = np.exp(rng.uniform(-1, 1, count) * (STRANGER if strangers else WEARER).speed)
    speeds[rng.random(count) < UNSTRETCHED_SHARE] = 1
    in_stream, places = rng.random(count) < STREAM_SHARES[type(spans)], rng.random(count)
    fitting = np.maximum((available / speeds).astype(np.int64) >> tick_shift, 1)
    leads = np.clip(fitting - longest, 0, in_stream * LEAD_TICKS)
    lengths = np.minimum(fitting, longest + leads)
    starts = np.rint(places * np.maximum(available - (lengths << tick_shift) * speeds, 0))

    limb_gestures = isinstance(spans, Gestures) and job.signal.spatial
    approached = in_stream & (rng.random(count) < APPROACH_SHARE * limb_gestures)
    calm = LEAD_TICKS << tick_shift
    lengths += 2 * LEAD_TICKS * approached
    samples = stretch(job.recordings, sources, starts - calm * speeds * approached, speeds, lengths << tick_shift)
    pieces = np.split(samples, np.cumsum(lengths << tick_shift)[:-1])
    if strangers:
        idle = int(count * FIDGET_SHARE * limb_gestures)
        for piece in pieces[:idle]:
            fidget(piece, rng)
        estrange(pieces[idle:], job.vectors, rng)
    else:
        as_worn(pieces, job, rng)
        roughen(pieces, rng)
    for index in np.flatnonzero(approached):
        approach(pieces[index], calm, rng)
    integers = to_int16(samples)
    ticks = Ticks(integers, lengths, tick_shift, job.signal.motion_channels)

    first, last = ticks.starts + leads, ticks.starts + lengths - 1
    if isinstance(spans, Gestures):
        first, last = _trim_calm(ticks, spans.motion, in_stream)
    bounds = np.concatenate([[0], np.cumsum(last - first + 1)])
    counted = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], np.diff(bounds))
    folds, trial_folds = (_folds(job, sources, places, most) for most in (FOLDS, TRIAL_FOLDS))
    return Examples(ticks, counted, bounds, job.classes[sources], folds, trial_folds)


def _pick_recordings(job: Job, size: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """The recording of each example of up to `size` samples."""
    pieces = np.maximum(2 * job.lengths / size - 1, 1)
    shares = pieces / np.bincount(job.classes, pieces)[job.classes]
    values = np.average(np.minimum(job.lengths, size), weights=shares) * len(job.signal.channels)
    count = int(max(min(most, MOST_COPIES * pieces.sum(), MOST_VALUES / values), 10 * len(job.labels)))
    by_class = np.argsort(job.classes, kind="stable")
    evenly = (np.arange(count) + 0.5) / count * len(job.labels)
    return rng.permutation(by_class[np.searchsorted(np.cumsum(shares[by_class]), evenly)])


def _folds(job: Job, sources: np.ndarray, places: np.ndarray, most: int) -> np.ndarray:
    """A class that one fold would hold alone is split by time instead."""
    folds = folds_of(job.classes, job.people, most)
    lone = lone_classes(job.classes, folds)[job.classes[sources]]
    return np.where(lone, (places * (folds.max() + 1)).astype(np.int64), folds[sources])


def _trim_calm(ticks: Ticks, moving: int, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last tick of each example; for the chosen ones, as the decide step would find them in a stream."""
    numbers = np.arange(len(ticks))
    first = np.minimum.reduceat(np.where(ticks.motion >= moving, numbers, len(ticks)), ticks.starts)
    last = np.maximum.reduceat(np.where(ticks.motion >= moving, numbers, -1), ticks.starts)
    trimmed = chosen & (last - first >= ticks.lengths // 4)
    return np.where(trimmed, first, ticks.starts), np.where(trimmed, last, ticks.starts + ticks.lengths - 1)
