"""Runs the exported C scorer on the host, through cffi. It gives the reference's answers, many times faster."""

from functools import cache

import cffi
import numpy as np

from tinymgm.reference import Decision, Decisions
from tinymgm_codegen.build.desktop import LoadedLibrary
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import UNKNOWN
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.c import c_files

_DECLARATIONS = """
void batch_reset(int sensitivity);
size_t batch_push(const int16_t *samples, size_t count, int taught, int32_t *rows, size_t most_rows);
void batch_finish(int32_t *row);
uint32_t batch_repetitions_of(int index);
void model_forget(int index);
uint8_t *batch_counts(void);
void batch_restore(const uint8_t *counts, size_t size);
"""
# The most samples that are passed to the C in one call, so that the sample numbers that it returns fit an int32.
_BLOCK = 2**20
_ROWS = 2**14  # the most decisions, a row each, that one call returns
_FIELDS = 5  # the numbers before the scores in a decision's row: sample, label, event, repetitions, confidence


@cache
def _ffi() -> cffi.FFI:
    ffi = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    return ffi


class CompiledStream:
    """A stream with the same methods as `tinymgm.reference.Stream`, which runs the C scorer."""

    def __init__(self, model: Model, sensitivity: int | None = None) -> None:
        self.model, self.sensitivity = model, model.with_sensitivity(sensitivity).sensitivity
        self._library = LoadedLibrary(c_files(model, "model") | firmware_files("batch/*.c"), _ffi())
        self._c = self._library.c
        self.reset()

    def reset(self) -> None:
        self._c.batch_reset(self.sensitivity)
        self._samples = 0

    def push(self, samples: np.ndarray) -> list[Decision]:
        return self.push_block(samples).listed(self.model.all_labels)

    def learn(self, samples: np.ndarray, index: int) -> list[Decision]:
        return self.push_block(samples, index).listed(self.model.all_labels)

    def push_block(self, samples: np.ndarray, taught: int | None = None) -> Decisions:
        # The C reads one value for each channel of each sample, so an array of any other size must fail here.
        left = samples.reshape(len(samples), len(self.model.signal.channels))
        left, parts = left.astype(np.int16, order="C", casting="same_kind", copy=False), []
        while len(block := left[:_BLOCK]):
            rows = np.empty((min(len(block), _ROWS), _FIELDS + self.model.slots), np.int32)
            count = self._c.batch_push(
                _ffi().from_buffer("int16_t[]", block),
                len(block),
                UNKNOWN if taught is None else taught,
                _ffi().from_buffer("int32_t[]", rows),
                len(rows),
            )
            parts.append(self._decisions(rows[:count]))
            taken = int(rows[-1, 0]) if count == len(rows) else len(block)
            left, self._samples = left[taken:], self._samples + taken
        return Decisions.join(parts, self.model.slots)

    def finish(self) -> Decision:
        row = np.empty((1, _FIELDS + self.model.slots), np.int32)
        self._c.batch_finish(_ffi().from_buffer("int32_t[]", row))
        return self._decisions(row).listed(self.model.all_labels)[0]

    def repetitions(self) -> list[int]:
        return [self._c.batch_repetitions_of(slot) for slot in range(self.model.slots)]

    def forget(self, index: int) -> None:
        self._c.model_forget(index)

    def counts(self) -> bytes:
        return bytes(_ffi().buffer(self._c.batch_counts(), len(self.model.counts))) if self.model.learns else b""

    def restore(self, counts: bytes) -> None:
        self._c.batch_restore(counts, len(counts))

    def _decisions(self, rows: np.ndarray) -> Decisions:
        sample, label, event, repetitions, confidence = rows[:, :_FIELDS].T
        return Decisions(
            sample.astype(np.int64) + self._samples, label, event, rows[:, _FIELDS:], repetitions, confidence
        )
