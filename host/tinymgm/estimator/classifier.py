"""The Python interface: a scikit-learn style estimator over the integer model."""

import os
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from tinymgm.estimator.labels import as_text, label_type_of, label_uses, labels_of, one_each, with_labels
from tinymgm.estimator.settings import Settings
from tinymgm.reading.convert import as_recording, to_samples
from tinymgm.reference.scorer import whole_ticks
from tinymgm.reference.scorers import reference_for
from tinymgm.reference.ways import Ratings, way_for
from tinymgm.signals.doubts import odd_repetitions
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.model.file import load_model, save_model

if TYPE_CHECKING:
    from tinymgm.estimator.streaming import ClassifierStream


class Classifier(Settings):
    """Learns to label recordings: (samples, channels) arrays, DataFrames, or what `tinymgm.read` returns.

    docs/python.md lists the settings. `rate_hz` and `unit` describe bare arrays.
    """

    model_: Model

    @classmethod
    def from_model(cls, model: Model) -> Self:
        signal = model.signal
        classifier = cls(model.preset, signal.rate_hz, signal.unit, model.window, model.learns, task=model.task)
        classifier.repetitions = model.counter is not None
        classifier.model_ = model
        return classifier

    def fit(
        self,
        recordings: Any,
        labels: Any = None,
        groups: Any = None,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Self:
        """Train a model on the recordings. `groups` names each recording's person.

        Recordings from `tinymgm.read` bring their own labels or marks, and their people.
        """
        return self._train(recordings, labels, groups, progress=progress)

    def partial_fit(self, recordings: Any, labels: Any = None, classes: Any = None) -> Self:
        """Teach the model more recordings, each from a reset, as a board would.

        A new label, in `labels` or in `classes`, becomes a new class. If the classifier has no model yet, and is
        learnable or has the paper preset, this call trains one.
        """
        if not hasattr(self, "model_") and (self.learnable or self.preset == "paper"):
            self._train(recordings, labels, None, first_batch=True)
        else:
            self._count(recordings, labels)
        if classes is not None:
            self.model_ = self.model_.with_labels(as_text(classes, self.model_.label_type))
        return self

    def forget(self, label: Any) -> Self:
        """Drop what was taught of a class. The class keeps its place in `classes_`."""
        model = self._learning_model()
        if label not in labels_of(model):
            raise InputError(f"the model has no class {label!r}; it has {', '.join(model.all_labels)}")
        scorer = reference_for(model)
        scorer.forget(labels_of(model).index(label))
        self.model_ = model.with_taught(model.taught_labels, scorer.counts())
        return self

    def merge(self, other: "Classifier") -> Self:
        """Add the counts of `other`, matching classes by label.

        Both models must sort motion into the same cells, as two banks do if they were taught from one trained model.
        """
        if not isinstance(other, Classifier):
            raise InputError("merge takes a Classifier; open a model file with tinymgm.load")
        theirs = other._learning_model()
        model = self._learning_model().with_labels(theirs.all_labels)
        self.model_ = reference_for(model).merge(theirs, [model.all_labels.index(text) for text in theirs.all_labels])
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The labels, by class number."""
        return np.array(labels_of(self.model_))

    def predict(self, recordings: Any) -> np.ndarray:
        """The best class of each recording, scored from a reset. The answer is never unknown, however poor the fit."""
        scores = self._rate(recordings).scores
        return self.classes_[scores[:, : len(self.model_.all_labels)].argmax(axis=1)]

    def predict_proba(self, recordings: Any) -> np.ndarray:
        """The probability of each of `classes_`, in a row for each recording.

        For windows and bursts, the probabilities are calibrated on people or recordings that were left out of training.
        """
        nats = self._rate(recordings).scores[:, : len(self.model_.all_labels)] / self.model_.temperature
        odds = np.exp(nats - nats.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def confidence(self, recordings: Any) -> np.ndarray:
        """How far each recording's lead lies above the threshold for unknown. A negative value means unknown.

        The values are natural logarithms of odds, not on the scale from 0 to 100 of a decision's confidence.
        """
        return self._rate(recordings).lead / self.model_.temperature

    def score(self, recordings: Any, labels: Any = None) -> float:
        """The share of recordings that `predict` gets right."""
        items = self._recordings(recordings)
        truth, answers = _labels(items, labels), self.predict(items)
        as_numbers = truth.dtype.kind in "iufb" and answers.dtype.kind in "iufb"
        return float(np.mean(truth == answers if as_numbers else truth.astype(str) == answers.astype(str)))

    def stream(self, compiled: bool = False, sensitivity: int | None = None) -> "ClassifierStream":
        """A stream that decides as a board would. With `compiled` it runs the C scorer, which needs a compiler.

        `sensitivity` is from 0 to 100: a higher one answers unknown less often. None is the model's own.
        """
        from tinymgm.estimator.streaming import ClassifierStream

        self._fitted_model()
        return ClassifierStream(self, compiled, sensitivity)

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self._fitted_model(), path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params():
            raise InputError(f"there is no setting {min(unknown)!r}; there are {', '.join(self.get_params())}")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags  # only scikit-learn calls this

        inputs = InputTags(two_d_array=False, three_d_array=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def __repr__(self) -> str:
        given = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"Classifier({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def _train(self, recordings: Any, labels: Any, groups: Any, **details: Any) -> Self:
        # The training modules are slow to import, and a program that only scores does not need them.
        from tinymgm.training.confusion import confusions
        from tinymgm.training.pipeline import train

        items = _listed(recordings, self.rate_hz, self.unit)
        names = None if labels is None and any(item.marks is not None for item in items) else _labels(items, labels)
        if groups is None:
            groups = [f"{item.subject}" if item.subject else f"\n{number}" for number, item in enumerate(items)]
        people, takes = one_each(groups, len(items), "groups"), self.takes(items, names)
        job = self.job(items, names, people, takes, **details)
        counter = counter_for(job.signal.rate_hz, job.window is not None) if self.repetitions else None
        label_type = "str" if names is None else label_type_of(names)
        self.model_ = replace(train(job), label_type=label_type, counter=counter, options=self.as_options(takes.task))
        self.label_uses_ = label_uses(with_labels(items, names), takes)
        gestures = [each for each in takes.recordings if job.task == "gestures" and each.label not in takes.ignored]
        self.doubts_ = takes.doubts + odd_repetitions(gestures)
        self.confusions_ = confusions(self.model_, job) if job.worn != "fixed" or job.mirror else []
        return self

    def _count(self, recordings: Any, labels: Any) -> None:
        model = self._learning_model()
        items = self._recordings(recordings)
        names = _labels(items, labels)
        ignored = self.ignored_among(set(map(str, names)))
        rows = [row for row, name in enumerate(names) if str(name) not in ignored]
        texts = as_text(names[rows], model.label_type)
        model = model.with_labels(texts)
        scorer = reference_for(model)
        for row, text in zip(rows, texts, strict=True):
            scorer.reset()
            samples = whole_ticks(to_samples(items[row], model.signal), model.scorer.tick)
            for start in range(0, len(samples), scorer.block):
                scorer.count(samples[start : start + scorer.block], model.all_labels.index(text))
        self.model_ = model.with_taught(model.taught_labels, scorer.counts())

    def _fitted_model(self) -> Model:
        if not hasattr(self, "model_"):
            raise InputError("the classifier is not trained yet; call fit first")
        return self.model_

    def _learning_model(self) -> Model:
        if not (hasattr(self, "model_") and self.model_.learns):
            raise InputError('this classifier cannot learn more; fit one with learnable=True or preset="paper"')
        return self.model_

    def _recordings(self, recordings: Any) -> list[Recording]:
        signal = self._fitted_model().signal
        return _listed(recordings, self.rate_hz or signal.rate_hz, self.unit or signal.unit)

    def _rate(self, recordings: Any) -> Ratings:
        samples = [to_samples(item, self.model_.signal) for item in self._recordings(recordings)]
        return way_for(reference_for(self.model_)).rate(samples)


def load(path: str | os.PathLike[str]) -> Classifier:
    return Classifier.from_model(load_model(path))


def _listed(recordings: Any, rate_hz: float | None, unit: str | None) -> list[Recording]:
    one_array = isinstance(recordings, np.ndarray) and recordings.ndim == 2 and recordings.shape[1] <= 6
    if (
        one_array
        or isinstance(recordings, Recording | str)
        or hasattr(recordings, "columns")
        or not np.iterable(recordings)
    ):
        raise InputError("expected a list of recordings; put a single one in a list: [recording]")
    items = [as_recording(item, rate_hz, unit) for item in recordings]
    for item in items:
        if not len(item):
            raise InputError(f"{item.name}: has no samples; leave it out")
    return items


def _labels(recordings: list[Recording], labels: Any) -> np.ndarray:
    if not recordings:
        raise InputError("there are no recordings; give at least one of each class")
    return one_each([item.label for item in recordings] if labels is None else labels, len(recordings), "labels")
