"""Deciding what kind of model some recordings are for, but only where that is plain.

A question costs the user one key press, and a wrong guess costs a model that fails without a word.
"""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np

from tinymgm.signals.bursts import (
    ALIKE,
    LONGEST_GESTURE_SECONDS,
    Repetition,
    capture_length,
    find_bursts,
    likeness,
    moving_span,
)
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Task

TASKS: dict[Task, str] = {
    "gestures": "brief motions that should each give one event, such as a punch",
    "activities": "what someone keeps doing, such as walking or sitting",
    "machine": "the vibration of a machine, in one state or several",
    "clips": "whole recordings that each get one label, or channels that are no acceleration",
}
_JUDGED_TAKES, _JUDGED_SECONDS = 12, 120  # More of a class than this would only cost time.
# A gesture whose shape varies still lasts about as long each time, and fills little of its take. Eating does not.
_UNEVENNESS, _MOST_TIME_GESTURING = 0.35, 0.6
_IDENTICAL = 0.95  # Sips and bites are often alike, but seldom as alike as this.
# A machine that runs for a moment swings to and fro at least _HUM_CYCLES times, and a rhythm at least _RHYTHM_CYCLES.
_HUM_CYCLES, _RHYTHM_CYCLES, _AT_ONCE_SECONDS = 2.5, 5, 1.5
_SHORTEST_ACTIVITY_SECONDS = 4
_FASTEST_SWEEP_HZ, _FASTEST_LIMB_HZ = 2.5, 8
_MOUNTED_MG = 500  # A sensor on a machine turns by less than this, which is 30 degrees, and swings slowly by less.


class Motion(Enum):
    """What the takes of one class hold, in words for the user."""

    STILL = "stillness, or a faint vibration"
    REPEATED = "a motion that is repeated, with pauses around it"
    SHORT = "short motions that may each be a gesture"
    JOINED = "captures of one length, with nothing between them"
    CLIPPED = "a few seconds of motion, with no pause around it"
    SIMILAR = "similar bursts, which may be gestures or everyday motion"
    IRREGULAR = "motion that comes and goes"
    CONTINUOUS = "motion that does not pause"
    RAW = "channels that are no acceleration"


# How long a take of each kind must be to pass for an activity. The more it is like gestures, the longer.
_ACTIVITY_SECONDS = {Motion.CONTINUOUS: 4, Motion.STILL: 4, Motion.IRREGULAR: 15, Motion.SHORT: 60, Motion.SIMILAR: 60}


class Seen(NamedTuple):
    motion: Motion
    take_s: float  # how long a typical take lasts
    several: bool = True  # whether a typical take holds several bursts
    cycles: float = 0  # how often a burst swings to and fro; 0 if it is over at once, as a knock is
    fast: bool = False
    sweeping: bool = False  # whether it is so strong and slow that the sensor must travel far


class UnclearTaskError(InputError):
    """The recordings do not make the task plain, so the user must choose."""

    def __init__(self, reason: str, seen: Mapping[str, Motion]) -> None:
        super().__init__(reason, seen)
        self.reason, self.seen = reason, {label: motion.value for label, motion in seen.items()}

    def __str__(self) -> str:
        classes = "; ".join(f"{label}: {text}" for label, text in self.seen.items())
        return (
            f"{self.reason} ({classes}); give --task gestures, activities, machine or clips, and --ignore any label "
            "that is none of those (in Python, task= and ignore=)"
        )


def plain_task(classes: Mapping[str, list[Recording]]) -> Task | None:
    """The task that these takes, by label, make plain. None if only the user can know."""
    seen, takes = list(map(seen_in, classes.values())), [take for each in classes.values() for take in _judged(each)]
    moving = [each for each in seen if each.motion is not Motion.STILL]
    kinds, still = [each.motion for each in moving], len(seen) - len(moving)
    if not takes:
        return None
    if Motion.RAW in kinds:
        if max(each.take_s for each in seen) > LONGEST_GESTURE_SECONDS:
            return "machine" if len(seen) == 1 else None
        return "clips" if len(seen) > 1 and np.mean(list(map(_has_a_calm_end, takes))) > 0.5 else None
    if all(each.cycles >= _HUM_CYCLES for each in moving) and not _turns(takes):
        fast = [each.fast for each in moving]
        if all(fast) and set(kinds) <= {Motion.CONTINUOUS, Motion.CLIPPED}:
            return "machine"
        if any(fast) or not any(each.sweeping and each.motion is Motion.CONTINUOUS for each in moving):
            return None  # A slow machine, one that cycles, or a fast one as a slow sensor sees it, looks like a limb.
    if set(kinds) <= {Motion.REPEATED, Motion.SHORT} and Motion.REPEATED in kinds:
        return "gestures" if still < max(2, len(kinds)) else None  # Several kinds of stillness may be postures.
    bodily = not moving or not all(each.fast for each in moving)
    ongoing = all(each.take_s > _ACTIVITY_SECONDS.get(each.motion, np.inf) for each in seen)
    steady = Motion.CONTINUOUS in kinds or still > 1  # Uneven gestures beside one rest are no activities.
    return "activities" if len(seen) > 1 and bodily and ongoing and steady else None


