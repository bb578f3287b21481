"""A model as a board takes it: one block of bytes, and the description that it gives a host."""

import zlib

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import Model, Task
from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.decider import AS_TRAINED
from tinymgm_codegen.model.packing import pack
from tinymgm_codegen.model.path_learning import PathLearning
from tinymgm_codegen.model.signal import Signal

RECORDER_SIGNAL = Signal(50.0, "mg", ("x", "y", "z"), (1.0, 1.0, 1.0), peak=8000)


class Description(msgspec.Struct, frozen=True):
    """What a board tells a host about its model, so that the host does not need the model's file."""

    signal: Signal
    window: int | None = None
    learns: bool = False
    repetitions: bool = False
    counts_crc: int = 0  # the CRC-32 of the counts that the firmware was built with
    task: Task | None = None  # Firmware from before 0.3.0 gives none of the fields from here on.
    tick: int | None = None  # in samples
    sensitivity: int = AS_TRAINED  # what the board starts with
    lessons: PathLearning | None = None  # how a spotting model keeps lessons, with which a host can judge them


def describe(model: Model | None) -> Description:
    if model is None:
        return Description(RECORDER_SIGNAL)
    counts = model.learns, model.counter is not None, zlib.crc32(model.counts)
    lessons = model.scorer.path_learning if isinstance(model.scorer, Bank) else None
    return Description(model.signal, model.window, *counts, model.task, model.scorer.tick, model.sensitivity, lessons)


def model_bytes(model: Model) -> bytes:
    """The model as the block of bytes that the C function `mgm_load` takes."""
    if not model.has_bytes:
        raise InputError(
            "a model of the paper preset has no bytes that a board could load; "
            "export it with --format c, or train it with another preset"
        )
    taught = model.counts if any(model.counts) else b""
    return pack(model, model.hash, model.all_labels, msgspec.json.encode(describe(model)), taught)
