"""The ways in which a device may be worn: how tightly, and on which wrist."""

from dataclasses import replace

import numpy as np

from tinymgm.training.augment import WEARER, Variety, vary
from tinymgm.training.job import MIRRORS, Job

LOOSE_DEGREES = 35


def as_worn(pieces: list[np.ndarray], job: Job, rng: np.random.Generator, wearer: Variety = WEARER) -> None:
    """Change each piece, in place, into what another wearer might give, given the job's `worn` and `mirror`.

    A model that is worn any way round sees only what turning leaves the same, so its pieces need no more turning.
    """
    vary(pieces, job.vectors, replace(wearer, degrees=LOOSE_DEGREES) if job.worn == "loose" else wearer, rng)
    if job.mirror:
        signs = mirror_signs(job.mirror, len(job.signal.channels))
        for index in np.flatnonzero(rng.random(len(pieces)) < 0.5):
            pieces[index] *= signs


def mirror_signs(axis: str, channels: int) -> np.ndarray:
    """What each channel is multiplied by on the other wrist.

    Acceleration changes sign along the axis. A mirror reverses turns, so a gyroscope changes sign about the other two.
    """
    acceleration = np.where(np.array(MIRRORS) == axis, -1, 1)
    return np.concatenate([acceleration, np.tile(-acceleration, channels // 3 - 1), np.ones(channels % 3)], dtype="f4")
