"""The one yardstick: what a model's running stream said, set against the marks of what really happened."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tinymgm.estimator.prediction import spans_in
from tinymgm.reference import Decisions, Stream
from tinymgm.signals.recording import Mark, Recording
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.decider import UNKNOWN, Spotting

LATEST_SECONDS = 1.5  # An event that comes later than this after a gesture's end has not caught it.


@dataclass(frozen=True)
class Finding:
    """How it went with a mark, or with an announcement: an event, or a run of windows with one label."""

    file: str
    time_s: float  # from the first sample of the file
    end_s: float
    label: str | None  # None for a machine's anomaly
    instead: str | None  # the label that the model wrongly gave during a mark, or what happened during an announcement
    person: str | None
    made_up: bool
    right: bool
    delay_s: float | None = None  # from a caught gesture's end to its event
    paused: bool | None = None  # in a made-up scene, whether the wearer held still before and after

    @classmethod
    def at(cls, recording: Recording, span_s: Iterable[float], label: str | None, **facts: Any) -> "Finding":
        time_s, end_s = (round(float(recording.start_s + each), 3) for each in span_s)
        return cls(recording.source, time_s, end_s, label, person=recording.subject, **facts)


class Watched(NamedTuple):
    """A stream in which announcements were counted."""

    seconds: float
    marked: bool
    person: str | None
    made_up: bool


@dataclass(frozen=True)
class Scorecard:
    marks: list[Finding] = field(default_factory=list)
    announcements: list[Finding] = field(default_factory=list)
    watched: list[Watched] = field(default_factory=list)

    def extend(self, other: "Scorecard") -> None:
        self.marks.extend(other.marks)
        self.announcements.extend(other.announcements)
        self.watched.extend(other.watched)

    def only(self, keep: Callable[[Finding | Watched], bool]) -> "Scorecard":
        return Scorecard(*(list(filter(keep, entries)) for entries in vars(self).values()))

    def of_person(self, spellings: set[str | None]) -> "Scorecard":
        """The person's marks and streams. Made-up streams are of other people's motion."""
        own = self.only(lambda each: each.person in spellings)
        return replace(own.only(lambda each: not each.made_up), marks=own.marks)

    @property
    def hours(self) -> float:
        return sum(each.seconds for each in self.watched) / 3600

    @property
    def false_events(self) -> list[Finding]:
        return [each for each in self.announcements if not each.right]


class Judge:
    """Runs a model over one stream after another, each from a reset, and keeps a scorecard for each sensitivity."""

    def __init__(self, model: Model, sensitivities: Sequence[int] = ()) -> None:
        """The model's own sensitivity is always tried. A model with windows is tried at no other."""
        levels = sorted({model.sensitivity, *(() if model.window else sensitivities)})
        self.model, self.cards = model, {level: Scorecard() for level in levels}
        # Spotting finds the same peaks at every sensitivity, so one pass at the highest serves them all.
        spots = isinstance(model.decider.way, Spotting)
        self._streams = {level: Stream(model, level) for level in (levels[-1:] if spots else levels)}

    def play(self, samples: np.ndarray) -> dict[int, Decisions]:
        played = {}
        for level, stream in self._streams.items():
            stream.reset()
            played[level] = decisions = stream.push_block(to_int16(samples))
        for level in self.cards.keys() - played.keys():
            played[level] = Decisions(*(column[decisions.confidence >= 100 - level] for column in decisions))
        return played

    def watch(self, recording: Recording, samples: np.ndarray, marks: Sequence[Mark], made_up: bool) -> Decisions:
        """Play the recording's samples and score them. Returns the decisions at the model's own sensitivity."""
        played = self.play(samples)
        if len(samples) >= (self.model.window or 0):
            for level, card in self.cards.items():
                card.extend(score_stream(self.model, played[level], recording, marks, made_up))
        return played[self.model.sensitivity]


def score_stream(
    model: Model, decisions: Decisions, recording: Recording, marks: Sequence[Mark], made_up: bool = False
) -> Scorecard:
    """Score the decisions that a model made on a recording, from a reset. Whatever is not marked is nothing."""
    rate_hz, marks = rate_after(recording.rate_hz, model.signal.rate_hz), sorted(marks)
    seconds = len(recording) / recording.rate_hz
    spans = np.rint(np.reshape([mark[:2] for mark in marks], (-1, 2)) * rate_hz)
    # A label that the model lacks gets a number that it never gives.
    numbers = {label: number for number, label in enumerate(model.all_labels)}
    truth = np.array([numbers.get(mark.label, model.slots) for mark in marks], np.int64)
    starts, ends, said = spans_in(model, decisions, round(seconds * rate_hz))
    # For each mark, the announcements that came during it.
    reach = 0 if model.window else LATEST_SECONDS * rate_hz
    firsts, stops = np.searchsorted(ends, spans[:, 0]), np.searchsorted(starts, spans[:, 1] + reach, "right")
    met = [np.arange(first, stop) for first, stop in zip(firsts, stops, strict=True)]
    if model.window:
        caught, right = _overlaps(spans, truth, met, np.column_stack([starts, ends]), said)
    else:
        claims, right = _claims(truth, met, said)
        caught = claims >= 0

    card = Scorecard(watched=[Watched(seconds, recording.marks is not None, recording.subject, made_up)])
    name, finding = dict(enumerate(model.all_labels)).get, partial(Finding.at, recording, made_up=made_up)
    for n, (start_s, end_s, label) in enumerate(marks):
        instead = next((name(said[i]) for i in met[n] if not right[i] and said[i] not in (truth[n], UNKNOWN)), None)
        delay_s = (ends[claims[n]] - spans[n, 1]) / rate_hz if caught[n] and not model.window else None
        card.marks.append(finding((start_s, end_s), label, instead=instead, right=caught[n], delay_s=delay_s))
    during = {n: mark.label for mark, numbers in zip(marks, met, strict=True) for n in numbers.tolist()}
    # Unknown announces nothing, except that a machine's model thereby raises an alarm.
    for n in np.flatnonzero((said != UNKNOWN) | ((model.task == "machine") & ~right)).tolist():
        span_s, instead = (starts[n] / rate_hz, ends[n] / rate_hz), during.get(n, recording.label)
        card.announcements.append(finding(span_s, name(said[n]), instead=instead, right=right[n]))
    return card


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
