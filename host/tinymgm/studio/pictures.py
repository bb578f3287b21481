"""Draws motion as SVG. A picture holds only numbers, so no label can become markup."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tinymgm.signals.recording import Recording

SIZE = 1000  # Every picture is this wide and high, and the page stretches it.
_LEAST_MG = 1300  # Gravity alone should not fill a picture.


class Scale(NamedTuple):
    reach: float  # the value that reaches a picture's edge
    centred: bool  # whether each channel is drawn around its own mean, as a vibration must be to show at all


def scale_for(parts: Sequence[np.ndarray], centred: bool) -> Scale:
    """One scale for all the parts, so that a weak one looks weak."""
    thinned = (part[:: len(part) // 5000 + 1, :3].astype(float) for part in parts if len(part))
    peaks = [np.abs(part - centred * part.mean(axis=0)).max() for part in thinned]
    peak = 1.05 * float(np.quantile(peaks, 0.95)) if peaks else 0
    return Scale(max(peak, 1e-9 if centred else _LEAST_MG), centred)


def sketch(samples: np.ndarray, scale: Scale, columns: int = 60) -> str:
    return _svg(_lines(samples, scale, 0, SIZE, columns))


def stretch(
    recordings: Iterable[Recording],
    start_s: float,
    end_s: float,
    scale: Scale,
    shaded: tuple[float, float] | None = None,
    columns: int = SIZE,
) -> str:
    """What one file's recordings hold between two of its times."""
    pixels_a_second = SIZE / max(end_s - start_s, 1e-6)
    lines = [_shade(*((time_s - start_s) * pixels_a_second for time_s in shaded))] if shaded else []
    for each in recordings:
        first, last = (round((time_s - each.start_s) * each.rate_hz) for time_s in (start_s, end_s))
        first, last = max(first, 0), min(last, len(each) - 1)
        left, right = ((each.start_s + number / each.rate_hz - start_s) * pixels_a_second for number in (first, last))
        if first < last:
            own = round((right - left) / SIZE * columns) + 1
            lines.append(_lines(each.samples[first : last + 1], scale, left, right, own))
    return _svg("".join(lines))


def rolling(samples: np.ndarray, room: int, scale: Scale, spans: Iterable[tuple[int, int]] = ()) -> str:
    """The latest samples, in a picture with `room` for so many. The `spans` of them are shaded."""
    step = SIZE / room
    left = SIZE - len(samples) * step
    shades = "".join(_shade(left + start * step, left + end * step) for start, end in spans)
    return _svg(shades + _lines(samples, scale, left, SIZE, 400))


def _shade(left: float, right: float) -> str:
    return f'<rect x="{left:.0f}" width="{max(right - left, 2):.0f}" height="{SIZE}"/>'


def _svg(content: str) -> str:
    return f'<svg viewBox="0 0 {SIZE} {SIZE}" preserveAspectRatio="none" aria-hidden="true">{content}</svg>'


def _lines(samples: np.ndarray, scale: Scale, left: float, right: float, columns: int) -> str:
    """A line for each of the first three channels. Where samples outnumber columns, it keeps each column's extremes."""
    values = samples[:, :3]
    if len(values) < 2:
        return ""
    if len(values) > 2 * columns:
        starts = np.linspace(0, len(values), columns, endpoint=False).astype(int)
        extremes = [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)]
        values = np.stack(extremes, axis=1).reshape(2 * columns, -1)
    heights = (values - scale.centred * values.mean(axis=0)) / scale.reach
    ys = np.rint(SIZE / 2 * (1 - heights.clip(-1, 1))).astype(int)
    xs = np.rint(np.linspace(left, right, len(values))).astype(int)
    points = (" ".join(map(str, np.column_stack([xs, channel]).ravel().tolist())) for channel in ys.T)
    return "".join(f'<polyline class="axis{number}" points="{each}"/>' for number, each in enumerate(points))
