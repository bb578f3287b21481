"""Checks the arrays, lists and DataFrames that Python callers pass, and turns them into recordings."""

from numbers import Real
from typing import Any

import numpy as np

from tinymgm.signals.gravity import MG_PER_UNIT, sizes, unit_shown
from tinymgm.signals.names import acceleration_names, meaning
from tinymgm.signals.recording import AXES, LARGEST_VALUE, Recording, default_channels
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from tinymgm_codegen.model.signal import Signal

_NO_ACCELERATION = ("gyroscope", "gravity", "other")
_SHAPE = "a recording is an array of numbers, shaped (samples, channels)"


def check_rate(rate_hz: Any) -> float:
    if not isinstance(rate_hz, Real) or not MIN_RATE_HZ <= float(rate_hz) <= MAX_RATE_HZ:
        raise InputError(f"the rate must be from {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz, not {rate_hz!r}")
    return float(rate_hz)


def check_unit(unit: Any) -> None:
    if unit not in (*MG_PER_UNIT, "raw"):
        raise InputError(f"the unit must be g, mg, m/s2 or raw, not {unit!r}")


def as_recording(item: Any, rate_hz: float | None, unit: str | None, known: Signal | None = None) -> Recording:
    """Makes a Recording of an array, list or DataFrame that has this rate and unit. A Recording is returned as it is.

    Without a unit, the values must look like milli-g. `known` describes a model's input. A stream passes it with all
    but its first samples, so that the checks of unit and gravity which those passed are not repeated.
    """
    if isinstance(item, Recording):
        return item
    if rate_hz is None:
        raise InputError("an array does not say how fast it was sampled; give rate_hz")
    rate_hz, said, unit = check_rate(rate_hz), unit, unit or "mg"
    check_unit(unit)
    names = None
    if hasattr(item, "columns"):
        item, names = _channels_of(item, unit)
    samples = _numbers(item)
    names = names or default_channels(samples.shape[1], unit)
    if unit == "raw":
        return Recording(samples, rate_hz, "raw", names)
    if said is None and not 250 < sizes(samples, rate_hz)[0] < 4000:
        raise InputError('an array does not say its unit; give unit="g", "mg", "m/s2" or "raw"')
    if not known and not (unit == "mg" and samples.dtype.kind != "f"):
        _check_unit_fits(samples, rate_hz, unit)
    if unit != "mg":
        samples = samples.astype(float)
        samples[:, :3] *= MG_PER_UNIT[unit]
    return Recording(samples, rate_hz, "mg", names, gravity=known.gravity if known else None)


def _numbers(item: Any) -> np.ndarray:
    try:
        samples = np.asarray(item)
        if samples.dtype.kind in "Ob":
            samples = samples.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{_SHAPE}; this one has text, missing values or rows of different lengths") from error
    if samples.dtype.kind not in "iuf":
        raise InputError(f"{_SHAPE}, not {samples.dtype.name} values; to read a file, use tinymgm.read")
    if samples.ndim not in (1, 2) or not samples.size:
        raise InputError(f"{_SHAPE}, not {samples.shape}; pass one recording as [recording]")
    samples = samples.reshape(len(samples), -1)
    if samples.shape[1] > MAX_CHANNELS:
        raise InputError(f"{_SHAPE}, with at most {MAX_CHANNELS} channels, not {samples.shape}; transpose it?")
    if samples.dtype.kind == "f" and not np.isfinite(samples).all():
        row = np.isfinite(samples).all(axis=1).argmin()
        raise InputError(f"sample {row} of a recording is NaN or infinite; drop or fill it")
    return samples


def _channels_of(frame: Any, unit: str) -> tuple[Any, tuple[str, ...] | None]:
    """A DataFrame without its columns of time, label and the like, and the names of the channels that are left.

    Unless `unit` is "raw", acceleration is put first, as x, y and z. The names are None if the columns have none.
    """
    if not all(isinstance(name, str) for name in frame.columns):
        return frame, None
    names = [name for name in frame.columns if meaning(name).role == "value"]
    if len(set(names)) < len(names):
        raise InputError("a DataFrame has two columns of one name; rename or drop one")
    if unit == "raw":
        return frame[names], tuple(names)
    candidates = [name for name in names if meaning(name).axis and meaning(name).sensor not in _NO_ACCELERATION]
    axes = [name for name in candidates if meaning(name).vector == meaning(candidates[0]).vector]
    axes.sort(key=lambda name: meaning(name).axis or "")
    if tuple(meaning(name).axis for name in axes) != AXES:
        axes = names[:3]
    stated = meaning(axes[0]).unit if axes else None
    if stated in MG_PER_UNIT and stated != unit:
        raise InputError(f"the column {axes[0]} is in {stated}, but the unit is {unit}; convert it or change the unit")
    others = [name for name in names if name not in axes]
    return frame[axes + others], (*acceleration_names(axes), *others)


def _check_unit_fits(samples: np.ndarray, rate_hz: float, unit: str) -> None:
    if (shown := unit_shown(samples, rate_hz, plainly=True)) not in (None, unit):
        raise InputError(f'a recording said to be in {unit} is plainly in {shown}; convert it or give unit="{shown}"')
    if unit != "mg" and (size := sizes(samples, rate_hz)[0]) * MG_PER_UNIT[unit] > LARGEST_VALUE:
        raise InputError(f'values of about {size:.0f} are far too large for {unit}; give unit="mg" or unit="raw"')
