"""Where a machine's windows differ from the nearest state that it knows: on which axis, and in which octave."""

from typing import NamedTuple

import numpy as np

from tinymgm.reference.modes import costs_of, levels_of
from tinymgm.reference.scorer import BLOCK_VALUES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.modes import BLOCK, WEIGHT_SHIFT, Modes

_ODD = 3  # standard deviations


class Strangeness(NamedTuple):
    channels: tuple[str, ...]
    octaves_hz: list[tuple[float, float]]  # rising; the first is (0, 0), for the steady level, which shows a tilt
    # (windows, channels, octaves), in standard deviations from the nearest mode. Stronger than usual is positive.
    deviations: np.ndarray
    changes: np.ndarray  # likewise, but roughly in the samples' unit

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
        # A vibration leaks into the octaves around its own, and may be as unusual there, but it is largest in its own.
        odd = np.abs(mean) >= min(_ODD, np.abs(mean).max())
        channel, octave = np.unravel_index(
            np.where(odd, np.abs(self.changes[rows].mean(axis=0)), -1).argmax(), odd.shape
        )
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
    parts = np.array_split(ticks, ticks.size // BLOCK_VALUES + 1)
    by_tick = np.concatenate([_differences(modes, part) for part in parts], axis=1)
    tops = model.signal.rate_hz / 2.0 ** np.arange(3 + modes.low_octaves, 0, -1)
    octaves_hz = [(0.0, 0.0), *((top / 2, top) for top in tops.tolist())]
    return Strangeness(channels, octaves_hz, *(by_tick[:, 1:] + by_tick[:, :-1]) / 2)


def _differences(modes: Modes, ticks: np.ndarray) -> np.ndarray:
    """Each tick's deviations and changes, as (2, ticks, channels, octaves)."""
    levels = levels_of(ticks, modes.low_octaves)
    nearest = costs_of(modes, levels)[0].argmin(axis=1)
    middles, weights = modes.middles[nearest].astype(int), modes.weights[nearest].astype(int)
    bands = np.array([(levels - middles) * np.sqrt(weights / (1 << WEIGHT_SHIFT)), _sizes(levels) - _sizes(middles)])
    # The top three octaves have one, two and four bands. Each octave is as strange as its strangest band.
    split = np.split(bands[..., 1:BLOCK], [1, 3], axis=3)
    top = [np.take_along_axis(each, np.abs(each).argmax(axis=3, keepdims=True), axis=3) for each in split]
    return np.concatenate([bands[..., :1], bands[..., : BLOCK - 1 : -1], *top], axis=3)


def _sizes(levels: np.ndarray) -> np.ndarray:
    """About how large the mean and each vibration are, in the samples' unit. A low octave counts each sample twice."""
    sizes, mean = 2 ** (levels / 16) / np.where(np.arange(levels.shape[2]) < BLOCK, 4, 8), levels[..., 0] - 128
    sizes[..., 0] = np.sign(mean) * 256 * (2 ** (np.abs(mean) / 16) - 1)
    return sizes
