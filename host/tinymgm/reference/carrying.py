"""Carrying what one model was taught into a newer one. mgm_restore_counts, in mgm_counts.h, does the same in C."""

import numpy as np

from tinymgm.reference.path_learning import TaughtPaths
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank


def _paths_by_label(model: Model) -> dict[str, np.ndarray]:
    """The lessons of each class that has any. Only a model that spots gestures keeps them."""
    if not (isinstance(model.scorer, Bank) and model.scorer.path_learning):
        return {}
    slots = zip(model.all_labels, TaughtPaths(model.scorer.path_learning, model.counts).bytes, strict=False)
    return {label: lessons for label, lessons in slots if lessons.any()}


def lessons_of(model: Model) -> set[tuple[str, bytes]]:
    """The label and the bytes of each lesson that the model keeps."""
    return {(label, each.tobytes()) for label, own in _paths_by_label(model).items() for each in own if each.any()}


def with_lessons_of(model: Model, taught: Model) -> tuple[Model, list[str]]:
    """`model` with the lessons of `taught`, each under its own label; and the labels whose lessons were left out.

    A class that `taught` knows only from lessons takes a spare slot, if there is one. Lessons that are paths suit any
    model whose tick is within an eighth of theirs. All other counts suit only the model that made them.
    """
    if not any(taught.counts):
        return model, []
    if model.hash == taught.hash and not any(model.counts):
        return model.with_taught(taught.taught_labels, taught.counts), []
    new, theirs = model.scorer, _paths_by_label(taught)
    if not (isinstance(taught.scorer, Bank) and taught.scorer.path_learning):
        return model, [] if model.counts == taught.counts else list(taught.all_labels)
    speed = (taught.signal.rate_hz / taught.scorer.tick) / (model.signal.rate_hz / new.tick)
    if not (isinstance(new, Bank) and new.path_learning) or abs(speed - 1) > 1 / 8:
        return model, list(theirs)
    newcomers = [label for label in taught.taught_labels if label in theirs and label not in model.all_labels]
    model = model.with_labels(newcomers[: model.slots - len(model.all_labels)])
    matcher = TaughtPaths(new.path_learning, model.counts)
    for slot, label in enumerate(model.all_labels):
        if label in theirs:
            matcher.merge(slot, theirs.pop(label))
    return model.with_taught(model.taught_labels, matcher.bytes.tobytes()), list(theirs)
