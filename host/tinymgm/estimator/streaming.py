"""A stream that decides as a board would, but takes samples in the classifier's unit and answers with its labels."""

from collections.abc import Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from tinymgm.estimator.compiled import CompiledStream
from tinymgm.estimator.labels import as_text, labels_of, one_each
from tinymgm.reading.convert import as_recording, to_samples
from tinymgm.reference import Decision, Decisions, Stream
from tinymgm.signals.recording import Recording

if TYPE_CHECKING:
    from tinymgm.estimator.classifier import Classifier


class ClassifierStream:
    """A stream through a classifier's model. It takes one sample or many at a time, at the model's rate.

    How the samples are split into calls changes nothing. As on a board, what is taught belongs to the model: the
    classifier and all its streams share it.
    """

    _stream: Stream | CompiledStream
    _labels: list[Any]

    def __init__(self, classifier: "Classifier", compiled: bool, sensitivity: int | None) -> None:
        self._classifier, self._compiled, self._sensitivity = classifier, compiled, sensitivity
        self._begun = False
        self._open()

    def push(self, samples: Any) -> list[Decision]:
        """The decisions that these samples complete."""
        return self.push_block(samples).listed(self._labels)

    def push_block(self, samples: Any) -> Decisions:
        """Like `push`, but return the decisions as arrays, which is quicker when there are many."""
        self._follow()
        return self._stream.push_block(self._integers(samples))

    def learn(self, samples: Any, label: Any) -> list[Decision]:
        """Like `push`, but also teach the samples to the model as the class `label`. A new label adds a class."""
        integers, model = self._integers(samples), self._classifier._learning_model()
        (text,) = as_text(one_each([label], 1, "labels"), model.label_type)
        self._classifier.model_ = model = model.with_labels([text])
        self._follow()
        decisions = self._stream.push_block(integers, model.all_labels.index(text))
        self._classifier.model_ = self._model = model.with_taught(model.taught_labels, self._stream.counts())
        return decisions.listed(self._labels)

    def finish(self) -> Decision:
        """One decision on all the samples since the reset, made at once. Use it to judge a whole recording."""
        decision = self._stream.finish()
        return decision._replace(label=dict(enumerate(self._labels)).get(decision.index))

    def repetitions(self) -> dict[Any, int]:
        """The repetitions of each class since the reset, for a model that counts them."""
        return dict(zip(self._labels, self._stream.repetitions(), strict=False))

    def reset(self) -> None:
        self._stream.reset()

    def _open(self) -> None:
        self._model = self._classifier.model_
        self._labels = labels_of(self._model)
        self._stream = (CompiledStream if self._compiled else Stream)(self._model, self._sensitivity)

    def _follow(self) -> None:
        """Take on the classifier's current model, if it was trained or taught other than through this stream."""
        model = self._classifier.model_
        if model.scorer is not self._model.scorer:
            self._open()
        elif model is not self._model:
            self._stream.restore(model.counts)
            self._model, self._labels = model, labels_of(model)

    def _integers(self, samples: Any) -> np.ndarray:
        signal, unit = self._model.signal, self._classifier.unit or self._model.signal.unit
        if isinstance(samples, Recording):
            return to_samples(samples, signal)
        if not isinstance(samples, Sized):
            samples = [samples]
        if not len(samples):
            return np.zeros((0, len(signal.channels)), np.int16)
        if len(signal.channels) > 1 and not hasattr(samples, "columns") and np.isscalar(next(iter(samples))):
            samples = [samples]
        integers = to_samples(as_recording(samples, signal.rate_hz, unit, signal if self._begun else None), signal)
        # Only the first samples are checked for a wrong unit, as a later moment of free fall would look like one.
        self._begun = True
        return integers
