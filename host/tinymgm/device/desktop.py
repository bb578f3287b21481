"""The board behind emu://: the wearable's firmware, compiled for this computer and run through cffi."""

from functools import cache

import cffi
import numpy as np

from tinymgm_codegen.build.desktop import LoadedLibrary
from tinymgm_codegen.model import Model
from tinymgm_codegen.sources import firmware_files
from tinymgm_codegen.targets.application import application_files, storage_size

PAGE_SIZE = 1024
JOURNAL_SIZE = 2**18
_JOURNAL_RAM = 2**17
_RANGE_MG = 32767


def desktop_files(model: Model | None) -> dict[str, str]:
    return application_files(model, journal_ram=_JOURNAL_RAM) | firmware_files("boards/desktop/*.[ch]")


@cache
def _ffi() -> cffi.FFI:
    ffi = cffi.FFI()
    ffi.cdef(firmware_files("boards/desktop/desktop.h")["desktop.h"])
    return ffi


class DesktopBoard:
    """A board just switched on. Its clock moves only in `run`.

    Its sensor plays int16 `samples`, of 3 or 6 channels, over and over.
    """

    def __init__(
        self,
        model: Model | None,
        samples: np.ndarray | None = None,
        rate_hz: float = 50,
        storage: bytes | None = None,
        journal: bytes | None = None,
    ) -> None:
        self._library = LoadedLibrary(desktop_files(model), _ffi())
        self.world = self._library.c.desktop()
        if storage is None:
            storage = b"\xff" * storage_size(model, PAGE_SIZE)
        self.storage = bytearray(storage)
        self.world.storage = self._storage = _ffi().from_buffer("uint8_t[]", self.storage)
        self.world.storage_size, self.world.page_size = len(self.storage), PAGE_SIZE
        self.journal = bytearray(b"\xff" * JOURNAL_SIZE if journal is None else journal)
        self.world.journal = self._journal = _ffi().from_buffer("uint8_t[]", self.journal)
        self.world.journal_size = len(self.journal)
        self.world.rate_millihz, self.world.range_mg = round(rate_hz * 1000), _RANGE_MG
        self.world.channels = 3 if samples is None else samples.shape[1]
        if samples is not None:
            self.world.samples = self._samples = _ffi().from_buffer("int16_t[]", np.ascontiguousarray(samples))
            self.world.sample_count = len(samples)
        self.restart()

    def restart(self) -> None:
        """Start the firmware again on the storage and the journal as they are."""
        self._library.c.desktop_start()

    @property
    def shown(self) -> str:
        return _ffi().string(self.world.shown).decode(errors="replace")

    def run(self, milliseconds: int = 0, received: bytes = b"") -> bytes:
        """Give the board these bytes, then let that much time pass. Returns what it sent."""
        world, sent, done = self.world, [], False
        until = (world.millis + milliseconds) % 2**32
        with _ffi().from_buffer("uint8_t[]", received) as world.input:
            world.input_size = len(received)
            while not done:
                done = self._library.c.desktop_run(until)
                sent.append(_ffi().buffer(world.output, world.output_size)[:])
                world.output_size = 0
        return b"".join(sent)

    def close(self) -> None:
        self._library.close()
