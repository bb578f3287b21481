"""The ways in which a device may be worn: how tightly, and on which wrist."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from tinymgm.training.augment import WEARER, Variety, vary
from tinymgm.training.job import MIRRORS, Job
from tinymgm_codegen.model.signal import Signal

# For each value of `worn` but "fixed": the standard deviation, in degrees, of a piece's random turn about each axis.
# With 28, the usual turn is about 45 degrees in all. With 360, every way round is about equally likely.
DEGREES = {"loose": 28, "any": 360}


def as_worn(pieces: list[np.ndarray], job: Job, rng: np.random.Generator, wearer: Variety = WEARER) -> None:
    """Change each piece, in place, into what another wearer might give, given the job's `worn` and `mirror`."""
    vary(pieces, job.vectors, replace(wearer, degrees=DEGREES.get(job.worn, wearer.degrees)), rng)
    if job.mirror:
        signs = mirror_signs(job.mirror, len(job.signal.channels))
        for index in np.flatnonzero(rng.random(len(pieces)) < 0.5):
            pieces[index] *= signs


def signal_as_worn(job: Job) -> Signal:
    """The job's signal, with the postures (directions of gravity) that the model knows, mirrored ones included.

    They serve to warn the user of a stream in any other posture. None are listed unless `worn` is "fixed".
    """
    postures = job.signal.postures if job.worn == "fixed" else ()
    if job.mirror:
        signs = mirror_signs(job.mirror, 3).astype(int).tolist()
        postures += tuple((x * signs[0], y * signs[1], z * signs[2]) for x, y, z in postures)
    return structs.replace(job.signal, postures=postures)


def mirror_signs(axis: str, channels: int) -> np.ndarray:
    """What each channel is multiplied by on the other wrist.

    Acceleration changes sign along `axis`. A mirror reverses turns, so a gyroscope changes sign on the other two axes.
    """
    acceleration = np.where(np.array(MIRRORS) == axis, -1, 1)
    return np.concatenate([acceleration, np.tile(-acceleration, channels // 3 - 1), np.ones(channels % 3)], dtype="f4")
