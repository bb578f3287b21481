"""The one conversion from recordings to the integers that a model scores."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from tinymgm.signals.arrays import as_recording
from tinymgm.signals.expectations import signal_for
from tinymgm.signals.gravity import holds_gravity
from tinymgm.signals.recording import LARGEST_VALUE, Recording, default_channels
from tinymgm.signals.resample import MOST_DOWNSAMPLING, MOST_UPSAMPLING, rate_after, resampled
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.signal import Signal

__all__ = ["as_recording", "signal_for", "to_sample_blocks", "to_samples"]

_BLOCK_SAMPLES = 2**17
_CLIPPED = "some values do not fit the model's 16 bits (32.767 g for acceleration), and are clipped, as on a board"


def to_samples(recording: Recording, signal: Signal) -> np.ndarray:
    """The recording as a model's input: int16, shaped (samples, channels), at the rate and scales in `signal`.

    If nothing has to change, the recording's own array is returned, not a copy.
    """
    same_rate = rate_after(recording.rate_hz, signal.rate_hz) == recording.rate_hz
    blocks = to_sample_blocks([recording], signal)
    as_it_is = same_rate and set(signal.scales) == {1} and _channel_order(recording, signal) is None
    if recording.samples.dtype == np.int16 and as_it_is:
        return recording.samples
    return np.concatenate([np.empty((0, len(signal.channels)), np.int16), *blocks])


def to_sample_blocks(pieces: Iterable[Recording], signal: Signal) -> Iterator[np.ndarray]:
    """As `to_samples`, but for one recording that arrives in successive parts. Yields blocks of samples."""
    rest = iter(pieces)
    first = next(rest)
    order = _channel_order(first, signal)
    _check_fit(first, signal)
    # As on a board, readings become integers first, and are resampled then.
    blocks = (
        _integers(piece.samples[start : start + _BLOCK_SAMPLES, order or slice(None)], signal, warns=not first.source)
        for piece in chain([first], rest)
        for start in range(0, len(piece), _BLOCK_SAMPLES)
    )
    return filter(len, resampled(blocks, first.rate_hz, signal.rate_hz))


def _integers(block: np.ndarray, signal: Signal, warns: bool) -> np.ndarray:
    """Values past 16 bits are clipped. Reading notes that for a file, so only an array needs the warning."""
    scaled = block * np.array(signal.scales, float)
    if warns and max(scaled.max(), -scaled.min()) > LARGEST_VALUE + 1:
        warnings.warn(_CLIPPED, stacklevel=2)
    return to_int16(scaled)


def _channel_order(recording: Recording, signal: Signal) -> list[int] | None:
    """The indices of the recording's channels that the model takes, in the model's order. None means all, unmoved."""
    have, need = recording.channels, signal.channels
    if recording.unit == "raw" and signal.unit != "raw":
        raise InputError(
            f"{recording.name}: holds raw values, but the model takes acceleration; give --unit g, mg or m/s2"
        )
    if have == need:
        return None
    if recording.unit != "raw" and signal.unit == "raw":
        raise InputError(f"{recording.name}: was converted to milli-g, but the model takes raw values; give --unit raw")
    unnamed = [names == default_channels(len(names), signal.unit) for names in (have, need)]
    if not all(unnamed) and set(need) <= set(have):
        return [have.index(name) for name in need]
    if len(have) != len(need):
        raise InputError(
            f"{recording.name}: has {len(have)} channels, but the model takes {len(need)} ({', '.join(need)}); "
            "choose them with --channels"
        )
    if not any(unnamed) and (signal.unit != "raw" or set(have) & set(need)):
        raise InputError(
            f"{recording.name}: has the channels {', '.join(have)}, but the model takes {', '.join(need)}; "
            "give the columns those names and units"
        )
    return None


def _check_fit(recording: Recording, signal: Signal) -> None:
    if not 1 / MOST_UPSAMPLING <= recording.rate_hz / signal.rate_hz <= MOST_DOWNSAMPLING:
        raise InputError(
            f"{recording.name}: its {recording.rate_hz:g} Hz is too far from the model's {signal.rate_hz:g} Hz; "
            "check its times or --rate"
        )
    if signal.gravity is None or not signal.spatial or not len(recording):
        return
    gravity = recording.gravity
    if gravity is None:
        gravity = holds_gravity(recording.samples, recording.rate_hz)
    # No sensor stays under 16 mg, even in free fall.
    some = recording.samples[:: len(recording) // 256 + 1, :3]
    if signal.gravity and not gravity and some.dtype.kind == "f" and np.abs(some).max() < 16 and (some % 1).any():
        raise InputError(
            f"{recording.name}: its values are far too small for milli-g; if they are in g, say so as unit"
        )
    if gravity is not None and gravity != signal.gravity:
        holds, trained = ("holds gravity", "without") if gravity else ("holds no gravity", "with")
        raise InputError(
            f"{recording.name}: {holds}, but the model was trained {trained} it; "
            f"record acceleration {trained} gravity, or check the unit"
        )
