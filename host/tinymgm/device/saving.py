"""Writing a take to its file as it comes, so that a kill, a closed terminal or a full disk keeps what came."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tinymgm.device.capture import Capture
from tinymgm.device.takes import as_recording
from tinymgm.reading.options import Options
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.files import cannot_write, write_file, write_numbered_file


class TakeFile:
    """A take's file: LABEL.001.csv, or the next free number. `train` can read it as soon as it has its first rows."""

    def __init__(self, capture: Capture, options: Options, folder: Path, label: str, subject: str | None) -> None:
        self.path: Path | None = None
        self._capture, self._options, self._subject = capture, options, subject
        self._folder, self._name = folder, label_to_name(label)
        self._written = 0
        self._last_time_s = 0.0

    def catch_up(self) -> None:
        """Append the samples that came since the last call. A lost sample leaves a gap in the times."""
        rate_hz = self._capture.rate_so_far_hz
        if not rate_hz or len(self._capture) < max(2, self._written + 1):
            return
        places, values = self._capture.since(self._written)
        previous = self._capture.place(max(self._written - 1, 0))
        times_s = self._last_time_s + (places - previous) / rate_hz
        recording = as_recording(values, rate_hz, self._capture.source, self._options, self._options.unit)
        content = self._csv(recording, times_s)
        if self.path:
            _append(self.path, content.partition(b"\n")[2])
        else:
            self.path = self._new_file(content)
        self._written, self._last_time_s = self._written + len(places), times_s[-1]

    def finish(self, recordings: list[Recording]) -> list[Path]:
        """Replace the rows written so far with the finished recordings, a file for each, and return the paths.

        Those recordings have the final rate and unit, and no gaps. If writing fails, the rows stay as they came.
        """
        first, *others = map(self._csv, recordings)
        self.path = self.path or self._new_file(first)
        added: list[Path] = []
        try:
            added.extend(map(self._new_file, others))
            if self.path.read_bytes() != first:
                write_file(self.path, first)
        except TinymgmError:
            for path in added:
                path.unlink()
            raise
        return [self.path, *added]

    def discard(self) -> None:
        if self.path:
            self.path.unlink()
            self.path = None

    def _csv(self, recording: Recording, times_s: np.ndarray | None = None) -> bytes:
        return plain_csv(replace(recording, subject=self._subject), times_s).encode()

    def _new_file(self, content: bytes) -> Path:
        return write_numbered_file(lambda number: self._folder / f"{self._name}.{number:03}.csv", content)


def _append(path: Path, rows: bytes) -> None:
    """Append rows to the file. A failed write is undone, since half a row would read as a wrong number."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(rows)
    except OSError as error:
        with suppress(OSError):
            os.truncate(path, size)
        raise cannot_write(path, error) from error
