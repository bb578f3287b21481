"""Which recordings are held out together. No recording is ever cut between training and testing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tinymgm.signals.recording import Recording
from tinymgm.training.folds import lone_classes, share_out
from tinymgm_codegen.errors import InputError

NOBODY = "(unnamed)"


@dataclass(frozen=True)
class Split:
    """The arrays have an entry for each recording."""

    by: Literal["person", "recording"]
    folds: np.ndarray
    testable: np.ndarray  # False where holding its fold out leaves nothing of its class to train on


def people_of(recordings: Sequence[Recording]) -> np.ndarray:
    """Recordings that name no one count as one person, who is held out like any other."""
    return np.array([each.subject or NOBODY for each in recordings], object)


def originals_of(samples: Sequence[np.ndarray]) -> np.ndarray:
    """For each recording, the number of the first one with the very same samples."""
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(hashlib.sha256(each.tobytes()).digest(), n) for n, each in enumerate(samples)])


def split_of(
    classes: np.ndarray, people: np.ndarray, files: np.ndarray, originals: np.ndarray, most_folds: int
) -> Split:
    """By person if most classes have two people, and else by recording.

    Copies stay together. So do the recordings of one file, which may be one take cut at its gaps,
    unless that would leave more classes untested.
    """
    folds = share_out(classes, people, most_folds)
    shared = ~lone_classes(classes, folds)
    if shared.sum() >= max(2, len(shared) / 2):
        return Split("person", folds, shared[classes])
    ways = (share_out(classes, groups, most_folds) for groups in (files[originals], originals))
    folds = min(ways, key=lambda folds: lone_classes(classes, folds).sum())
    shared = ~lone_classes(classes, folds)
    if shared.sum() >= 2:
        return Split("recording", folds, shared[classes])
    raise InputError(
        "too few recordings to test on: one that trained the model would flatter it, and so would a part of one; "
        "make two or more different recordings of each class, or better five, from several people"
    )
