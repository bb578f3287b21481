"""What a model expects of its input, learned from its training data, and warnings when later data departs from it."""

from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import cast

import numpy as np

from tinymgm.signals.arrays import check_rate, check_unit
from tinymgm.signals.gravity import holds_gravity, postures
from tinymgm.signals.names import meaning
from tinymgm.signals.recording import LARGEST_VALUE, Recording
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.signal import Signal, Unit

NARROWEST_RANGE_MG = 1400  # No sensor clips below this. Values that stay flat at less are only gravity, at rest.
_MOST_POSTURES = 48
_RARE_POSTURES = 0.02
_SAME_POSTURE = np.cos(np.radians(12))
_STRANGE_POSTURE = np.cos(np.radians(25))
_SENSOR_RANGES_MG = (2000, 4000, 8000, 16000)
# Channels are scaled to peak at no more than this: half of int16's range, so that later data may be larger.
_LARGEST_SCALED = 2**14
_FEWEST_LEVELS = 256
_FEWEST_STEPS = 4
# A value over this many times as large as the rest of its channel (see _range) is a glitch. The channel is not
# scaled down to fit it.
_OUTLIER = 20


def signal_for(recordings: Sequence[Recording], rate_hz: float | None, unit: str | None) -> Signal:
    """Describes the input of a model for these recordings.

    `unit` is the unit of any plain arrays that the model is given later. `rate_hz` defaults to the recordings' median.
    """
    if not recordings:
        raise InputError("there are no recordings")
    first = recordings[0]
    for other in recordings:
        if (other.unit, len(other.channels)) != (first.unit, len(first.channels)):
            raise InputError(
                f"{other.name} has {len(other.channels)} channels ({other.unit}), but "
                f"{first.source or 'the first'} has {len(first.channels)} ({first.unit}); all must have the same"
            )
    unit = "raw" if first.unit == "raw" else unit or "mg"
    check_unit(unit)
    rate_hz = check_rate(median_low(each.rate_hz for each in recordings) if rate_hz is None else rate_hz)
    peaks, whole, low, high = map(np.array, zip(*map(_range, _by_channel(recordings)), strict=True))
    usual = np.maximum(high, -low)
    if unit != "raw" and usual[:3].max() > LARGEST_VALUE + 1:
        worst = max(recordings, key=lambda each: np.abs(each.samples[:, :3].astype(float)).max(initial=0))
        raise InputError(
            f"{worst.name}: reaches {peaks[:3].max() / 1000:.3g} g, but a model holds 32.767 g at most; "
            "check the unit, or give --unit raw, which scales the values to fit"
        )
    scales = _scales(first.channels, np.where(usual > 0, np.minimum(peaks, _OUTLIER * usual), peaks), whole, unit)
    for name, start, swing, scale in zip(first.channels, low, high - low, scales, strict=True):
        if 0 < swing * scale < _FEWEST_STEPS and abs(start) * scale > _FEWEST_LEVELS and scale != 1:
            raise InputError(
                f"{first.source or 'the data'}: the channel {name} varies by {swing:.3g} around {start:.6g}, "
                "which 16 bits cannot show; subtract that offset, or leave the channel out"
            )
    peak = int(min(np.rint(peaks * scales)[:3].max(), 32768))
    gravity = _gravity(recordings) if unit != "raw" else None
    seen = _usual_postures(recordings) if gravity else ()
    return Signal(rate_hz, cast(Unit, unit), first.channels, tuple(scales.tolist()), gravity, peak, seen)


def _by_channel(recordings: Sequence[Recording]) -> Iterator[list[np.ndarray]]:
    """Yields each channel's values in each recording. Recordings may have the same channels in another order."""
    names = recordings[0].channels
    reordered = {each.channels for each in recordings if set(each.channels) == set(names)} - {names}
    for at, name in enumerate(names):
        yield [each.samples[:, each.channels.index(name) if each.channels in reordered else at] for each in recordings]


def _range(parts: list[np.ndarray]) -> tuple[float, bool, float, float]:
    """A channel's largest absolute value, whether int16 holds it exactly, and its ends without the outermost 0.2%."""
    step = sum(map(len, parts)) // 100_000 + 1
    some = np.concatenate([part[::step] for part in parts], dtype=float)
    low, high = min(float(part.min(initial=0)) for part in parts), max(float(part.max(initial=0)) for part in parts)
    exact = low >= -32768 and high <= LARGEST_VALUE and all((part == part.round()).all() for part in (some, *parts))
    usual_low, usual_high = np.quantile(some, [0.002, 0.998], method="nearest")
    return max(high, -low), exact, usual_low, usual_high


