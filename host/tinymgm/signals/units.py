"""Checks the stated unit of acceleration against its values, for files and for arrays."""

from dataclasses import dataclass

import numpy as np

from tinymgm.signals.gravity import MG_PER_UNIT, sizes, unit_shown

LARGEST_VALUE = 32767  # A model's input has 16 bits.


@dataclass(frozen=True)
class UnitDoubt:
    shown: str | None  # the unit in which the samples hold a steady 1 g of gravity, if there is one
    too_large: str | None  # a message for the user, if the median magnitude in milli-g exceeds LARGEST_VALUE


def doubt_about(unit: str, samples: np.ndarray, rate_hz: float) -> UnitDoubt | None:
    size, steady = sizes(samples, rate_hz)
    # Motion without gravity may happen to measure 1 g in some unit. Unlike gravity, it averages out over a second, so
    # a unit is believed only if the one-second means (`steady`) keep most of the magnitude (`size`).
    shown = unit_shown(samples, rate_hz) if len(samples) >= rate_hz and steady > 0.7 * size else None
    too_large = size * MG_PER_UNIT[unit] > LARGEST_VALUE
    if shown in (None, unit) and not too_large:
        return None
    return UnitDoubt(shown, f"values of about {size:.0f} are far too large for {unit}" if too_large else None)
