"""Captures as recordings that `train` reads as they are."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from tinymgm.device.capture import Capture
from tinymgm.device.forwarder import Forwarder
from tinymgm.reading.options import Options
from tinymgm.reading.plain import label_to_name, plain_csv
from tinymgm.reading.sources import abridged
from tinymgm.signals.expectations import NARROWEST_RANGE_MG, clipping_limit
from tinymgm.signals.gravity import MG_PER_UNIT, unit_shown
from tinymgm.signals.names import meaning
from tinymgm.signals.recording import AXES, Recording, default_channels
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.files import write_file


def recordings_of(capture: Capture, options: Options) -> tuple[list[Recording], list[str]]:
    """One recording for each unbroken stretch, and what the user should know of them."""
    source = capture.source
    stretches = capture.stretches() if len(capture) > 1 else []
    if not stretches:
        raise TinymgmError(f"{source.name}: no samples came, so nothing was kept")
    notes = [source.rate_warning()]
    if isinstance(source, Forwarder):
        if source.damaged_lines:
            notes.append(f"damaged lines skipped: {len(source.damaged_lines)} (line {abridged(source.damaged_lines)})")
        recordings, unit_note = _in_unit(stretches, capture.rate_hz, options)
        notes.append(unit_note)
    else:
        recordings = [Recording(np.rint(samples), capture.rate_hz, "mg", AXES) for samples in stretches]
        if options.rate_hz or options.unit or options.channels:
            notes.append("the board states its own rate, unit and channels, so those that were given are not used")
    if options.axes is not None:
        for recording in recordings:
            _turn(recording, options.axes)
    if len(recordings) > 1:
        notes.append(f"long gaps cut the take into {len(recordings)} recordings")
    longest = max(recordings, key=len)
    if longest.unit == "mg" and (limit := clipping_limit(np.rint(longest.samples))) and limit >= NARROWEST_RANGE_MG:
        notes.append(f"clipped at {limit / 1000:.2g} g; give the sensor a wider range (tinymgm flash sets 8 g)")
    return recordings, [note for note in notes if note]


def _turn(recording: Recording, axes: np.ndarray) -> None:
    """As `read` does it: a gyroscope turns with the accelerometer, and channels that are named otherwise stay."""
    names = recording.channels
    unnamed = names == default_channels(len(names), recording.unit)
    for start in range(0, len(names) - 2, 3):
        vector = slice(start, start + 3)
        if start == 0 or unnamed or tuple(meaning(name).axis for name in names[vector]) == AXES:
            recording.samples[:, vector] = recording.samples[:, vector] @ axes


def _in_unit(stretches: list[np.ndarray], rate_hz: float, options: Options) -> tuple[list[Recording], str | None]:
    """A forwarder names neither its unit nor its channels."""
    named = options.channels if isinstance(options.channels, tuple) else ()
    wanted = options.channels if isinstance(options.channels, int) else len(named) or None
    stretches = [samples[:, :wanted] for samples in stretches]
    width = stretches[0].shape[1]
    unit, note = options.unit if width >= 3 else "raw", None
    if unit is None:
        unit = unit_shown(max(stretches, key=len), rate_hz)
        note = (
            f"the unit is taken to be {unit}, from the size of gravity; if it is not, give --unit"
            if unit
            else "the unit cannot be told, so the values are kept as they came; give --unit to record or to train"
        )
    names = (*named, *default_channels(width, unit or "mg")[len(named) :])[:width]
    if unit not in MG_PER_UNIT:
        return [Recording(samples, rate_hz, "raw", names) for samples in stretches], note
    scales = [MG_PER_UNIT[unit]] * 3 + [1] * (width - 3)
    return [Recording(samples * scales, rate_hz, "mg", AXES + names[3:]) for samples in stretches], note


def save_take(recording: Recording, folder: Path, label: str, subject: str | None) -> Path:
    """As LABEL.001.csv, or under the next number that is free, even if another command is saving too."""
    text = plain_csv(replace(recording, subject=subject))
    for number in count(1):
        path = folder / f"{label_to_name(label)}.{number:03}.csv"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        write_file(path, text)
    except BaseException:
        path.unlink()
        raise
    return path
