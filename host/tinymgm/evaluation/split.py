"""Which recordings are held out together. No take is ever cut between training and testing, except at its pauses."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from tinymgm.evaluation.yardstick import LATEST_SECONDS
from tinymgm.signals.names import people_named
from tinymgm.signals.recording import Mark, Recording
from tinymgm.training.folds import best_folds, lone_classes, share_out
from tinymgm.training.takes import piece_of
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.decider import UNKNOWN

NOBODY = "(unnamed)"
ALWAYS_TRAINED = -1  # This stands in place of a fold's number, for recordings that are never held out.
MOST_PARTS, SHORTEST_PART_SECONDS = 12, 20


class Part(Recording):
    """A stretch of a long recording, which is held out apart from the rest of it."""


@dataclass(frozen=True)
class Split:
    """How the recordings are divided into folds. The arrays have an entry for each recording."""

    by: Literal["person", "recording", "repetition", "part", "folder"]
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


def in_parts(recordings: list[Recording], ignored: Collection[str], events: bool) -> list[Recording]:
    """The recordings, with each stream that is the only one of its kind cut into parts, so that it can be tested too.

    That is a marked recording with a label that no other has or, for a model that gives `events`, the only recording of
    an ignored label.
    """

    def kinds(each: Recording) -> set[str | None]:
        if each.marks:
            return {mark.label for mark in each.marks}
        return {each.label} if events and (each.marks == () or each.label in ignored) else set()

    if any(each.held_out for each in recordings):
        return recordings
    files = Counter(kind for kind, _ in {(kind, each.source or each) for each in recordings for kind in kinds(each)})
    lone = [any(files[kind] == 1 for kind in kinds(each)) for each in recordings]
    pairs = zip(recordings, lone, strict=True)
    return [part for each, is_lone in pairs for part in (_parts(each, events) if is_lone else [each])]


def _parts(stream: Recording, events: bool) -> list[Recording]:
    """Cuts only between marks, and leaves each gesture the time to give its event."""
    marks, seconds = sorted(stream.marks or ()), len(stream) / stream.rate_hz
    if marks:
        over = np.maximum.accumulate([mark.end_s for mark in marks])[:-1] + LATEST_SECONDS * events
        starts = np.array([mark.start_s for mark in marks[1:]])
        cuts = ((over + starts) / 2)[over <= starts]
    else:
        cuts = np.arange(SHORTEST_PART_SECONDS, seconds - SHORTEST_PART_SECONDS / 2, SHORTEST_PART_SECONDS)
    step = len(cuts) // MOST_PARTS + 1
    parts: list[Recording] = []
    for start_s, end_s in pairwise([0.0, *cuts[step - 1 :: step].tolist(), np.inf]):
        first, stop = round(start_s * stream.rate_hz), round(min(end_s, seconds) * stream.rate_hz)
        offset = first / stream.rate_hz
        inside = [Mark(max(a - offset, 0), b - offset, label) for a, b, label in marks if start_s <= a < end_s]
        parts.append(replace(piece_of(stream, slice(first, stop), Part), marks=stream.marks and tuple(inside)))
    return parts if len(parts) > 1 else [stream]


def _groups(wholes: Sequence[Recording], originals: np.ndarray) -> tuple[np.ndarray, ...]:
    """Three ever finer ways to keep recordings together: by file, by take, and only with their copies or their stream.

    The recordings that gaps in time have cut from one take are still one take. A `Part` counts as a file of its own.
    """
    firsts: dict[Recording, int] = {}
    numbers = np.array([firsts.setdefault(each, number) for number, each in enumerate(wholes)])
    named = [
        (f"{number}",) * 2
        if isinstance(each, Part)
        else (f"{each.source}:", f"{number}" if each.take is None else f"{each.source}:{each.take}")
        for each, number in zip(wholes, numbers, strict=True)
    ]
    _, first_copies, copies = np.unique(originals, return_index=True, return_inverse=True)
    originals = first_copies[copies][np.where([each.marks is None for each in wholes], range(len(wholes)), numbers)]
    return *np.array(named)[originals].T, originals


def split_of(
    recordings: Sequence[Recording], classes: np.ndarray, originals: np.ndarray, most_folds: int, gestures: bool = False
) -> Split:
    """Share out the pieces of some recordings into folds. `recordings` has, for each piece, the one that it came from.

    If the user has train/ and test/ folders, those are the split. Otherwise it is by person, if at least half the
    classes can then be tested, and else by recording. In a split by recording, identical recordings share a fold, and
    so do the takes of one file unless that would leave more classes untested. A take's repetitions may go to different
    folds only if `gestures` is true. Pieces whose class is UNKNOWN are motion to ignore.
    """
    # Reviewed clips were picked for being hard, so they would skew a test. They always train.
    reviewed = np.array([each.reviewed for each in recordings])
    if reviewed.any() and (classes[~reviewed] != UNKNOWN).any():
        others = np.flatnonzero(~reviewed).tolist()
        split = split_of([recordings[i] for i in others], classes[others], originals[others], most_folds, gestures)
        folds, testable = np.full(len(classes), ALWAYS_TRAINED), np.full(len(classes), False)
        folds[others], testable[others] = split.folds, split.testable
        return Split(split.by, folds, testable)

    learned, labels = classes != UNKNOWN, np.array([str(each.label) for each in recordings])
    if (held_out := np.array([each.held_out for each in recordings])).any():
        if not (testable := held_out & np.isin(classes, classes[~held_out & learned])).any():
            raise InputError("no class of the test folder is in the training folder; spell the labels alike in both")
        return Split("folder", np.where(held_out, 0, ALWAYS_TRAINED), testable | (held_out & ~learned))

    people, (files, takes, finest) = people_of(recordings), _groups(recordings, originals)
    groupings = [people, files, takes, *[finest] * gestures]
    way, learned_folds = best_folds(classes[learned], [groups[learned] for groups in groupings], most_folds)
    shared = ~lone_classes(classes[learned], learned_folds)
    if shared.sum() < min(2, len(shared)):
        raise InputError(
            "too few recordings to test on: one that trained the model would flatter it, and so would a part of one; "
            "make two or more different recordings of each class, or better five, from several people"
        )
    folds, testable = np.full(len(classes), ALWAYS_TRAINED), learned & np.isin(classes, np.flatnonzero(shared))
    folds[learned] = learned_folds
    fold_of_person = dict(zip(people[learned], learned_folds, strict=True))
    for label in np.unique(labels[~learned]):
        rows = np.flatnonzero((labels == label) & ~learned)
        if way == 0:
            found = np.array([fold_of_person.get(person, ALWAYS_TRAINED) for person in people[rows]])
        else:
            found = share_out(np.zeros(len(rows), int), takes[rows], learned_folds.max() + 1)
        # An ignored label that lies in one fold only is never held out, so that every fold's model learns to ignore
        # it, as the user's own model will.
        if len(set(found)) > 1:
            folds[rows], testable[rows] = found, found != ALWAYS_TRAINED
    if way and any(isinstance(each, Part) and each.marks for each in recordings):
        return Split("part", folds, testable)
    return Split(("person", "recording", "recording", "repetition")[way], folds, testable)
