"""Data that is probably not what its label says: found by comparing shapes, so that no model need be trained first."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import scipy

from tinymgm.signals.bursts import MARGIN_SECONDS, moving_span, outline, shape_of
from tinymgm.signals.recording import Recording

DoubtKind = Literal["empty", "long", "hidden gesture", "wrong label", "odd"]
_COMPARED = 100  # Each repetition is compared with at most this many of each class.
# Distances are squared, as shares of a gesture's own variance. One person's repetitions mostly lie within _SAME of the
# nearest other one, and different gestures beyond _OTHER.
_SAME, _OTHER = 0.4, 0.6
_CLEARLY = 3  # One distance is clearly larger than another if it is this many times as large.
# The search of ignored motion: its steps, how many repetitions of each class it looks for, and at which lengths.
_STEP_SECONDS, _SOUGHT, _STRETCHES, _BLOCK_STEPS = 0.08, 10, (0.8, 0.9, 1, 1.12, 1.25), 20_000


class Doubt(NamedTuple):
    kind: DoubtKind
    source: str
    start_s: float  # from the first sample of the file
    end_s: float
    label: str | None
    like: str | None  # the class that it looks like
    text: str  # a sentence for the user, which names the file

    @classmethod
    def about(cls, piece: Recording, kind: DoubtKind, text: str, like: str | None = None) -> "Doubt":
        start_s, end_s = round(piece.start_s, 2), round(piece.start_s + len(piece) / piece.rate_hz, 2)
        place = piece.name if kind in ("empty", "wrong label") else f"{piece.name}, {start_s:.1f} to {end_s:.1f} s"
        return cls(kind, piece.source, start_s, end_s, piece.label, like, f"{place}: {text}.")


def odd_repetitions(gestures: list[Recording]) -> list[Doubt]:
    """The takes that look like another class, and the repetitions that are unlike the rest of theirs.

    Each of `gestures` is one labelled repetition. A reviewed one is compared with, but never doubted.
    """
    gestures = [each for each in gestures if each.unit == "mg"]
    if not gestures:
        return []
    shapes = np.array([shape_of(each.samples, each.rate_hz) for each in gestures])
    labels, classes = np.unique([str(each.label) for each in gestures], return_inverse=True)
    names = [f"{each.source or number}\n{each.take}\n{each.label}" for number, each in enumerate(gestures)]
    takes, rows = np.unique(names, return_inverse=True)[1], np.arange(len(gestures))
    # The distances to the nearest repetition of each class in another take, and to the nearest of its own in any take.
    nearest, siblings = np.zeros((len(gestures), len(labels))), np.zeros(len(gestures))
    for index in range(len(labels)):
        own = rows[classes == index]
        some = own[:: len(own) // _COMPARED + 1]
        apart = scipy.spatial.distance.cdist(shapes, shapes[some], "sqeuclidean") / (shapes**2).sum(axis=1)[:, None]
        nearest[:, index] = np.where(takes[:, None] == takes[some], np.inf, apart).min(axis=1)
        siblings[own] = np.where(own[:, None] == some, np.inf, apart[own]).min(axis=1)
    likest, at_home = nearest.argmin(axis=1), nearest[rows, classes]
    astray = (nearest.min(axis=1) < _SAME) & (np.maximum(_CLEARLY * nearest.min(axis=1), _OTHER) < at_home)
    usual = np.array([np.median(siblings[classes == index]) for index in range(len(labels))])
    odd = siblings > np.maximum(_CLEARLY * usual[classes], _OTHER)
    votes, sizes = Counter(takes[astray & np.isfinite(at_home)].tolist()), np.bincount(takes)
    doubts: dict[tuple[int, int], Doubt] = {}
    for row, each in enumerate(gestures):
        if 2 * votes[takes[row]] > sizes[takes[row]] and astray[row] and not each.reviewed:
            like = str(labels[likest[row]])
            text = f"is labelled {each.label}, but looks like {like}; check its label"
            doubts.setdefault((takes[row], -1), Doubt.about(each, "wrong label", text, like))
        elif odd[row] and not each.reviewed:
            doubts[takes[row], row] = Doubt.about(each, "odd", f"is unlike the other repetitions of {each.label}")
    return list(doubts.values())


def without_gestures(recordings: list[Recording], ignored: Collection[str]) -> tuple[list[Recording], list[Doubt]]:
    """The recordings, with a pause in place of each real gesture within an ignored one; and where those were.

    Such a gesture would teach a model to miss the real ones. A reviewed clip stays as it is: its user has seen it.
    """
    if all(each.label not in ignored or each.reviewed for each in recordings):
        return recordings, []
    sought = []
    for label in sorted({str(each.label) for each in recordings} - set(ignored)):
        own = [each for each in recordings if each.label == label]
        some = own[:: -(-len(own) // _SOUGHT)]
        moving = [(each.samples[slice(*moving_span(each.samples, each.rate_hz))], each.rate_hz) for each in some]
        steps = np.median([len(samples) / rate_hz for samples, rate_hz in moving]) / _STEP_SECONDS
        for count in sorted({max(round(steps * stretch), 4) for stretch in _STRETCHES}):
            sought.append((label, np.array([outline(samples, count) for samples, _ in moving], np.float32)))
    kept, doubts = [], []
    for each in recordings:
        found = _matches(each, sought) if each.label in ignored and not each.reviewed else []
        samples, margin = each.samples.copy() if found else each.samples, round(MARGIN_SECONDS / 2 * each.rate_hz)
        for start, stop, label in found:
            piece = replace(each, samples=samples[start:stop], start_s=each.start_s + start / each.rate_hz)
            text = f"looks like a real {label}, so it is left out of {each.label}"
            doubts.append(Doubt.about(piece, "hidden gesture", text, label))
            start, stop = max(start - margin, 0), min(stop + margin, len(each))
            samples[start:stop] = np.linspace(samples[start], samples[stop - 1], stop - start)
        kept.append(replace(each, samples=samples) if found else each)
    return kept, doubts


def _matches(recording: Recording, sought: list[tuple[str, np.ndarray]]) -> list[tuple[int, int, str]]:
    """The start, stop and label of each stretch that has the outline of a repetition, and the same posture."""
    count = int(len(recording) / recording.rate_hz / _STEP_SECONDS)
    steps, close = outline(recording.samples, max(count, 1)).astype(np.float32), []
    for label, outlines in sought:
        length, flat = outlines.shape[1], outlines.reshape(len(outlines), -1)
        sizes = length * (outlines[..., :3].var(axis=1).sum(axis=1) + np.square(outlines[..., 3:]).mean(1).sum(1)) + 1
        for first in range(0, count - length + 1, _BLOCK_STEPS):
            block = steps[first : first + _BLOCK_STEPS + length - 1]
            windows = np.lib.stride_tricks.sliding_window_view(block.ravel(), flat.shape[1])[:: steps.shape[1]].copy()
            squares = np.einsum("wv,wv->w", windows, windows)[:, None] - 2 * windows @ flat.T + (flat**2).sum(axis=1)
            apart = (squares / sizes).min(axis=1)
            close += [(apart[at], first + at, first + at + length, label) for at in np.flatnonzero(apart < _OTHER)]
    taken, found = np.zeros(count, bool), []
    for distance, start, stop, label in sorted(close):
        if not taken[start:stop].any():
            taken[start:stop] = True
            found.append((start, stop, label, distance))
    # Matches that follow each other at once are a rhythm, such as stirring, which is just what the user would ignore.
    gap, scale = round(MARGIN_SECONDS / _STEP_SECONDS), len(recording) / max(count, 1)
    return [
        (round(start * scale), round(stop * scale), label)
        for start, stop, label, distance in sorted(found)
        if distance < _SAME and not (taken[max(start - gap, 0) : start].any() or taken[stop : stop + gap].any())
    ]
