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
    right: np.ndarray  # for each recording, in the order tried
    labels: list[Any]
    confusion: list[list[int]]  # by true label (row) and answer (column), without each class's first recording
    seconds: float  # the processor time that the run took

    def as_dict(self) -> dict[str, Any]:
        return {
            "accuracy": float(self.right.mean()),
            "second_half_accuracy": float(self.right[len(self.right) // 2 :].mean()),
            "chance": (max(map(sum, self.confusion)) + 1) / len(self.right),
            "split": "test-then-train",
            "seconds": self.seconds,
            "recordings": len(self.right),
            "labels": self.labels,
            "confusion": self.confusion,
        }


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
    pairs = []
    for index in rest:
        pairs.append((names[index], learner.predict([recordings[index]])[0]))
        learner.partial_fit([recordings[index]], names[[index]])
        progress(len(pairs) / len(rest))
    right, counts = [False] * len(opening) + [truth == answer for truth, answer in pairs], Counter(pairs)
    classes = sorted(names[opening].tolist())
    confusion = [[counts[truth, answer] for answer in classes] for truth in classes]
    return OnlineResult(np.array(right), classes, confusion, time.process_time() - started)
