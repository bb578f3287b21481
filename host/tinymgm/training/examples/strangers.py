"""Making strangers from the user's recordings: motion with the same sensor, postures and vigour, but of no class."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from tinymgm.signals.bursts import moving_span
from tinymgm.training.everyday.turning import any_directions
from tinymgm.training.examples.variation import spread_of, turning, vary
from tinymgm.training.job import Job
from tinymgm.training.recipes import Variety

OUTLANDISH = Variety(tilt=60, speed=0.7, swing=0.7)
NOISE_SIZES = (0.08, 7)  # the least and the most white noise, as multiples of the data's standard deviation
FAR_RADIANS = 1.3  # A gesture that is turned by more than this is another gesture.
WHOLLY_TURNED_SHARE = 0.35
DETOUR_RADIANS = (0.9, 2.0)
GIVEN_UP_AFTER = (0.4, 0.65)  # the least and the most of a gesture's length that is made before it is given up
WAY_BACK_SECONDS = (0.2, 0.7)
LEAST_LEFT = 0.15  # the least share of its motion that a gesture must lose
HELD = 0.25  # A pose is held if it wavers by under this share of how far it lies from the posture before it.


def estrange(pieces: list[np.ndarray], job: Job, rng: np.random.Generator) -> None:
    """Change the pieces in place: a third become white noise, and the rest are distorted heavily or flipped over."""
    spread = spread_of(pieces)
    for piece in pieces[::3]:
        noise = rng.normal(0, spread * np.exp(rng.uniform(*np.log(NOISE_SIZES))), piece.shape)
        piece[:] = noise + piece.mean(axis=0) * (rng.random() < 0.7)
    # Motion that is upside down is only strange if the device is always worn the same way.
    flipped = pieces[1::3] if job.worn == "fixed" and not job.mirror else []
    for piece in flipped if job.vectors else pieces:
        signs = rng.choice([-1, 1], piece.shape[1])
        signs[np.abs(piece[:, :3].mean(axis=0)).argmax()] = -1
        piece[:] = piece[:: rng.choice([-1, 1])] * signs
    if distorted := pieces[2::3] + pieces[1::3][len(flipped) :]:
        vary(distorted, job, OUTLANDISH, rng)


def redirect(gestures: Sequence[np.ndarray], job: Job, rng: np.random.Generator) -> None:
    """Turn each gesture far round, in place: as a whole, or only its motion, which may then also run backwards."""
    turns = Rotation.random(2 * len(gestures) + 20, rng)
    for gesture, turn in zip(gestures, turning(turns[turns.magnitude() > FAR_RADIANS], job), strict=False):
        # With a loose strap, a gesture that is turned as a whole is still the same gesture.
        if job.worn == "fixed" and rng.random() < WHOLLY_TURNED_SHARE:
            gesture[:] = gesture @ turn
        else:
            motion = (gesture - gesture[0]) @ turn * rng.uniform(0.4, 1.2)
            gesture[:] = gesture[0] + motion[:: 1 if rng.random() < 0.5 else -1]


def detour(gestures: Sequence[np.ndarray], job: Job, rate_hz: float, rng: np.random.Generator) -> None:
    """Change each gesture, in place, so that it starts and ends as before but the limb turns aside in between."""
    turns = any_directions(len(gestures), rng) * rng.uniform(*DETOUR_RADIANS, (len(gestures), 1))
    for gesture, turn in zip(gestures, turns, strict=True):
        moving = gesture[slice(*moving_span(gesture, rate_hz))]
        aside = Rotation.from_rotvec(np.minimum(1.3 * np.sin(np.linspace(0, np.pi, len(moving))), 1)[:, None] * turn)
        for first in range(0, 3 * job.vectors, 3):
            moving[:, first : first + 3] = aside.apply(moving[:, first : first + 3])


def given_up(take: np.ndarray, span: np.ndarray, rate_hz: float, rng: np.random.Generator) -> np.ndarray | None:
    """The take, broken off halfway through `span`, where it moves. Half of a repeated stroke is a single stroke.

    It is None if that would finish the gesture: if it is a held pose, or if it has all but died away, as a tap does.
    """
    start, stop = span
    earliest, latest = (start + int(share * (stop - start)) + 1 for share in GIVEN_UP_AFTER)
    halfway = take[earliest - 1 : latest, :3].astype(np.float32) - take[0, :3]
    if np.ptp(halfway, axis=0).max() < HELD * np.abs(halfway.mean(axis=0)).max():
        return None
    end = rng.integers(earliest, latest + 1)
    changes = np.square(np.diff(take[start:stop, :3].astype(np.float32), axis=0)).sum(axis=1)
    if changes[end - start :].sum() <= LEAST_LEFT * changes.sum():
        return None
    way_back = np.linspace(take[end - 1], take[0], round(rng.uniform(*WAY_BACK_SECONDS) * rate_hz) + 2)
    return np.concatenate([take[: end - 1], way_back], dtype=np.float32)