def _scales(names: tuple[str, ...], peaks: np.ndarray, whole: np.ndarray, unit: str) -> np.ndarray:
    """The power of ten to multiply each channel by, so that its values make good use of 16 bits.

    Channels with similar peaks share a scale, to stay comparable. Milli-g, milli-rad/s and whole numbers keep 1.
    """
    fixed = whole.copy()
    peaks = peaks.copy()
    if unit != "raw":
        fixed |= [index < 3 or meaning(name).unit == "mrad/s" for index, name in enumerate(names)]
        for start in range(3, len(names) - 2, 3):
            vector = slice(start, start + 3)
            fixed[vector], peaks[vector] = fixed[vector].all(), peaks[vector].max()
    scales = np.ones(len(names))
    scale = 0.0
    for index in np.argsort(-peaks):
        if not fixed[index]:
            if peaks[index] * scale < _FEWEST_LEVELS:
                scale = 10.0 ** np.clip(np.floor(np.log10(_LARGEST_SCALED) - np.log10(peaks[index])), -30, 30)
            scales[index] = scale
    return scales


def _gravity(recordings: Sequence[Recording]) -> bool | None:
    known = {each.gravity: each for each in recordings}
    if True in known and False in known:
        raise InputError(
            f"{known[False].name} holds no gravity, but {known[True].name} does; train on one kind of acceleration"
        )
    found = set(known) | {
        holds_gravity(each.samples, each.rate_hz) for each in recordings if each.gravity is None and len(each)
    }
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def _directions(means: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(means, axis=1, keepdims=True)
    return (means / np.maximum(lengths, 1))[lengths[:, 0] > 500]


def _usual_postures(recordings: Sequence[Recording]) -> tuple[tuple[int, int, int], ...]:
    """A few directions of gravity, in milli-g, such that almost every direction in the recordings is near one."""
    seen = _directions(np.concatenate([postures(each.samples, each.rate_hz) for each in recordings if len(each)]))
    seen = seen[:: len(seen) // 1000 + 1]
    near = seen @ seen.T > _SAME_POSTURE
    left = np.ones(len(seen), bool)
    chosen: list[tuple[int, int, int]] = []
    while len(chosen) < _MOST_POSTURES and left.sum() > _RARE_POSTURES * len(seen):
        best = near[left].sum(axis=0).argmax()
        left &= ~near[best]
        x, y, z = (round(1000 * part) for part in seen[best].tolist())
        chosen.append((x, y, z))
    return tuple(chosen)


class SignalWarning(str):
    """A sentence for the user. Warnings that differ only in their figures have the same `kind`."""

    kind: str

    def __new__(cls, text: str, kind: str = "") -> "SignalWarning":
        warning = super().__new__(cls, text)
        warning.kind = kind
        return warning


def signal_warnings(samples: np.ndarray, signal: Signal) -> list[SignalWarning]:
    """Warnings that the sensor clips, or is worn another way round than in training.

    `samples` should be a second or more of the model's int16 input.
    """
    if len(samples) < 8:
        return []
    found = {"clipping": _clipping(samples, signal), "posture": _strange_posture(samples, signal)}
    return [SignalWarning(text, kind) for kind, text in found.items() if text]


def clipping_limit(samples: np.ndarray) -> int | None:
    """The absolute value at which the first three channels are clipped, or None if they are not."""
    sizes = np.abs(samples[:, :3].astype(np.int32))
    limit = int(sizes.max())
    # Values within 0.2% of the limit count as on it, since a sensor's positive and negative limits differ slightly.
    # A natural peak spends more samples just below its top than on it, while a clipped one stays on the top.
    on_limit = sizes >= limit - limit // 500
    just_below = np.count_nonzero(sizes >= 0.95 * limit) - np.count_nonzero(on_limit)
    hits = np.count_nonzero(on_limit)
    if any(abs(limit / each - 1) < 0.03 for each in _SENSOR_RANGES_MG):
        cut = hits >= 4 and 2 * hits > just_below
    else:
        cut = np.count_nonzero(on_limit[1:] & on_limit[:-1]) >= 3 and hits > just_below
    return limit if cut and on_limit.mean(axis=0).max() < 0.9 else None


def _clipping(samples: np.ndarray, signal: Signal) -> str | None:
    limit = clipping_limit(samples)
    if limit is not None and limit >= LARGEST_VALUE:
        return f"values are clipped at {limit}, the most that the model takes; check the unit"
    if limit is None or not signal.spatial or limit < NARROWEST_RANGE_MG or limit > 0.95 * signal.peak:
        return None
    return (
        f"clipped at {limit / 1000:.2g} g ({limit} mg), but the training data reached {signal.peak / 1000:.3g} g; "
        "set the sensor to a wider range"
    )


def _strange_posture(samples: np.ndarray, signal: Signal) -> str | None:
    if not signal.postures:
        return None
    now = _directions(postures(samples, signal.rate_hz))
    strange = now[(now @ np.array(signal.postures).T).max(axis=1) < 1000 * _STRANGE_POSTURE]
    if 2 * len(strange) <= len(now):
        return None
    direction = strange[len(strange) // 2]
    axis = np.abs(direction).argmax()
    return (
        f"gravity points elsewhere than in training, now mostly along {'+-'[int(direction[axis] < 0)]}{'xyz'[axis]}; "
        "wear the device as then, or map swapped axes with --axes"
    )
