"""Teaching a board, and reading back what it has learned."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tinymgm.device.link import Link
from tinymgm.device.protocol import Store
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.limits import MAX_TAUGHT_LABEL_BYTES
from tinymgm_codegen.model import Model, check_label

_SHORTEST_GESTURE = 8
STORE_TROUBLES: dict[int, str] = {
    Store.NEWER: "the board's store has a newer format than its firmware, which neither reads nor overwrites it; "
    "update tinymgm, or flash the board to erase it",
    Store.FAILED: "the board's store is damaged or cannot be written; save what it knows with: tinymgm teach --save",
}


def read_taught(link: Link, model: Model) -> Model:
    """`model` with all that the board has been taught."""
    link.require_model(model)
    if not model.learns:
        return model
    link.hold()
    return model.with_taught(link.labels()[len(model.labels) :], link.counts())


def require_learner(link: Link) -> None:
    link.require_model()
    if not link.description.learns:
        raise TinymgmError(f"{link.name}: the board's model cannot learn; train it with --learnable and flash it again")
    if link.status.store == Store.NEWER:
        raise TinymgmError(f"{link.name}: {STORE_TROUBLES[Store.NEWER]}")


def check_lesson(link: Link, label: str) -> None:
    """Raise unless the board can be taught this label."""
    require_learner(link)
    check_label(label)
    labels = link.labels()
    if label not in labels and label.strip().casefold() == "unknown":
        raise InputError(
            f"{label!r} is what a model answers to motion of no class, and cannot be taught; "
            "to have a motion ignored, record it with `tinymgm record --ignore LABEL` and train again"
        )
    if label not in labels and len(labels) == link.status.slots:
        raise TinymgmError(f"{link.name}: the board has no room for a new class; teach one of: {', '.join(labels)}")
    if label not in labels and len(label.encode()) > MAX_TAUGHT_LABEL_BYTES:
        raise InputError(f"a label taught to a board may have {MAX_TAUGHT_LABEL_BYTES} bytes; shorten {label!r}")


def teach(link: Link, label: str, recordings: Sequence[np.ndarray]) -> int:
    """Teach int16 recordings, each from a reset, and have the board keep the result. Returns the class's number."""
    link.hold()
    check_lesson(link, label)
    longest, needed = max(map(len, recordings), default=0), link.description.window or _SHORTEST_GESTURE
    if longest < needed:
        raise InputError(f"a lesson takes at least {needed} samples, and this has {longest}; give a longer one")
    labels = link.labels()
    index = labels.index(label) if label in labels else link.add_class(label)
    before = b"" if link.description.window else link.counts()
    for samples in recordings:
        link.reset()
        deque(link.feed(samples, index), maxlen=0)
    # A board leaves out a gesture that is too brief. A class that has lessons may just have had these ones already.
    had_none = not np.array_split(np.frombuffer(before, np.uint8), link.status.slots)[index].any()
    if before and had_none and link.counts() == before:
        raise InputError("the gesture is too brief or too gentle for a lesson, and was not taught; train on it instead")
    _keep(link)
    return index


def doubts(link: Link, index: int, gestures: Sequence[np.ndarray]) -> list[str]:
    """What is wrong with the lessons of class `index`, which has just been taught `gestures`, in the wearer's words."""
    from tinymgm.evaluation.lessons import doubts_about  # It brings in the training modules, which are slow to import.

    if not (lessons := link.description.lessons):
        return []
    counts = link.counts()[index * lessons.slot_size :][: lessons.slot_size]
    return doubts_about(link.labels()[index], counts, link.description, gestures)


def forget(link: Link, label: str) -> None:
    """Drop what the class was taught. It keeps its label and number, and what it was trained on."""
    link.hold()
    require_learner(link)
    labels = link.labels()
    if label not in labels:
        raise InputError(f"{link.name}: the board has no class {label!r}; it has: {', '.join(labels)}")
    link.forget(labels.index(label))
    _keep(link)


def _keep(link: Link) -> None:
    link.save()
    if link.status.store in STORE_TROUBLES:
        raise TinymgmError(f"{link.name}: {STORE_TROUBLES[link.status.store]}")
