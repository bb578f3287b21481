"""Strangers: pieces of motion that belong to no class, from which a model learns to answer "unknown"."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tinymgm.training.augment import STRANGER, WEARER, estrange, fidget
from tinymgm.training.everyday import Everyday
from tinymgm.training.everyday.clips import Clips
from tinymgm.training.job import Job
from tinymgm.training.pieces import FOLDS, TRIAL_FOLDS, Pieces, cut, shuffled, with_approaches, worn_pieces
from tinymgm.training.spans import Timing

# How many strangers of each kind there are for each piece that belongs to a class. Where there are two numbers, the
# first is for `Strangers.usual` and the second for `Strangers.pool`.
MADE_UP_SHARE = 0.15
EVERYDAY_SHARES, IGNORED_SHARES = (0.1, 1), (0.2, 0.4)
FIDGET_SHARE = 0.4  # For a model that decides on bursts, this share of the made-up strangers is aimless fidgeting.
# This share of everyday motion is turned at random. The rest is turned to the classes' own postures, which makes it
# harder to tell from them.
ANY_MOUNTING_SHARE = 0.3
# Walking is drawn this many times as often as other everyday motion. It is the commonest rhythmic motion of a day,
# and the one most like an exercise.
WALKING_COPIES = 16
MEASURED = 500  # This many pieces show well enough how the classes are held and how much they move.
STILL_MG = 30  # A piece is still if the standard deviation of its axes is under this many milli-g on average.


class Strangers(NamedTuple):
    """A job's strangers, in two sets. Their class number is the background's, which is one after the last class's."""

    usual: Pieces
    # More everyday or ignored motion, from which training picks the pieces most easily taken for a class.
    pool: Pieces | None


def strangers_for(job: Job, timing: Timing, known: Pieces, rng: np.random.Generator) -> Strangers:
    usual = [_made_up(job, timing, round(MADE_UP_SHARE * len(known)), rng)]
    pool: list[Pieces] = []
    if timing.window and Everyday.serves(job.signal):
        everyday, least = _everyday_for(job, known), STILL_MG * _has_still_class(known)
        for parts, share in zip((usual, pool), EVERYDAY_SHARES, strict=True):
            parts.append(_everyday_pieces(everyday, known.first(round(share * len(known))), least, rng))
    if job.ignored:
        classes = np.zeros(len(job.ignored), np.int64)
        alone = replace(job, recordings=job.ignored, classes=classes, people=job.ignored_people, labels=("ignored",))
        for parts, share in zip((usual, pool), IGNORED_SHARES, strict=True):
            parts.append(worn_pieces(alone, timing, round(share * len(known)), WEARER, rng))

    def joined(parts: list[Pieces]) -> Pieces:
        pieces = shuffled(parts, rng)
        return replace(pieces, classes=np.full(len(pieces), len(job.labels)))

    return Strangers(joined(usual), joined(pool) if pool else None)


def _made_up(job: Job, timing: Timing, count: int, rng: np.random.Generator) -> Pieces:
    """Noise, fidgeting, and the classes' own recordings changed out of recognition."""
    pieces = cut(job, timing, count, STRANGER.speed, rng)
    idle = int(len(pieces) * FIDGET_SHARE) if timing.window is None and job.signal.spatial else 0
    for piece in pieces.samples[:idle]:
        fidget(piece, rng)
    estrange(pieces.samples[idle:], job.vectors, rng)
    return with_approaches(pieces, job, timing, rng)


def _everyday_for(job: Job, known: Pieces) -> Everyday:
    """Everyday motion for a model of activities, with extra walking.

    An activity has no posture (direction of gravity) to start from, so the motion is turned to the mean postures of the
    `known` pieces, which are those of the classes.
    """
    everyday = Everyday(job.signal, known.samples)
    everyday.postures = np.array([piece[:, :3].mean(axis=0) for piece in known.samples[:MEASURED]])
    copies = np.where(everyday.clips.kinds == "walking", WALKING_COPIES, 1)
    everyday.clips = Clips(*(column.repeat(copies, axis=0) for column in everyday.clips))
    return everyday


def _swing(samples: np.ndarray) -> np.ndarray:
    return samples[..., :3].std(axis=-2).mean(axis=-1)


def _has_still_class(known: Pieces) -> bool:
    """Whether some class hardly moves. If so, a still wrist belongs to that class, and must not be a stranger."""
    swings, classes = np.array([_swing(piece) for piece in known.samples[:MEASURED]]), known.classes[:MEASURED]
    return any(np.median(swings[classes == index]) < STILL_MG for index in np.unique(classes))


def _everyday_pieces(everyday: Everyday, like: Pieces, least_swing: float, rng: np.random.Generator) -> Pieces:
    """Pieces of everyday motion, without those that move less than `least_swing` milli-g.

    Each has the length and the history of a piece of `like`, so that a model cannot tell them apart by those.
    """
    lengths = [len(piece) for piece in like.samples]
    drawn = everyday.draw(len(like), max(lengths), rng, ANY_MOUNTING_SHARE)
    people = np.unique(drawn.people, return_inverse=True)[1]
    samples = [piece[:length] for piece, length in zip(drawn.samples, lengths, strict=True)]
    pieces = replace(like, samples=samples, folds=people % FOLDS, trial_folds=people % TRIAL_FOLDS)
    return pieces.take(np.flatnonzero(_swing(drawn.samples) >= least_swing)) if least_swing else pieces
