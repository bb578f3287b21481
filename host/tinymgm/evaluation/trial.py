"""Trains models with some recordings held out, and keeps what the models answer on those recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import one_each
from tinymgm.evaluation.split import Split, originals_of, people_of, split_of, takes_of
from tinymgm.evaluation.wearing import Wear, between_pauses, events_in, wear
from tinymgm.reading.convert import to_samples
from tinymgm.reference import Stream
from tinymgm.signals.recording import Recording
from tinymgm.training.job import Job, spread
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import AS_TRAINED, UNKNOWN
from tinymgm_codegen.model.signal import Signal

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Answers:
    """What a model answered on one recording: a decision for each window, or a single one if there are no windows."""

    best: np.ndarray  # the best class of each decision
    said: np.ndarray  # the board's label for each decision, which may be UNKNOWN
    leads: np.ndarray  # each class's log probability for the whole recording, less the mean over the classes

    @property
    def verdict(self) -> int:
        return int(self.leads.argmax())


@dataclass(frozen=True)
class Trial:
    labels: tuple[str, ...]  # the classes that could be answered
    recordings: list[Recording]
    samples: list[np.ndarray]  # each recording's samples, converted to the model's rate and units
    classes: np.ndarray  # each recording's class; UNKNOWN for a label that is ignored, or that the model lacks
    signal: Signal
    window: int | None
    split: Split | None  # how the recordings were divided into folds; None if a finished model was scored
    answers: dict[int, Answers]  # for each tested recording, keyed and sorted by its index in `recordings`
    ignored: tuple[str, ...] = ()  # the labels of recordings that the model should answer with unknown
    wear: dict[int, Wear] = field(default_factory=dict)  # by sensitivity, how a gesture model did in a stream


def try_model(
    model: Model,
    recordings: list[Recording],
    progress: Progress = lambda share: None,
    ignore: Sequence[str] = (),
    sensitivities: Sequence[int] = (AS_TRAINED,),
) -> Trial:
    """Score a finished model on labelled recordings. Those whose label is in `ignore` should be answered unknown."""
    labels, names = model.all_labels, [each.label for each in recordings]
    if not set(labels) & set(names) - set(ignore):
        raise InputError(
            f"{recordings[0].name}: is labelled {recordings[0].label!r}, and no recording has one of the model's "
            f"labels ({', '.join(labels)}); rename them, or use predict"
        )
    # Only takes of the model's own gestures are cut into repetitions. Those with other labels are played whole.
    others = sorted({str(name) for name in names if name not in labels} | set(ignore))
    settings = Classifier(window=model.window or None, ignore=others)
    recordings = settings.takes(recordings, _labels_of(recordings)).recordings
    classes = _classes_of(recordings, labels, others)
    samples = [to_samples(each, model.signal) for each in recordings]
    answers, worn = _test(Classifier.from_model(model), recordings, classes, labels, progress, sensitivities)
    numbered = dict(enumerate(answers))
    return Trial(labels, recordings, samples, classes, model.signal, model.window, None, numbered, tuple(ignore), worn)


def try_training(
    classifier: Classifier,
    recordings: list[Recording],
    folds: int = 5,
    once: bool = False,
    progress: Progress = lambda share: None,
    sensitivities: Sequence[int] = (AS_TRAINED,),
) -> Trial:
    """Hold out each fold in turn, and train on the rest with the classifier's settings.

    With `once`, only the fold with the most classes is held out. Gestures that are split by person still use every
    fold: people make them so differently that one fold can score 15 percentage points away from the rest.
    A gesture model is tried at each of `sensitivities`.
    """
    # A test folder with no training folder beside it is treated as ordinary recordings.
    if all(each.held_out for each in recordings):
        recordings = [replace(each, held_out=False) for each in recordings]
    takes = classifier.takes(recordings, _labels_of(recordings))
    recordings, names = takes.recordings, _labels_of(takes.recordings)
    ignored = sorted({*names[classifier.ignores(names)].tolist(), *classifier.still_labels(takes)})
    whole, settings = _settled(classifier, [each for each in recordings if not each.held_out], ignored, takes.gestures)
    classes = _classes_of(recordings, whole.labels, ignored)
    samples = [to_samples(each, whole.signal) for each in recordings]
    split = split_of(
        recordings, classes, takes_of(recordings, takes.origins), originals_of(samples), folds, whole.window is None
    )
    tested_folds = np.unique(split.folds[split.testable & (classes != UNKNOWN)])
    held = [np.flatnonzero(split.testable & (split.folds == fold)) for fold in tested_folds]
    if once and (whole.window or split.by != "person"):
        held = [max(held, key=lambda numbers: len(set(classes[numbers])))]

    settings["jobs"] = classifier.jobs if len(held) == 1 else None
    kind = _QuickClassifier if len(held) > 1 and not ignored else Classifier
    tally = _SharedProgress(len(held), progress)
    tasks = []
    for part, numbers in enumerate(held):
        training = [recordings[i] for i in np.flatnonzero(split.folds != split.folds[numbers[0]])]
        test = partial(
            _test,
            recordings=[recordings[i] for i in numbers],
            classes=classes[numbers],
            labels=whole.labels,
            sensitivities=sensitivities,
            # Each of n folds tries 1/sqrt(n) of the usual everyday motion, so that the time grows slowly with n.
            share=len(held) ** -0.5,
            seed=part,
        )
        tasks.append((kind(**settings), training, test, partial(tally, part)))
    windows, parts, worn = zip(*spread(_train_and_answer, tasks, classifier.jobs if held[1:] else None), strict=True)
    answers = dict(zip(np.concatenate(held).tolist(), (each for part in parts for each in part), strict=True))
    return Trial(
        whole.labels,
        recordings,
        samples,
        classes,
        whole.signal,
        windows[0],
        split,
        dict(sorted(answers.items())),
        tuple(map(str, ignored)),
        {level: Wear.join([each[level] for each in worn]) for level in worn[0]},
    )


def _settled(
    classifier: Classifier, training: list[Recording], ignored: list[Any], gestures: bool
) -> tuple[Job, dict[str, Any]]:
    """The Job of training on all of `training`, and the settings with which to train each fold's classifier.

    Those settings give each fold the same kind of model, window and rate as that Job.
    """
    names, settings = _labels_of(training), classifier.get_params()
    settings["ignore"] = [label for label in ignored if label in names]
    if gestures:
        settings["window"] = None
    whole = Classifier(**settings).job(training, names, people_of(training))
    return whole, settings | {"window": whole.window, "rate_hz": whole.signal.rate_hz}


def _labels_of(recordings: list[Recording]) -> np.ndarray:
    return one_each([each.label for each in recordings], len(recordings), "labels")


def _classes_of(recordings: list[Recording], labels: tuple[str, ...], left_out: Sequence[Any]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(labels) if label not in left_out}
    return np.array([numbers.get(str(each.label), UNKNOWN) for each in recordings])


def _train_and_answer(
    classifier: Classifier, training: list[Recording], test: Callable[..., tuple], progress: Progress
) -> tuple[int | None, list[Answers], dict[int, Wear]]:
    classifier.fit(training, progress=lambda share: progress(0.9 * share))
    answers, worn = test(classifier, progress=lambda share: progress(0.9 + share / 10))
    return classifier.model_.window, answers, worn


def _test(
    classifier: Classifier,
    recordings: list[Recording],
    classes: np.ndarray,
    labels: tuple[str, ...],
    progress: Progress,
    sensitivities: Sequence[int],
    share: float = 1,
    seed: int = 0,
) -> tuple[list[Answers], dict[int, Wear]]:
    model = classifier.model_
    # `numbers` turns the model's class numbers into positions in `labels`. They can differ, since a fold's model
    # may lack a class. Spare slots become UNKNOWN, and so does UNKNOWN itself, which is -1 and picks the last entry.
    numbers = np.full(model.slots + 1, UNKNOWN)
    numbers[: len(model.all_labels)] = [labels.index(label) for label in model.all_labels]
    samples, stream = [to_samples(each, model.signal) for each in recordings], Stream(model)
    chances, known = classifier.predict_proba(recordings), classifier.confidence(recordings) >= 0
    answers = []
    for recorded, truth, chance, is_known in zip(samples, classes, chances, known, strict=True):
        verdict = chance.argmax()
        best, said = np.array([verdict]), np.array([verdict if is_known else UNKNOWN])
        stream.reset()
        if model.window and len((decisions := stream.push_block(recorded)).index):
            best, said = decisions.scores[:, : len(chance)].argmax(axis=1), decisions.index
        elif not model.window and truth == UNKNOWN:
            events = events_in(stream, between_pauses(recorded, model.signal.rate_hz))[1]
            # This recording should give no event. Its answer is its first event, or UNKNOWN if there is none.
            said = events[:1] if len(events) else np.array([UNKNOWN])
        logs, leads = np.log(chance.clip(np.finfo(float).tiny)), np.full(len(labels), -np.inf)
        leads[numbers[: len(chance)]] = logs - logs.mean()
        answers.append(Answers(numbers[best], numbers[said], leads))
        progress(len(answers) / len(recordings))
    if model.window:
        return answers, {}
    gestures = [each for each, truth in zip(samples, classes, strict=True) if truth != UNKNOWN]
    return answers, wear(model, gestures, classes[classes != UNKNOWN], numbers, sensitivities, share, seed)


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
