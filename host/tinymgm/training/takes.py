"""Telling takes of gestures from takes of activities or stillness, and cutting the former into their repetitions."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS, FoundBursts, find_bursts
from tinymgm.signals.recording import Recording
from tinymgm.training.spans import CALM_END, STILL_SHARE, calmer_end

_JUDGED_TAKES = 12  # At most this many takes of each class are examined, as more would only cost time.
_JUDGED_SECONDS = 120
# A class is still only if its takes last this long. A shorter one without motion may be part of a longer movement.
_SHORTEST_STILLNESS_SECONDS = 1.5
_LARGEST_FIDGET_MG = 150


class Repetition(Recording):
    """One gesture, cut from a take. It is never cut again."""


class Motion(Enum):
    """What the takes of one class hold."""

    STILL = auto()
    PAUSED = auto()  # a gesture with pauses around it, once in each take
    REPEATED = auto()  # a gesture with pauses around it, several times in each take
    UNEVEN = auto()  # bursts that differ too much to be sure of, which may be a gesture or an activity such as eating
    CLIPPED = auto()  # a few seconds without a pause, which may be a trimmed gesture or a piece of an activity
    CONTINUOUS = auto()


@dataclass(frozen=True)
class Takes:
    """The recordings to train on once takes have been cut, and the kind of motion that each class was found to hold."""

    recordings: list[Recording]  # the takes, with each that was cut replaced by its repetitions
    origins: np.ndarray  # for each of `recordings`, the number of the take that it came from
    motions: dict[Any, Motion]  # what each label's takes hold; empty if the takes were not examined
    # Whether the recordings are known to be gestures. If not, they may still be gestures that were already trimmed.
    gestures: bool = False

    def labels_with(self, *motions: Motion) -> list[Any]:
        return [label for label, motion in self.motions.items() if motion in motions]

    @classmethod
    def as_they_are(cls, recordings: list[Recording], motions: dict[Any, Motion] | None = None) -> "Takes":
        return cls(recordings, np.arange(len(recordings)), motions or {})


def bursts_of(take: Recording) -> FoundBursts:
    return find_bursts(take.samples, take.rate_hz)


def repetitions_of(take: Recording) -> list[Recording]:
    """Each gesture in a take, with a little of the pause around it. A take that is not in milli-g stays whole."""
    if take.unit != "mg" or isinstance(take, Repetition):
        return [take]
    return [
        replace(Repetition(**vars(take)), samples=take.samples[span], start_s=take.start_s + span.start / take.rate_hz)
        for span in bursts_of(take).with_margins()
    ]


def lessons_in(take: Recording, window: int | None) -> list[Recording]:
    """What a model is taught from a take: all of it if the model has a window, and otherwise each gesture in it."""
    return [take] if window else repetitions_of(take)


def cut_takes(recordings: list[Recording], labels: np.ndarray, ignored: np.ndarray, whole: bool) -> Takes:
    """Cut takes of gestures into repetitions, and leave activities and `ignored` takes as they are.

    Usually a single class of continuous motion makes all the classes activities, and nothing is cut. `whole` says that
    the user asked for gestures, so that the other classes are cut even then.
    """
    if any(take.unit != "mg" for take in recordings):
        return Takes.as_they_are(recordings)
    classes: dict[Any, list[Recording]] = {}
    for take, label, is_ignored in zip(recordings, labels.tolist(), ignored, strict=True):
        if not is_ignored:
            classes.setdefault(label, []).append(take)
    classes = {label: takes[:: -(-len(takes) // _JUDGED_TAKES)] for label, takes in classes.items()}
    motions = _motions_of(classes)
    if not (whole or _are_gestures(classes, motions)):
        return Takes.as_they_are(recordings, motions)

    cut = [_cut(take, motions.get(label)) for take, label in zip(recordings, labels.tolist(), strict=True)]
    pieces = [piece for each in cut for piece in each]
    changed = Motion.STILL in motions.values() or any(isinstance(piece, Repetition) for piece in pieces)
    gestures = changed and (not whole or _share_paused(motions) >= 0.5 or _are_gestures(classes, motions))
    return Takes(pieces, np.repeat(np.arange(len(cut)), list(map(len, cut))), motions, gestures)


def _is_long(take: Recording) -> bool:
    return len(take) > LONGEST_GESTURE_SECONDS * take.rate_hz


def _cut(take: Recording, motion: Motion | None) -> list[Recording]:
    """The take's repetitions, or the take itself if it is not to be cut.

    A short take of one gesture stays whole, since someone has already chosen where it starts and ends.
    """
    if motion is Motion.REPEATED or (motion in (Motion.PAUSED, Motion.CLIPPED) and _is_long(take)):
        return repetitions_of(take)
    return [take]


def _motions_of(classes: dict[Any, list[Recording]]) -> dict[Any, Motion]:
    found = {
        label: [find_bursts(take.samples[: int(_JUDGED_SECONDS * take.rate_hz) + 1], take.rate_hz) for take in takes]
        for label, takes in classes.items()
    }
    strongest = max(np.median([bursts.peak_mg for bursts in each]) for each in found.values())
    fidget_mg = min(STILL_SHARE * strongest, _LARGEST_FIDGET_MG)
    motions = {label: _motion_of(takes, found[label], fidget_mg) for label, takes in classes.items()}
    if _share_paused(motions) > 0.5:  # If most classes are gestures, an UNEVEN class is taken for one too.
        return {label: Motion.REPEATED if motion is Motion.UNEVEN else motion for label, motion in motions.items()}
    return motions


def _share_paused(motions: dict[Any, Motion]) -> float:
    """The share of the classes that are gestures with pauses around them, not counting the still classes."""
    kinds = [motion for motion in motions.values() if motion is not Motion.STILL]
    return (kinds.count(Motion.PAUSED) + kinds.count(Motion.REPEATED)) / max(len(kinds), 1)


def _motion_of(takes: list[Recording], found: list[FoundBursts], fidget_mg: float) -> Motion:
    if any(isinstance(take, Repetition) for take in takes):
        return Motion.PAUSED
    seconds = np.median([len(take) / take.rate_hz for take in takes])
    if seconds >= _SHORTEST_STILLNESS_SECONDS and np.mean([bursts.peak_mg <= fidget_mg for bursts in found]) > 0.5:
        return Motion.STILL
    moving = [bursts for bursts in found if len(bursts)]
    if moving and np.mean([bursts.are_repetitions for bursts in moving]) >= 0.5:
        return Motion.REPEATED if np.median(list(map(len, moving))) >= 2 else Motion.PAUSED
    if seconds <= LONGEST_GESTURE_SECONDS:
        return Motion.CLIPPED
    return Motion.UNEVEN if moving and np.mean([bursts.are_brief for bursts in moving]) >= 0.5 else Motion.CONTINUOUS


def _are_gestures(classes: dict[Any, list[Recording]], motions: dict[Any, Motion]) -> bool:
    kinds = [motion for motion in motions.values() if motion is not Motion.STILL]
    if not kinds or Motion.CONTINUOUS in kinds or Motion.UNEVEN in kinds:
        return False
    if len(motions) - len(kinds) >= max(2, len(kinds)):
        return False  # Several kinds of stillness are postures, such as sitting and lying, and the bursts are fidgets.
    ends = [
        np.median([calmer_end(take.samples[:, :3].astype(np.float32)) for take in classes[label]])
        for label, motion in motions.items()
        if motion is not Motion.STILL
    ]
    return Motion.CLIPPED not in kinds or bool(np.median(ends) < CALM_END)
