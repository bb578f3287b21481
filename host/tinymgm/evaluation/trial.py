"""Trains models with some recordings held out, and keeps what the models answer on those recordings."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import label_uses, labels_in
from tinymgm.evaluation.answering import Answers, Results, answer
from tinymgm.evaluation.split import Split, in_parts, originals_of, people_of, split_of
from tinymgm.evaluation.yardstick import Scorecard
from tinymgm.reading.convert import to_samples
from tinymgm.signals.bursts import is_still
from tinymgm.signals.recording import Recording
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
    left_out: dict[str, str] = field(default_factory=dict)  # the labels that are no class, each with the reason
    # By sensitivity, how the stream did on the user's own recordings, and on made-up scenes and everyday motion.
    recorded: dict[int, Scorecard] = field(default_factory=dict)
    made_up: dict[int, Scorecard] = field(default_factory=dict)
    sensitivity: int = AS_TRAINED  # the one that the answers are at
    task: Task = "activities"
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
    found = answer(model, pieces, wholes, classes, labels, unscored, sensitivities, progress)
    facts = model.signal, model.window, None, dict(enumerate(found.answers)), left_out
    return Trial(labels, pieces, samples, classes, *facts, found.recorded, found.made_up, model.sensitivity, model.task)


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
    sensitivity = AS_TRAINED if sensitivity is None else sensitivity
    balanced = job.false_events == "balanced"
    if job.task == "gestures" and any(each.marks for each in wholes) and not balanced:
        sensitivities = sensitivities or EAGER

    # Each fold gets the kind of model, the window and the rate that all the recordings would give.
    settings: dict[str, Any] = classifier.get_params() | {"window": job.window, "rate_hz": job.signal.rate_hz}
    settings["jobs"] = classifier.jobs if len(held) == 1 else None
    kind = _QuickClassifier if len(held) > 1 and not ignored else Classifier
    tally = _SharedProgress(len(held), progress)
    tasks = []
    for part, numbers in enumerate(held):
        training = list(dict.fromkeys(units[i] for i in np.flatnonzero(split.folds != split.folds[numbers[0]])))
        test = partial(
            answer,
            pieces=[pieces[i] for i in numbers],
            wholes=[wholes[i] for i in numbers],
            classes=classes[numbers],
            labels=job.labels,
            unscored={*labels_in(recordings)} - {*labels_in(training)} | {*ignored},
            sensitivities=sensitivities,
            # Each of n folds tries 1/sqrt(n) of the usual everyday motion, so that the time grows slowly with n.
            share=len(held) ** -0.5,
            seed=part,
        )
        tasks.append(
            (_ignoring(kind(**settings), training, ignored), training, sensitivity, test, partial(tally, part))
        )
    windows, found = zip(*spread(_train_and_answer, tasks, classifier.jobs if held[1:] else None), strict=True)
    answers = zip(np.concatenate(held).tolist(), (each for part in found for each in part.answers), strict=True)
    cards = _joined([each.recorded for each in found]), _joined([each.made_up for each in found])
    facts = job.signal, windows[0], split, dict(sorted(answers)), left_out, *cards
    return Trial(job.labels, pieces, samples, classes, *facts, sensitivity, job.task, sittings, balanced)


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


def _joined(folds: list[dict[int, Scorecard]]) -> dict[int, Scorecard]:
    levels = sorted(set().union(*folds))
    return {level: Scorecard.join(each[level] for each in folds if level in each) for level in levels}


def _train_and_answer(
    classifier: Classifier,
    training: list[Recording],
    sensitivity: int,
    test: Callable[..., Results],
    progress: Progress,
) -> tuple[int | None, Results]:
    model = classifier.fit(training, progress=lambda share: progress(0.9 * share)).model_
    return model.window, test(model.with_sensitivity(sensitivity), progress=lambda share: progress(0.9 + share / 10))


class _QuickClassifier(Classifier):
    """A classifier that trains on fewer pieces than usual, to save time in an evaluation.

    A model with windows and few classes loses no accuracy by this. It only gets worse at answering unknown to other
    motion, and an evaluation measures that only if some labels are ignored.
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
