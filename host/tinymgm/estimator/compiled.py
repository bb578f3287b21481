"""The exported C scorer on this computer, through cffi: the reference's answers, many times faster."""

from functools import cache

import cffi
import numpy as np

from tinymgm.reference import Decision, Decisions
from tinymgm_codegen.build.desktop import LoadedLibrary
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import UNKNOWN, Windows
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.c import c_files

_DECLARATIONS = """
void batch_reset(void);
size_t batch_push(const int16_t *samples, size_t count, int taught, int32_t *rows);
void batch_finish(int32_t *row);
void model_forget(int index);
uint8_t *model_counts(void);
bool model_counts_restored(void);
"""
_BLOCK = 2**20
_FIELDS = 4  # a row holds the sample, label, event and repetitions, and then the scores


@cache
def _ffi() -> cffi.FFI:
    ffi = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    return ffi


class CompiledStream:
    """The calls of `tinymgm.reference.Stream`, answered by the C scorer."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._library = LoadedLibrary(c_files(model, "model") | firmware_files("batch/*.c"), _ffi())
        self._c = self._library.c
        spans = model.decider.spans
        self._spacing = model.scorer.tick * (spans.hop if isinstance(spans, Windows) else spans.shortest)
        self.reset()

    def reset(self) -> None:
        self._c.batch_reset()
        self._samples = 0

    def push(self, samples: np.ndarray) -> list[Decision]:
        return self.push_block(samples).listed(self.model.all_labels)

    def learn(self, samples: np.ndarray, index: int) -> list[Decision]:
        return self.push_block(samples, index).listed(self.model.all_labels)

    def push_block(self, samples: np.ndarray, taught: int | None = None) -> Decisions:
        shaped = samples.reshape(len(samples), len(self.model.signal.channels))  # the C reads that many
        parts = []
        for start in range(0, len(shaped), _BLOCK):
            block = shaped[start : start + _BLOCK].astype(np.int16, order="C", casting="same_kind", copy=False)
            rows = np.empty((len(block) // self._spacing + 2, _FIELDS + self.model.slots), np.int32)
            count = self._c.batch_push(
                _ffi().from_buffer("int16_t[]", block),
                len(block),
                UNKNOWN if taught is None else taught,
                _ffi().from_buffer("int32_t[]", rows),
            )
            parts.append(self._decisions(rows[:count]))
            self._samples += len(block)
        return Decisions.join(parts, self.model.slots)

    def finish(self) -> Decision:
        row = np.empty((1, _FIELDS + self.model.slots), np.int32)
        self._c.batch_finish(_ffi().from_buffer("int32_t[]", row))
        return self._decisions(row).listed(self.model.all_labels)[0]

    def forget(self, index: int) -> None:
        self._c.model_forget(index)

    def counts(self) -> bytes:
        return bytes(_ffi().buffer(self._c.model_counts(), len(self.model.counts))) if self.model.learns else b""

    def restore(self, counts: bytes) -> None:
        _ffi().buffer(self._c.model_counts(), len(self.model.counts))[:] = counts
        self._c.model_counts_restored()

    def _decisions(self, rows: np.ndarray) -> Decisions:
        sample, label, event, repetitions = rows[:, :_FIELDS].T
        return Decisions(sample.astype(np.int64) + self._samples, label, event, rows[:, _FIELDS:], repetitions)
