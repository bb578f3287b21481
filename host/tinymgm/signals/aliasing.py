"""Telling when a vibration is probably too fast for the rate at which it was recorded."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from tinymgm.signals.gravity import MG_PER_UNIT
from tinymgm_codegen.model.signal import Signal

_PIECE, _MOST_PIECES = 256, 16  # So many pieces of so many samples are measured in each recording.
_ABOVE_NOISE_MG = 40  # A still sensor's noise stays under this.
_FURTHEST_MM = 8  # A machine that stands in one place sways less than this.


def may_be_aliased(recordings: Sequence[np.ndarray], signal: Signal) -> bool:
    """Whether a machine's vibration probably lies near or above half the rate, in a quarter or more of the recordings.

    Such a vibration shows up at some lower pitch, so no recording can prove it. But there are three signs.
    """
    return 4 * sum(_shows_signs(each, signal) for each in recordings if len(each) >= 16) >= max(len(recordings), 1)


def _shows_signs(samples: np.ndarray, signal: Signal) -> bool:
    size = min(len(samples), _PIECE)
    starts = np.linspace(0, len(samples) - size, min(len(samples) // size, _MOST_PIECES), dtype=int)
    pieces, taper = samples[starts[:, None] + np.arange(size), : signal.motion_channels], np.hanning(size)[:, None]
    spectra = fft.rfft((pieces - pieces.mean(axis=1, keepdims=True)) * taper, axis=1)[:, 1:]
    power = 2 * (np.abs(spectra) ** 2).sum(axis=2).mean(axis=0) / size / (taper**2).sum()
    strong = signal.unit != "raw" and power.sum() > _ABOVE_NOISE_MG**2
    # White noise has a quarter of its power in the top quarter of the pitches. With far more there, the vibration is
    # near half the rate. With about as much, and no mere noise, many faster vibrations have folded down.
    if power[3 * len(power) // 4 :].sum() > (0.2 if strong else 0.5) * power.sum():
        return True
    # A vibration near the rate itself looks like a slow one, for which the machine would have to sway far.
    peak = power.argmax()
    peak_mg, peak_hz = np.sqrt(power[max(peak - 2, 0) : peak + 3].sum()), (peak + 1) * signal.rate_hz / size
    sway_mm = 1000 * peak_mg / MG_PER_UNIT["m/s2"] / (2 * np.pi * peak_hz) ** 2
    return bool(strong and peak > 1 and peak_mg > _ABOVE_NOISE_MG and sway_mm > _FURTHEST_MM)
