"""What one model answers on the recordings that test it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tinymgm.evaluation.wearing import between_pauses, try_made_up
from tinymgm.evaluation.yardstick import LATEST_SECONDS, Player, Scorecard, score_stream
from tinymgm.reading.convert import to_samples
from tinymgm.reference import Decisions
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS
from tinymgm.signals.recording import Mark, Recording
from tinymgm.signals.resample import rate_after
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import UNKNOWN


@dataclass(frozen=True)
class Answers:
    """What a model answered on one recording: a decision for each window, or a single one if there are no windows."""

    best: np.ndarray  # the best class of each decision
    said: np.ndarray  # the board's label for each decision, which may be UNKNOWN
    leads: np.ndarray  # each class's log probability for the whole recording, less the mean over the classes

    @property
    def verdict(self) -> int:
        return int(self.leads.argmax())


class Results(NamedTuple):
    answers: list[Answers]
    recorded: dict[int, Scorecard]  # by sensitivity
    made_up: dict[int, Scorecard]


def answer(
    model: Model,
    pieces: list[Recording],
    wholes: list[Recording],
    classes: np.ndarray,
    labels: tuple[str, ...],
    unscored: Collection[str],
    sensitivities: Sequence[int],
    progress: Callable[[float], None],
    share: float = 1,
    seed: int = 0,
) -> Results:
    """Judge each piece, and run the model's stream over the recordings that the pieces were cut from, their `wholes`.

    The answers number the classes as `labels` does. Motion with a label in `unscored` should give no event or label.
    `share` and `seed` are those of `try_made_up`.
    """
    levels = sorted({model.sensitivity, *(() if model.window else sensitivities)})
    play, count = Player(model, levels), len(model.all_labels)
    samples = [to_samples(each, model.signal) for each in pieces]
    ratings = way_for(reference_for(model)).rate(samples)
    nats = ratings.scores[:, :count] / model.temperature
    best = [verdict[None] for verdict in nats.argmax(axis=1)]
    said = [each if lead >= 0 else np.array([UNKNOWN]) for each, lead in zip(best, ratings.lead, strict=True)]

    members, cards, gestures = defaultdict(list), defaultdict(list), []
    for number, whole in enumerate(wholes):
        if model.window or whole.marks is not None:
            members[whole].append(number)
        elif classes[number] != UNKNOWN:
            gestures.append(pieces[number])
        elif len(whole) > LONGEST_GESTURE_SECONDS * whole.rate_hz:
            members[whole].append(number)
        else:  # A clip this short may be a trimmed gesture, and says nothing of how often false events come.
            said[number] = _first_event(
                play(between_pauses(samples[number], model.signal.rate_hz))[model.sensitivity].event
            )
    for done, (whole, numbers) in enumerate(members.items()):
        recorded = samples[numbers[0]] if pieces[numbers[0]] is whole else to_samples(whole, model.signal)
        marks = [mark for mark in _marks_of(whole) if mark.label not in unscored]
        if not model.window and whole.marks is None:
            marks = []
        decisions = play(recorded)
        if len(recorded) >= (model.window or 0):
            for level in levels:
                cards[level].append(score_stream(model, decisions[level], whole, marks))
        for number in numbers:
            inside = _decisions_on(pieces[number], whole, decisions[model.sensitivity], model)
            if model.window and len(inside.index):
                best[number], said[number] = inside.scores[:, :count].argmax(axis=1), inside.index
            elif not model.window and classes[number] == UNKNOWN:
                said[number] = _first_event(inside.event)
        progress((done + 1) / len(members))

    # `places` turns the model's class numbers into positions in `labels`. They can differ, since a fold's model may
    # lack a class. Spare slots become UNKNOWN, and so does UNKNOWN itself, which is -1 and picks the last entry.
    places, leads = np.full(model.slots + 1, UNKNOWN), np.full((len(pieces), len(labels)), -np.inf)
    places[:count] = [labels.index(label) for label in model.all_labels]
    leads[:, places[:count]] = nats - nats.mean(axis=1, keepdims=True)
    return Results(
        [Answers(places[one], places[other], lead) for one, other, lead in zip(best, said, leads, strict=True)],
        {level: Scorecard.join(each) for level, each in cards.items()},
        try_made_up(model, gestures, levels, share, seed) if gestures else {},
    )


def _marks_of(recording: Recording) -> Sequence[Mark]:
    whole = Mark(0, len(recording) / recording.rate_hz, str(recording.label))
    return [whole] if recording.marks is None else recording.marks


def _decisions_on(piece: Recording, whole: Recording, decisions: Decisions, model: Model) -> Decisions:
    """The decisions on `whole` that are about the piece: windows whose middle lies in it, or events that it caused."""
    rate_hz, start_s = rate_after(whole.rate_hz, model.signal.rate_hz), piece.start_s - whole.start_s
    span = np.array([start_s, start_s + len(piece) / piece.rate_hz]) * rate_hz
    first, stop = np.searchsorted(
        decisions.sample, span + (model.window / 2 if model.window else [0, LATEST_SECONDS * rate_hz])
    )
    return Decisions(*(field[first:stop] for field in decisions))


def _first_event(events: np.ndarray) -> np.ndarray:
    """The answer on a recording that should give no event: its first event, or UNKNOWN if there is none."""
    return np.append(events[events != UNKNOWN], UNKNOWN)[:1]
