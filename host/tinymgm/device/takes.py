"""Turning what a board sent into recordings that `train` reads as they are."""

import numpy as np

from tinymgm.device.capture import Capture
from tinymgm.device.forwarder import Forwarder
from tinymgm.device.source import LiveSource, board_recording
from tinymgm.reading.options import Options
from tinymgm.reading.sources import abridged
from tinymgm.signals.expectations import NARROWEST_RANGE_MG, clipping_limit
from tinymgm.signals.gravity import MG_PER_UNIT, unit_shown
from tinymgm.signals.names import meaning
from tinymgm.signals.recording import AXES, Recording, default_channels
from tinymgm_codegen.errors import TinymgmError


def recordings_of(capture: Capture, options: Options) -> tuple[list[Recording], list[str]]:
    """The take as one recording for each stretch without a long gap, and notes and warnings to show the user."""
    source = capture.source
    stretches = capture.stretches() if len(capture) > 1 else []
    if not stretches:
        raise TinymgmError(f"{source.name}: no samples came, so nothing was kept")
    notes, unit = [source.rate_warning()], options.unit
    if isinstance(source, Forwarder):
        if source.damaged_lines:
            notes.append(f"damaged lines skipped: {len(source.damaged_lines)} (line {abridged(source.damaged_lines)})")
        samples = max(stretches, key=len)[:, : channels_wanted(options)]
        if not (unit or options.counts_per_g) and samples.shape[1] >= 3:
            unit = unit_shown(samples, capture.rate_hz)
            notes.append(
                f"the unit is taken to be {unit}, from the size of gravity; if it is not, give --unit"
                if unit
                else "the unit cannot be told, so the values are kept as they came; give --unit to record or to train"
            )
    elif options.unit or options.counts_per_g:
        notes.append("the board states its own unit, so the one that was given is not used")
    recordings = [as_recording(samples, capture.rate_hz, source, options, unit) for samples in stretches]
    if len(recordings) > 1:
        notes.append(f"long gaps cut the take into {len(recordings)} recordings")
    longest = max(recordings, key=len)
    if longest.unit == "mg" and (limit := clipping_limit(np.rint(longest.samples))) and limit >= NARROWEST_RANGE_MG:
        notes.append(f"clipped at {limit / 1000:.2g} g; give the sensor a wider range (tinymgm flash sets 8 g)")
    return recordings, [note for note in notes if note]


def as_recording(
    samples: np.ndarray, rate_hz: float, source: LiveSource, options: Options, unit: str | None
) -> Recording:
    """A board's samples as a recording, turned to the axes that the user asked for.

    `unit` applies only to a Forwarder (a sketch that prints lines of numbers), and is None if it is not known.
    tinymgm's own firmware always sends milli-g and milli-rad/s.
    """
    if isinstance(source, Forwarder):
        recording = _from_forwarder(samples[:, : channels_wanted(options)], rate_hz, options, unit)
    else:
        recording = board_recording(samples, rate_hz)
    if options.axes is not None:
        _turn(recording, options.axes)
    return recording


def channels_wanted(options: Options) -> int | None:
    """How many channels the user asked for, by count or by name."""
    return len(options.channels) if isinstance(options.channels, tuple) else options.channels


def _from_forwarder(samples: np.ndarray, rate_hz: float, options: Options, unit: str | None) -> Recording:
    width = samples.shape[1]
    unit = unit if width >= 3 else "raw"
    named = options.channels if isinstance(options.channels, tuple) else ()
    names = (*named, *default_channels(width, unit or "mg")[len(named) :])[:width]
    mg_per_value = 1000 / options.counts_per_g if options.counts_per_g else MG_PER_UNIT.get(unit or "raw")
    if unit == "raw" or not mg_per_value:
        return Recording(samples, rate_hz, "raw", names)
    return Recording(samples * ([mg_per_value] * 3 + [1] * (width - 3)), rate_hz, "mg", AXES + names[3:])


def _turn(recording: Recording, axes: np.ndarray) -> None:
    """Turn the acceleration by the matrix `axes`, in place.

    Later sets of three channels, such as a gyroscope's, turn too if the channels have only default names, or if the
    set's names mean x, y and z. Files that are read follow the same rule.
    """
    names = recording.channels
    unnamed = names == default_channels(len(names), recording.unit)
    for start in range(0, len(names) - 2, 3):
        vector = slice(start, start + 3)
        if start == 0 or unnamed or tuple(meaning(name).axis for name in names[vector]) == AXES:
            # A reflection reverses the sense of turns, so a gyroscope changes sign once more.
            is_acceleration = start == 0 or meaning(names[start]).sensor in ("acceleration", "linear", "gravity")
            handedness = 1 if is_acceleration else round(np.linalg.det(axes))
            recording.samples[:, vector] = handedness * recording.samples[:, vector] @ axes
