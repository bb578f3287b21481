"""A row of pictures for each class: a stretch of its signal, a map of how it moves, and a bank's own tables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tinymgm.evaluation.trial import Trial
from tinymgm.reports.evaluation_figures import short
from tinymgm.reports.page import INK, WIDTH_INCHES, Page
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import Bank

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ROW_INCHES, PICTURE_INCHES, TOP_INCHES = 1.7, 1.35, 0.3
MOST_CHANNELS, MOST_POINTS = 3, 240
SHOWN_WINDOWS = 3
# A class's map is drawn from at most this many recordings, and this many samples of each.
MAPPED_RECORDINGS, MAPPED_SAMPLES = 40, 3000
BINS, CELLS_PER_ARROW = 27, 3
STEP_SECONDS = 0.16


@dataclass(frozen=True)
class Plane:
    """The grid on which each class's map is drawn. All classes share it, so that their maps can be compared.

    A state is a point on the grid: one channel's slope now, against its slope `step` samples earlier.
    """

    channel: int
    step: int  # in samples: both the length over which a slope is taken, and the delay between the two slopes
    reach: float  # the slope at the edge of the grid

    def states(self, samples: np.ndarray) -> np.ndarray:
        """Where each state lies on the grid, as (states, 2). The grid is finer near zero, so that calm classes show."""
        slopes = _slopes(samples[:, self.channel], self.step) / self.reach
        places = (np.sign(slopes) * np.abs(slopes).clip(0, 1) ** 0.7 + 1) / 2 * (BINS - 1)
        return np.column_stack([places[self.step :], places[: -self.step]])


def draw_classes(page: Page, trial: Trial, model: Model) -> None:
    signal = trial.signal
    by_class = {
        index: [trial.samples[i] for i in numbers[:: -(-len(numbers) // MAPPED_RECORDINGS)]]
        for index in range(len(trial.labels))
        if len(numbers := np.flatnonzero(trial.classes == index))
    }
    pieces = {index: [_middle(each, MAPPED_SAMPLES) for each in samples] for index, samples in by_class.items()}
    everything = [each for samples in pieces.values() for each in samples]
    swings = np.mean([each[:, : signal.motion_channels].std(axis=0) for each in everything], axis=0)
    liveliest = np.argsort(-swings, kind="stable")[:MOST_CHANNELS]
    channels, plane = np.sort(liveliest), _plane(everything, int(liveliest[0]), signal.rate_hz)
    tables = _leanings(model.scorer) if isinstance(model.scorer, Bank) else np.zeros(0)

    page.text(
        f"Left: one recording of each class, in {'raw units' if signal.unit == 'raw' else 'milli-g'}. "
        f"Next: a small MGM, counted from the class's recordings. Each place is the change of channel "
        f"{signal.channels[plane.channel]} over {plane.step / signal.rate_hz:.2g} s, now (across) and "
        f"{plane.step / signal.rate_hz:.2g} s earlier (up). Darker places are visited more, and arrows show where "
        "the motion goes next. A rhythm circles, and rest is a dot. The model itself sees more than this."
    )
    if len(tables):
        page.text(
            "Right: what the model holds, with a row for each of its views and a column for each cell. "
            "A visit to a blue cell speaks for the class, and one to a red cell against it."
        )
    with page.figure("Each class's signal and embedding map.", TOP_INCHES + ROW_INCHES * len(pieces)) as figure:
        figure.set_layout_engine("none")  # Automatic layout takes seconds with so many pictures.
        signal_width = 4.6 if len(tables) else 7.2
        for row, (index, samples) in enumerate(pieces.items()):
            axes = _axes(figure, row, 0.6, signal_width)
            typical = sorted(samples, key=lambda each: each[:, plane.channel].std())[len(samples) // 2]
            _draw_signal(axes, _middle(typical, SHOWN_WINDOWS * (trial.window or len(typical))), channels, trial)
            axes.set_title(short([trial.labels[index]])[0], weight="bold", pad=3, y=1)
            _draw_map(_axes(figure, row, 0.8 + signal_width, PICTURE_INCHES), samples, plane)
            if index < len(tables):
                _draw_image(_axes(figure, row, 6.95, 2.45), tables[index], "RdBu", -1)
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


def _plane(pieces: list[np.ndarray], channel: int, rate_hz: float) -> Plane:
    step = max(round(min(STEP_SECONDS * rate_hz, np.median([len(each) for each in pieces]) / 20)), 1)
    slopes = np.concatenate([[0], *(_slopes(each[:, channel], step) for each in pieces)])
    return Plane(channel, step, max(float(np.quantile(np.abs(slopes), 0.995)), 1))


def _leanings(bank: Bank) -> np.ndarray:
    """How far each class's entry lies above the mean entry of all classes for that cell.

    The result is (classes, views, cells), scaled to about -1 to 1.
    """
    entries = bank.tables[:, :, :-1].astype(float).transpose(2, 0, 1)
    entries -= entries.mean(axis=0)
    return entries / max(np.quantile(np.abs(entries), 0.995), 1)


def _axes(figure: "Figure", row: int, left: float, width: float) -> "Axes":
    """Adds a picture to a row of the figure. `left` and `width` are in inches."""
    height = figure.get_figheight()
    bottom = height - TOP_INCHES - row * ROW_INCHES - PICTURE_INCHES
    return figure.add_axes((left / WIDTH_INCHES, bottom / height, width / WIDTH_INCHES, PICTURE_INCHES / height))


def _draw_signal(axes: "Axes", samples: np.ndarray, channels: np.ndarray, trial: Trial) -> None:
    kept = np.arange(0, len(samples), -(-len(samples) // MOST_POINTS))
    seconds = len(samples) / trial.signal.rate_hz
    values = (samples[kept] / trial.signal.scales)[:, channels]
    axes.plot(kept / trial.signal.rate_hz, values)
    axes.set_xlim(0, seconds)
    axes.set_xticks([seconds], [f"{seconds:.3g} s"])
    levels = np.unique([values.min(), values.max()])
    axes.set_yticks(levels, [f"{level:.5g}" if abs(level) >= 1000 else f"{level:.3g}" for level in levels])


def _draw_map(axes: "Axes", pieces: list[np.ndarray], plane: Plane) -> None:
    paths = [plane.states(each) for each in pieces]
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
