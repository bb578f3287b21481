"""A row of pictures for each class: a stretch of its signal, a map of how it moves, and a bank's own tables."""

from typing import TYPE_CHECKING

import numpy as np

from tinymgm.evaluation.trial import Trial
from tinymgm.reports.evaluation_figures import short
from tinymgm.reports.page import INK, Page
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank
from tinymgm_codegen.model.decider import UNKNOWN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROW_INCHES, TOP_INCHES, GAP_INCHES = 1.7, 0.3, 0.35
MOST_CHANNELS, MOST_POINTS = 3, 240
SHOWN_WINDOWS = 3
# A class's map is drawn from at most this many recordings, and this many samples of each.
MAPPED_RECORDINGS, MAPPED_SAMPLES = 40, 3000
BINS, CELLS_PER_ARROW = 27, 3
STEP_SECONDS = 0.16


def draw_classes(page: Page, trial: Trial, model: Model) -> None:
    signal = trial.signal
    pieces = {}
    for index in np.unique(trial.classes[trial.classes != UNKNOWN]):
        numbers = np.flatnonzero(trial.classes == index)
        some = numbers[:: -(-len(numbers) // MAPPED_RECORDINGS)]
        pieces[index] = [_middle(trial.samples[number], MAPPED_SAMPLES) for number in some]
    everything = [each for samples in pieces.values() for each in samples]
    swings = np.mean([each[:, : signal.motion_channels].std(axis=0) for each in everything], axis=0)
    liveliest = np.argsort(-swings, kind="stable")[:MOST_CHANNELS]
    channels, mapped = np.sort(liveliest), liveliest[0]
    step = max(round(min(STEP_SECONDS * signal.rate_hz, np.median([len(each) for each in everything]) / 20)), 1)
    # All maps have the same reach, so that they can be compared.
    slopes = np.concatenate([[0], *(_slopes(each[:, mapped], step) for each in everything)])
    reach = max(np.quantile(np.abs(slopes), 0.995), 1)
    tables = _leanings(model.scorer) if isinstance(model.scorer, Bank) else np.zeros(0)

    page.text(
        f"Left: one recording of each class, in {'raw units' if signal.unit == 'raw' else 'milli-g'}. "
        f"Next: a small MGM, counted from the class's recordings. Each place is the change of channel "
        f"{signal.channels[mapped]} over {step / signal.rate_hz:.2g} s, now (across) and "
        f"{step / signal.rate_hz:.2g} s earlier (up). Darker places are visited more, and arrows show where "
        "the motion goes next. A rhythm circles, and rest is a dot. The model itself sees more than this."
    )
    if len(tables):
        page.text(
            "Right: what the model holds, with a row for each of its views and a column for each cell. "
            "A visit to a blue cell speaks for the class, and one to a red cell against it."
        )
    height, widths = TOP_INCHES + ROW_INCHES * len(pieces), [4.6, 1.35, 2.45] if len(tables) else [7.2, 1.35]
    with page.figure("Each class's signal and embedding map.", height) as figure:
        figure.set_layout_engine("none")  # Automatic layout takes seconds with so many pictures.
        margins = {"left": 0.06, "right": 0.99, "bottom": GAP_INCHES / height, "top": 1 - TOP_INCHES / height}
        spacing = margins | {"wspace": 0.06, "hspace": 0.26, "width_ratios": widths}
        grid = figure.subplots(len(pieces), len(widths), squeeze=False, gridspec_kw=spacing)
        for row, (index, samples) in zip(grid, pieces.items(), strict=True):
            typical = sorted(samples, key=lambda each: each[:, mapped].std())[len(samples) // 2]
            _draw_signal(row[0], _middle(typical, SHOWN_WINDOWS * (trial.window or len(typical))), channels, trial)
            row[0].set_title(short([trial.labels[index]])[0], weight="bold", pad=3, y=1)
            _draw_map(row[1], [_slopes(each[:, mapped], step) / reach for each in samples], step)
            if len(tables):  # A class that was taught later has no table.
                _draw_image(row[2], tables[index] if index < len(tables) else 0 * tables[0], "RdBu", -1)
        lines, names = figure.axes[0].lines, short(signal.channels[channel] for channel in channels)
        figure.legend(lines, [f" {name}" for name in names], loc="upper center", ncols=MOST_CHANNELS, borderaxespad=0)


def _middle(samples: np.ndarray, most: int) -> np.ndarray:
    start = max(len(samples) - most, 0) // 2
    return samples[start : start + most]


def _slopes(values: np.ndarray, step: int) -> np.ndarray:
    """The slope at each place: the mean of the next `step` values less that of the last `step`. Means cancel noise."""
    sums = np.cumsum(values, dtype=float)
    means = (sums[step:] - sums[:-step]) / step
    return means[step:] - means[:-step]


def _leanings(bank: Bank) -> np.ndarray:
    """How far each class's entry lies above the mean entry of all classes for that cell.

    The result is (classes, views, cells), scaled to about -1 to 1.
    """
    entries = bank.tables[:, :, :-1].astype(float).transpose(2, 0, 1)
    entries -= entries.mean(axis=0)
    return entries / max(np.quantile(np.abs(entries), 0.995), 1)


def _draw_signal(axes: "Axes", samples: np.ndarray, channels: np.ndarray, trial: Trial) -> None:
    kept = np.arange(0, len(samples), -(-len(samples) // MOST_POINTS))
    seconds = len(samples) / trial.signal.rate_hz
    values = (samples[kept] / trial.signal.scales)[:, channels]
    axes.plot(kept / trial.signal.rate_hz, values)
    axes.set_xlim(0, seconds)
    axes.set_xticks([seconds], [f"{seconds:.3g} s"])
    levels = np.unique([values.min(), values.max()])
    axes.set_yticks(levels, [f"{level:.5g}" if abs(level) >= 1000 else f"{level:.3g}" for level in levels])


def _draw_map(axes: "Axes", slopes: list[np.ndarray], step: int) -> None:
    """Each slope, from -1 to 1, against the one `step` before. The grid is finer near zero, so calm classes show."""
    bins = [(np.sign(each) * np.abs(each).clip(0, 1) ** 0.7 + 1) / 2 * (BINS - 1) for each in slopes]
    paths = [np.column_stack([each[step:], each[:-step]]) for each in bins]
    places = np.concatenate([path[:-1] for path in paths])
    moves = np.concatenate([path[1:] for path in paths]) - places
    across, up = np.rint(places).astype(np.int64).T
    visits = np.log1p(np.bincount(up * BINS + across, minlength=BINS**2)).reshape(BINS, BINS)
    _draw_image(axes, visits / max(visits.max(), 1) * 0.8, "Blues", 0)

    blocks = up // CELLS_PER_ARROW * BINS + across // CELLS_PER_ARROW
    counts = np.bincount(blocks)
    if len(busy := np.flatnonzero(counts > len(blocks) / 150)):
        headings = moves.T / np.maximum(np.hypot(*moves.T), 1e-9) * CELLS_PER_ARROW
        arrows = [np.bincount(blocks, values)[busy] / counts[busy] for values in (*places.T, *headings)]
        axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, width=0.012, color=INK, pivot="middle")


def _draw_image(axes: "Axes", image: np.ndarray, colours: str, lowest: float) -> None:
    axes.imshow(image, cmap=colours, vmin=lowest, vmax=1, origin="lower", aspect="auto", interpolation="none")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
