"""Trains models with some recordings held out, and keeps what the models answer on those recordings."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import label_uses, labels_in
from tinymgm.evaluation.split import Split, in_parts, originals_of, people_of, split_of
from tinymgm.evaluation.wearing import between_pauses, try_made_up
from tinymgm.evaluation.yardstick import LATEST_SECONDS, Judge, Scorecard
from tinymgm.reading.convert import to_samples
from tinymgm.reference import Decisions
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import way_for
from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS, is_still
from tinymgm.signals.recording import Mark, Recording
from tinymgm.signals.resample import rate_after
from tinymgm.training.job import Job, spread
from tinymgm.training.takes import ASKED, STILL, Takes, cut_takes, sittings_of
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model, Task
from tinymgm_codegen.model.decider import AS_TRAINED, UNKNOWN
from tinymgm_codegen.model.signal import Signal

Progress = Callable[[float], None]
LACKING = "as the model lacks it"
# A gesture model that learns from marked streams is also tried at these sensitivities, to see what its threshold costs.
EAGER = (60, 70, 80, 90, 100)
SWEEP = (5, 20, 30, 40, AS_TRAINED, 60, 70, 80, 95)  # the sensitivities at which a report tries a gesture model


class Answers(NamedTuple):
    """What a model answered on one recording: a decision for each window, or a single one if there are no windows."""

    best: np.ndarray  # the best class of each decision
    said: np.ndarray  # the board's label for each decision, which may be UNKNOWN
    leads: np.ndarray  # each class's log probability for the whole recording, less the mean over the classes


@dataclass(frozen=True)
class Trial:
    labels: tuple[str, ...]  # the classes that could be answered
    recordings: list[Recording]  # with takes of gestures cut into repetitions, and marked streams into their marks
    samples: list[np.ndarray]  # each recording's samples, converted to the model's rate and units
    classes: np.ndarray  # each recording's class; UNKNOWN for a label that is ignored, or that the model lacks
    signal: Signal
    window: int | None
    split: Split | None  # how the recordings were divided into folds; None if a finished model was scored
    answers: dict[int, Answers]  # for each tested recording, keyed and sorted by its index in `recordings`
    wholes: list[Recording] = field(default_factory=list)  # for each of `recordings`, the one that it was cut from
    left_out: dict[str, str] = field(default_factory=dict)  # the labels that are no class, each with the reason
    task: Task = "activities"
    sensitivity: int = AS_TRAINED  # the one that the answers are at
    cards: dict[int, Scorecard] = field(default_factory=dict)  # how the running stream did, by sensitivity
    sittings: int | None = None  # how many pairs of a person and a day the recordings come from, if models were trained
    balanced: bool = False  # whether the models' thresholds were set on marked streams


def try_model(
    model: Model,
    recordings: list[Recording],
    progress: Progress = lambda share: None,
    ignore: Sequence[str] = (),
    sensitivities: Sequence[int] = (),
) -> Trial:
    """Score a finished model on labelled or marked recordings. The labels in `ignore` should be answered unknown.

    A gesture model is also tried at each of `sensitivities`.
    """
    # A reviewed clip has trained the model, or soon will, and was picked for being hard.
    recordings = [each for each in recordings if not each.reviewed] or recordings
    labels, names = model.all_labels, set(labels_in(recordings))
    asked = {*ignore, *np.atleast_1d(model.options.get("ignore", ())).tolist()}
    if not set(labels) & names - asked and names - asked:
        raise InputError(
            f"{recordings[0].name}: no recording or mark has one of the model's labels ({', '.join(labels)}), but only "
            f"{', '.join(sorted(names))}; rename them, --ignore them to count false events, or use predict"
        )
    left_out = {label: ASKED if label in asked else LACKING for label in sorted(names - (set(labels) - asked))}
    if not model.window:
        takes = [each for each in recordings if left_out.get(str(each.label)) == LACKING]
        moving = {each.label for each in takes if each.unit != "mg" or not is_still(each.samples, each.rate_hz)}
        left_out |= {str(each.label): STILL for each in takes if each.label not in moving}
    # Only takes of the model's own gestures are cut into repetitions. Those with other labels are played whole.
    cut = cut_takes(recordings, model.task, left_out, spots=False)
    left_out = {use.label: use.why for use in label_uses(recordings, cut) if use.why} | left_out
    pieces, wholes = _pieces(cut, recordings)
    classes = _classes_of(pieces, labels, left_out)
    samples = [to_samples(each, model.signal) for each in pieces]
    # A marked gesture that the model lacks is missed. But any other unknown motion should get no label.
    unscored = [label for label, why in left_out.items() if model.window or why != LACKING]
    trial = Trial(labels, pieces, samples, classes, model.signal, model.window, None, {}, wholes, left_out, model.task)
    return _answered(trial, range(len(pieces)), unscored, sensitivities, model, progress)


def try_training(
    classifier: Classifier,
    recordings: list[Recording],
    folds: int = 5,
    once: bool = False,
    progress: Progress = lambda share: None,
    sensitivities: Sequence[int] = (),
    sensitivity: int | None = None,
) -> Trial:
    """Hold out each fold in turn, and train on the rest with the classifier's settings.

    With `once`, only one fold is held out. Gestures that are split by person still use every fold: people make them so
    differently that one fold can score 15 percentage points away from the rest.
    The models are tried at `sensitivity`, and gesture models at each of `sensitivities` too.
    """
    # A test folder with no training folder beside it is treated as ordinary recordings.
    if all(each.held_out or each.reviewed for each in recordings):
        recordings = [replace(each, held_out=False) for each in recordings]
    sittings, takes = sittings_of(recordings), classifier.takes(recordings)
    left_out = {use.label: use.why for use in label_uses(recordings, takes) if use.why}
    ignored = sorted(takes.ignored)
    classifier = replace(classifier, task=takes.task)
    if len(parts := in_parts(recordings, ignored, takes.task in ("gestures", "clips"))) > len(recordings):
        recordings, takes = parts, classifier.takes(parts)
    pieces, wholes = _pieces(takes, recordings)
    # A marked stream trains whole, but a take trains as the repetitions that are not held out.
    units = [piece if whole.marks is None else whole for piece, whole in zip(pieces, wholes, strict=True)]
    learned = [each for each in dict.fromkeys(units) if not each.held_out]
    job = _ignoring(classifier, learned, ignored).job(learned, None, people_of(learned))
    classes = _classes_of(pieces, job.labels, ignored)
    samples = [to_samples(each, job.signal) for each in pieces]
    split = split_of(wholes, classes, originals_of(samples), folds, job.window is None)
    tested_folds = np.unique(split.folds[split.testable & (classes != UNKNOWN)])
    held = [np.flatnonzero(split.testable & (split.folds == fold)) for fold in tested_folds]
    if once and (job.window or split.by != "person"):
        held = [max(held, key=lambda numbers: (any(wholes[i].marks for i in numbers), len(set(classes[numbers]))))]
    if job.task == "machine":  # A machine's model never learns from its faults, so even a lone one can be tested.
        held[0] = np.append(held[0], np.flatnonzero((classes == UNKNOWN) & ~split.testable))
    balanced = job.false_events == "balanced"
    if job.task == "gestures" and any(each.marks for each in wholes) and not balanced:
        sensitivities = sensitivities or EAGER
    trial = Trial(job.labels, pieces, samples, classes, job.signal, job.window, split, {}, wholes, left_out, job.task)

    # Each fold gets the kind of model, the window and the rate that all the recordings would give.
    settings: dict[str, Any] = classifier.get_params() | {"window": job.window, "rate_hz": job.signal.rate_hz}
    settings["jobs"] = classifier.jobs if len(held) == 1 else None
    kind = _QuickClassifier if len(held) > 1 and not ignored else Classifier
    tally = _SharedProgress(len(held), progress)
    tasks = []
    for part, numbers in enumerate(held):
        training = list(dict.fromkeys(units[i] for i in np.flatnonzero(split.folds != split.folds[numbers[0]])))
        unscored = {*labels_in(recordings)} - {*labels_in(training)} | {*ignored}
        # Each of n folds tries 1/sqrt(n) of the usual everyday motion, so that the time grows slowly with n.
        test = partial(_answered, trial, numbers.tolist(), unscored, sensitivities, share=len(held) ** -0.5, seed=part)
        learner = _ignoring(kind(**settings), training, ignored)
        tasks.append((learner, training, sensitivity, test, partial(tally, part)))
    first, *others = spread(_train_and_answer, tasks, classifier.jobs if held[1:] else None)
    for other in others:
        first.answers.update(other.answers)
        for level, card in other.cards.items():
            first.cards[level].extend(card)
    return replace(first, answers=dict(sorted(first.answers.items())), sittings=sittings, balanced=balanced)


def _answered(
    trial: Trial,
    numbers: Sequence[int],
    unscored: Collection[str],
    sensitivities: Sequence[int],
    model: Model,
    progress: Progress,
    share: float = 1,
    seed: int = 0,
) -> Trial:
    """The trial with a model's answers on some of its recordings, and with the cards of the streams that they are from.

    Motion with a label in `unscored` should give no event or label. `share` and `seed` are those of `try_made_up`.
    """
    judge, count, streams, gestures = Judge(model, sensitivities), len(model.all_labels), defaultdict(list), []
    samples = {number: to_samples(trial.recordings[number], model.signal) for number in numbers}
    ratings = way_for(reference_for(model)).rate(list(samples.values()))
    nats = ratings.scores[:, :count] / model.temperature
    best = dict(zip(numbers, nats.argmax(axis=1)[:, None], strict=True))
    said = {n: np.where(lead >= 0, best[n], UNKNOWN) for n, lead in zip(numbers, ratings.lead, strict=True)}
    for number in numbers:
        whole = trial.wholes[number]
        if model.window or whole.marks is not None:
            streams[whole].append(number)
        elif trial.classes[number] != UNKNOWN:
            gestures.append(trial.recordings[number])
        elif len(whole) > LONGEST_GESTURE_SECONDS * whole.rate_hz:
            streams[whole].append(number)
        else:  # A clip this short may be a trimmed gesture, and says nothing of how often false events come.
            scene = between_pauses(samples[number], model.signal.rate_hz)
            said[number] = _first_event(judge.play(scene.samples)[model.sensitivity])
    for done, (whole, members) in enumerate(streams.items(), 1):
        recorded = samples[members[0]] if trial.recordings[members[0]] is whole else to_samples(whole, model.signal)
        # To a model with windows, a take is a stream with one mark over all of it.
        take = [Mark(0, len(whole) / whole.rate_hz, str(whole.label))] * bool(model.window)
        marks = [mark for mark in (take if whole.marks is None else whole.marks) if mark.label not in unscored]
        decisions = judge.watch(whole, recorded, marks, made_up=False)
        for number in members:
            inside = _decisions_on(trial.recordings[number], whole, decisions, model)
            if model.window and len(inside.index):
                best[number], said[number] = inside.scores[:, :count].argmax(axis=1), inside.index
            elif not model.window and trial.classes[number] == UNKNOWN:
                said[number] = _first_event(inside)
        progress(done / len(streams))
    if gestures:
        try_made_up(judge, gestures, share, seed)

    # `places` turns the model's class numbers into the trial's. They can differ, since a fold's model may lack a class.
    # Spare slots become UNKNOWN, and so does UNKNOWN itself, which is -1 and picks the last entry.
    places, leads = np.full(model.slots + 1, UNKNOWN), np.full((len(numbers), len(trial.labels)), -np.inf)
    places[:count] = [trial.labels.index(label) for label in model.all_labels]
    leads[:, places[:count]] = nats - nats.mean(axis=1, keepdims=True)
    answers = {n: Answers(places[best[n]], places[said[n]], lead) for n, lead in zip(numbers, leads, strict=True)}
    return replace(trial, answers=answers, cards=judge.cards, window=model.window, sensitivity=model.sensitivity)


def _decisions_on(piece: Recording, whole: Recording, decisions: Decisions, model: Model) -> Decisions:
    """The decisions on `whole` that are about the piece: windows whose middle lies in it, or events that it caused."""
    rate_hz, start_s = rate_after(whole.rate_hz, model.signal.rate_hz), piece.start_s - whole.start_s
    span = np.array([start_s, start_s + len(piece) / piece.rate_hz]) * rate_hz
    late = model.window / 2 if model.window else [0, LATEST_SECONDS * rate_hz]
    first, stop = np.searchsorted(decisions.sample, span + late)
    return Decisions(*(column[first:stop] for column in decisions))


def _first_event(decisions: Decisions) -> np.ndarray:
    """The answer on a recording that should give no event: its first event, or UNKNOWN if there is none."""
    return np.append(decisions.event[decisions.event != UNKNOWN], UNKNOWN)[:1]


def _pieces(takes: Takes, recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """The labelled pieces of the recordings, and for each the recording that it is from.

    A marked stream in which nothing happens is a piece of itself, so that it is tested too.
    """
    # An ignored take is its own piece, in which training has put a pause in place of each real gesture.
    pairs = zip(takes.recordings, (recordings[number] for number in takes.origins), strict=True)
    wholes = [piece if whole.label in takes.ignored else whole for piece, whole in pairs]
    cut = set(wholes)
    empty = [each for each in recordings if each.marks is not None and each not in cut]
    return takes.recordings + empty, wholes + empty


def _ignoring(classifier: Classifier, training: list[Recording], ignored: list[str]) -> Classifier:
    """A fresh copy that ignores those of the labels that `training` has, since it would refuse any other."""
    return replace(classifier, ignore=sorted({*labels_in(training)} & {*ignored}))


def _classes_of(recordings: list[Recording], labels: tuple[str, ...], left_out: Collection[str]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(labels) if label not in left_out}
    return np.array([numbers.get(str(each.label), UNKNOWN) if each.marks is None else UNKNOWN for each in recordings])


def _train_and_answer(
    classifier: Classifier, training: list[Recording], sensitivity: int | None, test: Callable, progress: Progress
) -> Trial:
    model = classifier.fit(training, progress=lambda share: progress(0.9 * share)).model_
    return test(model.with_sensitivity(sensitivity), lambda share: progress(0.9 + share / 10))


class _QuickClassifier(Classifier):
    """A classifier that trains on fewer pieces than usual, to save time in an evaluation.

    A model with windows and few classes loses about a point of accuracy by this. It also gets worse at answering
    unknown to other motion, and an evaluation measures that only if some labels are ignored.
    """

    def job(self, *arguments: Any, **details: Any) -> Job:
        return super().job(*arguments, quick=True, **details)


class _SharedProgress:
    """Reports the mean progress of several tasks. A copy that is pickled for another process reports nothing."""

    def __init__(self, parts: int, progress: Progress = lambda share: None) -> None:
        self._shares, self._progress = [0.0] * parts, progress

    def __call__(self, part: int, share: float) -> None:
        self._shares[part] = share
        self._progress(sum(self._shares) / len(self._shares))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return _SharedProgress, (len(self._shares),)
