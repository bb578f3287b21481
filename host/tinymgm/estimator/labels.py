"""Converting between a Python caller's labels, which may be numbers, and a model's labels, which are always text."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tinymgm.signals.bursts import Repetition
from tinymgm.signals.recording import Recording
from tinymgm.training.takes import Takes
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import LabelType, Model

_TYPE_OF_KIND: dict[str, LabelType] = {"i": "int", "u": "int", "f": "float", "b": "bool"}
_FROM_TEXT: dict[LabelType, Callable[[str], Any]] = {"str": str, "int": int, "float": float, "bool": "True".__eq__}


class LabelUse(NamedTuple):
    """What training made of one label."""

    label: str
    why: str | None  # why it is ignored, such as "as asked"; None for a class
    repetitions: int | None  # None unless it is a class whose gestures were cut from takes or marks


def label_uses(recordings: list[Recording], takes: Takes) -> list[LabelUse]:
    """Every label of the recordings, accounted for."""
    pieces = Counter(each.label for each in takes.recordings)
    cut = any(isinstance(each, Repetition) for each in takes.recordings)
    reasons = {label: "as no gesture was found in it" for label in labels_in(recordings) if not pieces[label]}
    reasons |= takes.ignored
    return [
        LabelUse(label, reasons.get(label), pieces[label] if cut and label not in reasons else None)
        for label in labels_in(recordings)
    ]


def one_each(values: Any, count: int, what: str) -> np.ndarray:
    """`values` as an array of numbers or of text. Raises, calling them `what`, unless there are `count` of them."""
    items = np.array([] if isinstance(values, str) or not np.iterable(values) else list(values), object)
    if items.shape not in ((count,), (count, 1)) or any(np.ndim(item) for item in items.flat):
        raise InputError(f"there are {count} recordings, but the {what} are shaped {items.shape}; give one for each")
    plain = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in items.flat]
    if any(item is None or (not isinstance(item, str) and str(item) in ("nan", "<NA>", "NaT")) for item in plain):
        raise InputError(f"some {what} are missing; give one for each recording")
    array = np.array(plain)
    return array if array.dtype.kind in _TYPE_OF_KIND else np.array([str(item) for item in plain], object)


def label_type_of(labels: np.ndarray) -> LabelType:
    return _TYPE_OF_KIND.get(labels.dtype.kind, "str")


def as_text(labels: Sequence[Any] | np.ndarray, label_type: LabelType) -> list[str]:
    """The texts that stand for these labels in a model."""
    texts = [str(float(label)) if label_type == "float" and np.isreal(label) else str(label) for label in labels]
    for text in texts:
        if str(_from_text(text, label_type)) != text:
            raise InputError(f"the label {text!r} is not of the type of the model's labels, {label_type}; rename it")
    return texts


def in_order(texts: Iterable[str], label_type: LabelType) -> list[str]:
    return sorted(texts, key=_FROM_TEXT[label_type])


def with_labels(recordings: list[Recording], labels: np.ndarray | None) -> list[Recording]:
    """The recordings, each with one of `labels`, or else its own, as text. One that has marks needs none."""
    names = [each.label for each in recordings] if labels is None else labels.tolist()
    if any(name is None and each.marks is None for each, name in zip(recordings, names, strict=True)):
        raise InputError("some labels are missing; give one for each recording")
    texts = (str(name) if each.marks is None else None for each, name in zip(recordings, names, strict=True))
    return [
        each if each.label == text else replace(each, label=text) for each, text in zip(recordings, texts, strict=True)
    ]


def labels_in(recordings: list[Recording]) -> list[str]:
    """The labels of the recordings and of their marks."""
    marked = {mark.label for each in recordings for mark in each.marks or ()}
    return sorted(marked | {each.label for each in recordings if each.label is not None})


def _from_text(text: str, label_type: LabelType) -> Any:
    try:
        return _FROM_TEXT[label_type](text)
    except ValueError:
        return None


def labels_of(model: Model) -> list[Any]:
    """The model's labels, in the type that it was trained with, such as int.

    If any label does not fit that type, as when a board was taught a class with a name, all are returned as text.
    """
    typed = [_from_text(text, model.label_type) for text in model.all_labels]
    return typed if list(map(str, typed)) == list(model.all_labels) else list(model.all_labels)
