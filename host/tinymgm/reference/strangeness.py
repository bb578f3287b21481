"""Where a machine's windows differ from the nearest state that it knows: on which axis, and in which octave."""

from typing import NamedTuple

import numpy as np

from tinymgm.reference.modes import costs_of, levels_of
from tinymgm.reference.scorer import BLOCK_VALUES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.modes import BLOCK, WEIGHT_SHIFT, Modes


class Strangeness(NamedTuple):
    channels: tuple[str, ...]
    octaves_hz: list[tuple[float, float]]  # rising; the first is (0, 0), for the steady level, which shows a tilt
    # (windows, channels, octaves), in standard deviations from the nearest mode. Stronger than usual is positive.
    deviations: np.ndarray

    @property
    def names(self) -> list[str]:
        def rounded(hz: float) -> str:
            return f"{float(f'{hz:.2g}'):g}"

        return [f"{rounded(low)} to {rounded(high)} Hz" if high else "steady" for low, high in self.octaves_hz]

    def describe(self, rows: slice | np.ndarray = slice(None)) -> str:
        """What is strangest in those windows, in a few words; or nothing, if there are none."""
        if not len(chosen := self.deviations[rows]):
            return ""
        mean = chosen.mean(axis=0)
        channel, octave = np.unravel_index(np.abs(mean).argmax(), mean.shape)
        if not octave:
            return f"a steady shift on {self.channels[channel]}, as if the sensor had moved"
        way = "stronger" if mean[channel, octave] > 0 else "weaker"
        return f"{way} than usual on {self.channels[channel]}, at {self.names[octave]}"


def strangeness(model: Model, samples: np.ndarray) -> Strangeness | None:
    """The strangeness of each window that a stream decides on in these int16 samples; None without modes."""
    modes, channels = model.scorer, model.signal.channels
    if not isinstance(modes, Modes):
        return None
    ticks = samples[: len(samples) // modes.tick * modes.tick].reshape(-1, modes.tick, len(channels))
    by_tick = np.concatenate(
        [_deviations(modes, part) for part in np.array_split(ticks, ticks.size // BLOCK_VALUES + 1)]
    )
    tops = model.signal.rate_hz / 2.0 ** np.arange(3 + modes.low_octaves, 0, -1)
    return Strangeness(channels, [(0, 0), *((top / 2, top) for top in tops.tolist())], (by_tick[1:] + by_tick[:-1]) / 2)


def _deviations(modes: Modes, ticks: np.ndarray) -> np.ndarray:
    levels = levels_of(ticks, modes.low_octaves)
    nearest = costs_of(modes, levels)[0].argmin(axis=1)
    bands = (levels - modes.middles[nearest]) * np.sqrt(modes.weights[nearest].astype(float) / (1 << WEIGHT_SHIFT))
    # The top three octaves have one, two and four bands. Each octave is as strange as its strangest band.
    split = np.split(bands[:, :, 1:BLOCK], [1, 3], axis=2)
    top = [np.take_along_axis(each, np.abs(each).argmax(axis=2, keepdims=True), axis=2) for each in split]
    return np.concatenate([bands[:, :, :1], bands[:, :, : BLOCK - 1 : -1], *top], axis=2)
