"""Putting recordings to models, and keeping what they answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import one_each
from tinymgm.evaluation.split import Split, originals_of, people_of, split_of
from tinymgm.reading.convert import to_samples
from tinymgm.signals.recording import Recording
from tinymgm.training.job import spread
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import UNKNOWN
from tinymgm_codegen.model.signal import Signal

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Answers:
    """What a model made of one recording. A decision is a window, or the whole recording if it holds none."""

    best: np.ndarray  # the best class of each decision
    said: np.ndarray  # the board's label for each decision, which may be UNKNOWN
    leads: np.ndarray  # over the whole recording: each class's log probability, less the mean of those

    @property
    def verdict(self) -> int:
        return int(self.leads.argmax())


@dataclass(frozen=True)
class Trial:
    labels: tuple[str, ...]  # the classes that could be answered
    recordings: list[Recording]
    samples: list[np.ndarray]  # of each recording, as `signal` has them
    classes: np.ndarray  # of each recording; UNKNOWN for a label that a given model lacks
    signal: Signal
    window: int | None
    split: Split | None  # None if a given model was scored
    answers: dict[int, Answers]  # by the number of each recording that was tested, in order


def try_model(model: Model, recordings: list[Recording], progress: Progress = lambda share: None) -> Trial:
    """Score a finished model on labelled recordings."""
    labels = model.all_labels
    classes = np.array([labels.index(each.label) if each.label in labels else UNKNOWN for each in recordings])
    if (classes == UNKNOWN).all():
        raise InputError(
            f"{recordings[0].name}: is labelled {recordings[0].label!r}, and no recording has one of the model's "
            f"labels ({', '.join(labels)}); rename them, or use predict"
        )
    samples = [to_samples(each, model.signal) for each in recordings]
    answers = _answer(Classifier.from_model(model), recordings, labels, progress)
    return Trial(labels, recordings, samples, classes, model.signal, model.window, None, dict(enumerate(answers)))


def try_training(
    classifier: Classifier,
    recordings: list[Recording],
    folds: int = 5,
    once: bool = False,
    progress: Progress = lambda share: None,
) -> Trial:
    """Hold out each fold in turn, and train on the rest with the classifier's settings.

    With `once`, only the fold with the most classes is held out.
    """
    takes = classifier.takes(recordings, one_each([each.label for each in recordings], len(recordings), "labels"))
    recordings = [each for each in takes.recordings if each.label not in classifier.still_labels(takes)]
    if takes.gestures:
        classifier = Classifier(**classifier.get_params()).set_params(window=None)
    people = people_of(recordings)
    names = one_each([each.label for each in recordings], len(recordings), "labels")
    whole = classifier.job(recordings, names, people)
    whole.check_two_classes()
    files = np.array([each.source for each in recordings])
    split = split_of(whole.classes, people, files, originals_of(whole.recordings), folds)
    held = [np.flatnonzero(split.testable & (split.folds == fold)) for fold in np.unique(split.folds[split.testable])]
    if once:
        held = [max(held, key=lambda numbers: len(set(whole.classes[numbers])))]

    # Left to itself, each fold would take its window and rate from its own recordings.
    settings = classifier.get_params() | {"window": whole.window, "rate_hz": whole.signal.rate_hz}
    settings["jobs"] = classifier.jobs if once else None
    tally = _Tally(len(held), progress)
    tasks = []
    for part, numbers in enumerate(held):
        training = [recordings[i] for i in np.flatnonzero(split.folds != split.folds[numbers[0]])]
        tasks.append((settings, training, [recordings[i] for i in numbers], whole.labels, partial(tally, part)))
    windows, parts = zip(*spread(_train_and_answer, tasks, None if once else classifier.jobs), strict=True)
    answers = dict(zip(np.concatenate(held).tolist(), (each for part in parts for each in part), strict=True))
    ordered = {number: answers[number] for number in sorted(answers)}
    return Trial(whole.labels, recordings, whole.recordings, whole.classes, whole.signal, windows[0], split, ordered)


def _train_and_answer(
    settings: dict[str, Any],
    training: list[Recording],
    held_out: list[Recording],
    labels: tuple[str, ...],
    progress: Progress,
) -> tuple[int | None, list[Answers]]:
    classifier = Classifier(**settings).fit(training, progress=lambda share: progress(0.9 * share))
    return classifier.model_.window, _answer(classifier, held_out, labels, lambda share: progress(0.9 + share / 10))


def _answer(
    classifier: Classifier, recordings: list[Recording], labels: tuple[str, ...], progress: Progress
) -> list[Answers]:
    model = classifier.model_
    # A fold's model may lack a class, and so number the others differently. Spare slots are unknown.
    numbers = np.full(model.slots + 1, UNKNOWN)
    numbers[: len(model.all_labels)] = [labels.index(label) for label in model.all_labels]
    shares, known = classifier.predict_proba(recordings), classifier.confidence(recordings) >= 0
    answers = []
    for recording, share, is_known in zip(recordings, shares, known, strict=True):
        verdict = share.argmax()
        best, said = np.array([verdict]), np.array([verdict if is_known else UNKNOWN])
        if model.window and len((decisions := classifier.stream().push_block(recording)).index):
            best, said = decisions.scores[:, : len(share)].argmax(axis=1), decisions.index
        logs, leads = np.log(share.clip(np.finfo(float).tiny)), np.full(len(labels), -np.inf)
        leads[numbers[: len(share)]] = logs - logs.mean()
        answers.append(Answers(numbers[best], numbers[said], leads))
        progress(len(answers) / len(recordings))
    return answers


class _Tally:
    """Adds up the progress of several parts. A copy that is sent to another process reports to no one."""

    def __init__(self, parts: int, progress: Progress = lambda share: None) -> None:
        self._shares, self._progress = [0.0] * parts, progress

    def __call__(self, part: int, share: float) -> None:
        self._shares[part] = share
        self._progress(sum(self._shares) / len(self._shares))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return _Tally, (len(self._shares),)
