"""Test, then train: how well a model does while it is still learning."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tinymgm.estimator.classifier import Classifier
from tinymgm.estimator.labels import one_each
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError


@dataclass(frozen=True)
class OnlineResult:
    """What `predict_then_learn` found. `truth` and `answers` have a label for each recording, in the order tried."""

    truth: list[Any]
    answers: list[Any]  # None for the first recording of a class
    seconds: float  # the processor time that the run took

    @property
    def right(self) -> np.ndarray:
        return np.array([answer == label for answer, label in zip(self.answers, self.truth, strict=True)])

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def chance(self) -> float:
        """The accuracy of always answering the commonest class."""
        return max(Counter(self.truth).values()) / len(self.truth)

    @property
    def labels(self) -> list[Any]:
        return sorted(set(self.truth))

    @property
    def confusion(self) -> list[list[int]]:
        """Counts of recordings, by true label (row) and answer (column). Each class's first recording is left out."""
        pairs, labels = Counter(zip(self.truth, self.answers, strict=True)), self.labels
        return [[pairs[truth, answer] for answer in labels] for truth in labels]


def predict_then_learn(
    classifier: Classifier,
    recordings: list[Any],
    labels: Any,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> OnlineResult:
    """Shuffle the recordings, then let a fresh classifier with these settings predict each one before it learns it.

    The first recording of each class counts as wrong. These first recordings are learned together, before all others,
    because they also settle how the model turns samples into cells, which later recordings cannot change.
    """
    if classifier.ignore:
        raise InputError("test-then-train scores only classes, and ignores nothing; leave those recordings out")
    names = None if labels is None else one_each(labels, len(recordings), "labels")
    if names is None or all(isinstance(each, Recording) for each in recordings):
        takes = classifier.takes(recordings, names)
        classifier = replace(classifier, task=takes.task)
        kept = [number for number, each in enumerate(takes.recordings) if each.label not in takes.ignored]
        recordings = [takes.recordings[number] for number in kept]
        names = np.array([each.label for each in recordings]) if names is None else names[takes.origins[kept]]
    shuffled = np.random.default_rng(seed).permutation(len(recordings))
    firsts = np.unique(names[shuffled], return_index=True)[1]
    opening, rest = shuffled[np.sort(firsts)], np.delete(shuffled, firsts)
    if not len(rest):
        raise InputError("each class has only one recording, so none can be tested; record each class again")

    started = time.process_time()
    learner = Classifier(**classifier.get_params()).partial_fit([recordings[i] for i in opening], names[opening])
    answers: list[Any] = [None] * len(opening)
    for index in rest:
        answers += learner.predict([recordings[index]]).tolist()
        learner.partial_fit([recordings[index]], names[[index]])
        progress(len(answers) / len(recordings))
    return OnlineResult(names[[*opening, *rest]].tolist(), answers, time.process_time() - started)
