"""Which recordings are held out together. No recording is ever cut between training and testing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tinymgm.signals.names import people_named
from tinymgm.signals.recording import Recording
from tinymgm.training.folds import best_folds, lone_classes, share_out
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.decider import UNKNOWN

NOBODY = "(unnamed)"
ALWAYS_TRAINED = -1  # This stands in place of a fold's number, for recordings that are never held out.


@dataclass(frozen=True)
class Split:
    """How the recordings are divided into folds. The arrays have an entry for each recording."""

    by: Literal["person", "recording", "repetition", "folder"]
    folds: np.ndarray
    # Whether the recording can be tested: it is held out, and its label still has others to train on.
    testable: np.ndarray


def people_of(recordings: Sequence[Recording]) -> np.ndarray:
    """The person of each recording. Those that name no one count as one person, who is held out like any other."""
    return np.array([name or NOBODY for name in people_named([each.subject for each in recordings])], object)


def originals_of(samples: Sequence[np.ndarray]) -> np.ndarray:
    """For each recording, the number of the first one with the very same samples."""
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(hashlib.sha256(each.tobytes()).digest(), n) for n, each in enumerate(samples)])


def takes_of(recordings: Sequence[Recording], origins: np.ndarray) -> np.ndarray:
    """A name for each recording's take, shared by its repetitions and by the parts that gaps have cut it into."""
    pairs = zip(recordings, origins, strict=True)
    return np.array([f"{origin}" if each.take is None else f"{each.source}:{each.take}" for each, origin in pairs])


def split_of(
    recordings: Sequence[Recording],
    classes: np.ndarray,
    takes: np.ndarray,
    originals: np.ndarray,
    most_folds: int,
    gestures: bool = False,
) -> Split:
    """Share the recordings out into folds.

    If the user has train/ and test/ folders, those are the split. Otherwise it is by person, if at least half the
    classes can then be tested, and else by recording. In a split by recording, identical recordings share a fold, and
    so do the takes of one file unless that would leave more classes untested. A take's repetitions may go to different
    folds only if `gestures` is true. Recordings whose class is UNKNOWN are motion to ignore.
    """
    learned, labels = classes != UNKNOWN, np.array([str(each.label) for each in recordings])
    if (held_out := np.array([each.held_out for each in recordings])).any():
        if not (testable := held_out & np.isin(classes, classes[~held_out & learned])).any():
            raise InputError("no class of the test folder is in the training folder; spell the labels alike in both")
        return Split("folder", np.where(held_out, 0, ALWAYS_TRAINED), testable | (held_out & ~learned))

    people, files = people_of(recordings), np.array([each.source for each in recordings])
    groupings = [people, files[originals], takes[originals], *[originals] * gestures]
    way, learned_folds = best_folds(classes[learned], [groups[learned] for groups in groupings], most_folds)
    shared = ~lone_classes(classes[learned], learned_folds)
    if shared.sum() < min(2, len(shared)):
        raise InputError(
            "too few recordings to test on: one that trained the model would flatter it, and so would a part of one; "
            "make two or more different recordings of each class, or better five, from several people"
        )
    folds, testable = np.full(len(classes), ALWAYS_TRAINED), learned & shared[classes]
    folds[learned] = learned_folds
    fold_of_person = dict(zip(people[learned], learned_folds, strict=True))
    for label in np.unique(labels[~learned]):
        rows = np.flatnonzero((labels == label) & ~learned)
        if way == 0:
            found = np.array([fold_of_person.get(person, ALWAYS_TRAINED) for person in people[rows]])
        else:
            found = share_out(np.zeros(len(rows), int), takes[originals][rows], learned_folds.max() + 1)
        # An ignored label that lies in one fold only is never held out, so that every fold's model learns to ignore
        # it, as the user's own model will.
        if len(set(found)) > 1:
            folds[rows], testable[rows] = found, found != ALWAYS_TRAINED
    return Split(("person", "recording", "recording", "repetition")[way], folds, testable)
