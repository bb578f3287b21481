"""The one yardstick: what a model's running stream said, set against the marks of what really happened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tinymgm.estimator.prediction import runs_in
from tinymgm.reference import Decisions, Stream
from tinymgm.signals.recording import Mark, Recording
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import UNKNOWN, Spotting

LATEST_SECONDS = 1.5  # An event that comes later than this after a gesture's end has not caught it.


class Attempt(NamedTuple):
    """One mark, and what the model made of it."""

    recording: Recording
    mark: Mark
    caught: bool
    delay_s: float | None  # from a caught gesture's end to its event
    others: tuple[str, ...]  # the labels of the false events that came during it
    paused: bool | None = None  # in a made-up scene, whether the wearer held still before and after


class Announcement(NamedTuple):
    """An event of a gesture model, or a run of windows with one label. Its times are counted as a mark's are."""

    recording: Recording
    start_s: float
    end_s: float
    label: str | None  # None for a machine's anomaly
    right: bool
    during: str | None  # the label of what was really happening, if it has one


@dataclass(frozen=True)
class Scorecard:
    attempts: list[Attempt] = field(default_factory=list)
    announcements: list[Announcement] = field(default_factory=list)
    watched: list[Recording] = field(default_factory=list)  # the recordings over which the announcements came

    @classmethod
    def join(cls, cards: Iterable["Scorecard"]) -> "Scorecard":
        whole = cls()
        for card in cards:
            whole.attempts.extend(card.attempts)
            whole.announcements.extend(card.announcements)
            whole.watched.extend(card.watched)
        return whole

    def of_label(self, label: str) -> "Scorecard":
        attempts = [each for each in self.attempts if each.mark.label == label]
        return Scorecard(attempts, [each for each in self.announcements if each.label == label], self.watched)

    def of_person(self, subjects: set[str | None]) -> "Scorecard":
        attempts = [each for each in self.attempts if each.recording.subject in subjects]
        announcements = [each for each in self.announcements if each.recording.subject in subjects]
        return Scorecard(attempts, announcements, [each for each in self.watched if each.subject in subjects])

    @property
    def hours(self) -> float:
        return sum(len(each) / each.rate_hz for each in self.watched) / 3600

    @property
    def false_events(self) -> list[Announcement]:
        return [each for each in self.announcements if not each.right]


class Player:
    """Runs a model over one recording after another, each from a reset, at several sensitivities."""

    def __init__(self, model: Model, sensitivities: Sequence[int]) -> None:
        self._levels = sensitivities
        # Spotting finds the same peaks at every sensitivity, so one pass at the highest serves them all.
        spots = isinstance(model.decider.way, Spotting)
        self._streams = {level: Stream(model, level) for level in ([max(sensitivities)] if spots else sensitivities)}

    def __call__(self, samples: np.ndarray) -> dict[int, Decisions]:
        played = {}
        for level, stream in self._streams.items():
            stream.reset()
            played[level] = decisions = stream.push_block(to_int16(samples))
        for level in set(self._levels) - set(played):
            played[level] = Decisions(*(column[decisions.confidence >= 100 - level] for column in decisions))
        return played


def score_stream(model: Model, decisions: Decisions, recording: Recording, marks: Sequence[Mark]) -> Scorecard:
    """Score the decisions that a model made on a recording, from a reset. Whatever is not marked is nothing."""
    rate_hz, marks = rate_after(recording.rate_hz, model.signal.rate_hz), sorted(marks)
    spans = np.rint(np.reshape([mark[:2] for mark in marks], (-1, 2)) * rate_hz)
    # A label that the model lacks gets a number that it never gives.
    numbers = {label: number for number, label in enumerate(model.all_labels)}
    truth = np.array([numbers.get(mark.label, model.slots) for mark in marks], np.int64)
    if model.window:
        edges, said = runs_in(decisions, model.window, round(len(recording) / recording.rate_hz * rate_hz))
        starts, ends, reach = edges[:-1], edges[1:], 0.0
    else:
        fired = decisions.event != UNKNOWN
        starts = ends = decisions.sample[fired]
        said, reach = decisions.event[fired], LATEST_SECONDS * rate_hz
    # For each mark, the announcements that came during it.
    firsts, stops = np.searchsorted(ends, spans[:, 0]), np.searchsorted(starts, spans[:, 1] + reach, "right")
    met = [np.arange(first, stop) for first, stop in zip(firsts, stops, strict=True)]
    if model.window:
        caught, right = _overlaps(spans, truth, met, np.column_stack([starts, ends]), said)
        delays = [None] * len(marks)
    else:
        claims, right = _claims(truth, met, said)
        caught = claims >= 0
        delays = [(ends[n] - stop) / rate_hz if n >= 0 else None for n, stop in zip(claims, spans[:, 1], strict=True)]

    name = dict(enumerate(model.all_labels)).get
    during = {number: mark.label for mark, numbers in zip(marks, met, strict=True) for number in numbers.tolist()}
    others = [tuple(filter(None, map(name, said[numbers[~right[numbers]]].tolist()))) for numbers in met]
    # Unknown announces nothing, except that a machine's model thereby raises an alarm.
    spoken = np.flatnonzero((said != UNKNOWN) | ((model.task == "machine") & ~right)).tolist()
    return Scorecard(
        [Attempt(recording, *facts) for facts in zip(marks, caught.tolist(), delays, others, strict=True)],
        [
            Announcement(
                recording,
                starts[n] / rate_hz,
                ends[n] / rate_hz,
                name(said[n]),
                right[n],
                during.get(n, recording.label),
            )
            for n in spoken
        ],
        [recording],
    )


def _claims(truth: np.ndarray, met: list[np.ndarray], said: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mark in turn claims the first free event with its label. Returns that event or -1, and which are claimed."""
    claims, claimed = np.full(len(truth), -1), np.full(len(said), False)
    for mark, numbers in enumerate(met):
        if len(free := numbers[(said[numbers] == truth[mark]) & ~claimed[numbers]]):
            claims[mark], claimed[free[0]] = free[0], True
    return claims, claimed


def _overlaps(
    spans: np.ndarray, truth: np.ndarray, met: list[np.ndarray], runs: np.ndarray, said: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which marks have their own label for at least half their time, and which runs are true for half of theirs."""
    caught, inside, marked = np.full(len(truth), False), np.zeros(len(said)), np.zeros(len(said))
    for mark, ((first, stop), numbers) in enumerate(zip(spans, met, strict=True)):
        shared = np.diff(runs[numbers].clip(first, stop))[:, 0]
        agreed = shared * (said[numbers] == truth[mark])
        caught[mark] = 2 * agreed.sum() >= max(stop - first, 1)
        inside[numbers] += agreed
        marked[numbers] += shared
    lengths = np.diff(runs)[:, 0]
    return caught, 2 * np.where(said == UNKNOWN, lengths - marked, inside) >= lengths
