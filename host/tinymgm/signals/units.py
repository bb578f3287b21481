"""Whether acceleration can be in the unit that it is said to be in. Files and arrays are checked alike."""

from dataclasses import dataclass

import numpy as np

from tinymgm.signals.gravity import MG_PER_UNIT, sizes, unit_shown

LARGEST_VALUE = 32767  # A model's input has 16 bits.


@dataclass(frozen=True)
class Doubt:
    shown: str | None  # the unit in which gravity plainly measures 1 g, if there is one
    too_large: str | None  # a message for the user, if the usual value does not even fit a model's input


def doubt_about(unit: str, samples: np.ndarray, rate_hz: float) -> Doubt | None:
    size, steady = sizes(samples, rate_hz)
    # Noise with gravity removed may happen to measure 1 g in some unit, but it has no steady part.
    shown = unit_shown(samples, rate_hz) if len(samples) >= rate_hz and steady > 0.7 * size else None
    too_large = size * MG_PER_UNIT[unit] > LARGEST_VALUE
    if shown in (None, unit) and not too_large:
        return None
    return Doubt(shown, f"values of about {size:.0f} are far too large for {unit}" if too_large else None)