def motions_in(classes: Mapping[str, list[Recording]]) -> dict[str, Motion]:
    return {label: seen_in(takes).motion for label, takes in classes.items()}


def seen_in(takes: list[Recording]) -> Seen:
    """What the takes of one class hold."""
    takes = _judged(takes)
    take_s = float(np.median([len(take) / take.rate_hz for take in takes]))
    if any(take.unit != "mg" for take in takes):
        return Seen(Motion.RAW, take_s)
    if np.mean([isinstance(take, Repetition) for take in takes]) >= 0.5:
        return Seen(Motion.REPEATED, take_s)
    if all(capture_length(take.samples, take.rate_hz) for take in takes):
        return Seen(Motion.JOINED, take_s)
    found = [find_bursts(take.samples[: int(_JUDGED_SECONDS * take.rate_hz) + 1], take.rate_hz) for take in takes]
    pairs = [(take, bursts) for take, bursts in zip(takes, found, strict=True) if len(bursts)]
    pieces = [(take.samples[span], take.rate_hz) for take, bursts in pairs for span in bursts.with_margins()]
    like = likeness(pieces)
    if np.mean([bursts.are_still for bursts in found]) > 0.5 and not (like > ALIKE and 2 * len(pairs) > len(takes)):
        return Seen(Motion.STILL, take_s)
    seconds = np.concatenate([bursts.seconds for _, bursts in pairs] or [np.zeros(1)])
    burst_s, even = np.median(seconds), len(seconds) > 3 and seconds.std() <= _UNEVENNESS * seconds.mean()
    sparse = np.mean([bursts.share for bursts in found]) <= _MOST_TIME_GESTURING
    pace_hz = np.median([_pace_hz(*piece) for piece in pieces[:_JUDGED_TAKES]] or [0])
    cycles = float(burst_s * pace_hz * (burst_s >= _AT_ONCE_SECONDS))
    rhythmic, clip = cycles >= _RHYTHM_CYCLES, take_s <= LONGEST_GESTURE_SECONDS
    # Drinking, and exercises with a rest after each set, come in long bursts or have restless pauses.
    doubtful = not clip and (burst_s > _SHORTEST_ACTIVITY_SECONDS or all(bursts.restless for bursts in found))
    if 2 * sum(bursts.are_brief for _, bursts in pairs) < len(pairs):
        if not clip or (rhythmic and take_s > _SHORTEST_ACTIVITY_SECONDS):
            motion = Motion.CONTINUOUS
        else:
            motion = Motion.SHORT if like > ALIKE and not rhythmic else Motion.CLIPPED
    elif like > ALIKE:
        motion = Motion.SIMILAR if doubtful and like <= _IDENTICAL else Motion.REPEATED
    else:
        motion = Motion.SHORT if clip or (even and sparse and not doubtful) else Motion.IRREGULAR
    several, peak_mg = np.median(list(map(len, found))) >= 2, np.median([bursts.peak_mg for bursts in found])
    sweeping = peak_mg > _MOUNTED_MG and pace_hz < _FASTEST_SWEEP_HZ
    return Seen(motion, take_s, bool(several), cycles, bool(pace_hz > _FASTEST_LIMB_HZ), bool(sweeping))


def _judged(takes: list[Recording]) -> list[Recording]:
    return takes[:: -(-len(takes) // _JUDGED_TAKES)]


def _pace_hz(samples: np.ndarray, rate_hz: float) -> float:
    """The frequency below which half of the motion's power lies."""
    power = np.square(np.abs(np.fft.rfft(samples[:, :3], axis=0)[1:])).sum(axis=1).cumsum()
    return float((np.searchsorted(power, power.max(initial=0) / 2) + 1) * rate_hz / len(samples))


def _turns(takes: list[Recording]) -> bool:
    """Whether the sensor's posture, taken over two seconds, changes within the takes or between them."""
    parts = (np.array_split(take.samples[:, :3], np.clip(len(take) // (2 * take.rate_hz), 1, 99)) for take in takes)
    postures = [part.mean(axis=0) for each in parts for part in each if len(part)]
    return bool(np.linalg.norm(np.ptp(postures, axis=0)) > _MOUNTED_MG)


def _has_a_calm_end(take: Recording) -> bool:
    start, stop = moving_span(take.samples, take.rate_hz)
    return max(start, len(take) - stop) > len(take) / 20
