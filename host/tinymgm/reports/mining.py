"""The page that `mine --report` writes."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tinymgm.mining import Findings
from tinymgm.mining.forecast import LEVEL
from tinymgm.mining.states import STATE_TITLES, STATES
from tinymgm.mining.summary import MOST_ROWS, overview, sections
from tinymgm.mining.trace import Trace
from tinymgm.reports.page import COLOURS, INK, Page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 3000
MOST_CHANNELS = 3
CLOSE_UP = 200
MOST_MEMBERS = 25


def write_report(found: Findings, path: Path) -> None:
    trace = found.trace
    page = Page(f"Mining {Path(trace.name).name}", overview(found))
    page.facts(
        {
            "Regimes": found.regimes.count,
            "Periods": len(found.periods),
            "Main period": trace.lasting(found.periods[0].length) if found.periods else "none",
            f"{LEVEL:.0%} intervals held": f"{found.backtest.coverage:.1%}" if found.backtest else "not tested",
        }
    )
    for note in trace.notes:
        page.warning(note)
    drawings = (_regimes, _periods, _patterns, _states, _trend, _forecast)
    for section, draw in zip(sections(found), drawings, strict=True):
        page.heading(section.heading)
        page.text(section.text)
        draw(page, found)
        if section.rows:
            page.table(section.header, section.rows)
    page.write(path)


def _regimes(page: Page, found: Findings) -> None:
    from matplotlib import colormaps, colors

    trace, count = found.trace, found.regimes.count
    palette = COLOURS[:count] if count <= len(COLOURS) else colormaps["turbo"](np.linspace(0.05, 0.95, count))
    shown = list(dict.fromkeys([trace.main_index, *range(len(trace.channels))]))[:MOST_CHANNELS]
    with page.figure("The series, on the colour of its regime.", height=1.6 + 1.1 * len(shown)) as figure:
        panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, channel in zip(panels, sorted(shown), strict=True):
            axes.plot(*_outline(trace.values[:, channel]), color=INK, linewidth=0.5)
            axes.set_ylabel(trace.channels[channel] + " (mg)" * (trace.unit == "mg"))
            bands = axes.imshow(
                found.regimes.path[None, :: len(trace) // MOST_POINTS + 1],
                cmap=colors.ListedColormap(palette),
                clim=(0.5, count + 0.5),
                extent=(0, len(trace), *axes.get_ylim()),
                aspect="auto",
                alpha=0.4,
                interpolation="nearest",
            )
        _time_axis(panels[-1], trace)
        figure.colorbar(bands, ax=list(panels), ticks=range(1, count + 1), label="regime", pad=0.015, aspect=25)


def _periods(page: Page, found: Findings) -> None:
    if not found.periods[1:]:
        return
    trace = found.trace
    lengths, starts, ends = np.array([(each.length, each.start, each.end) for each in found.periods]).T
    with page.figure("Each period, over the stretch in which it holds.", height=2.2) as figure:
        axes = figure.subplots()
        axes.hlines(lengths / (trace.rate_hz or 1), starts, ends, linewidth=4, rasterized=len(lengths) > MOST_ROWS**2)
        axes.set(ylim=0, xlim=(0, len(trace)), ylabel=f"period ({'s' if trace.rate_hz else 'steps'})")
        _time_axis(axes, trace)


def _patterns(page: Page, found: Findings) -> None:
    if not found.patterns:
        return
    with page.figure("Each pattern's centroid, over some of its members, with levels removed.", height=2.3) as figure:
        panels = figure.subplots(ncols=len(found.patterns), squeeze=False)[0]
        for number, (axes, pattern) in enumerate(zip(panels, found.patterns, strict=True)):
            starts = pattern.starts[:: len(pattern.starts) // MOST_MEMBERS + 1]
            members = found.trace.main[np.add.outer(np.arange(len(pattern.centroid)), starts)]
            axes.plot(members - members.mean(axis=0), color=COLOURS[number], alpha=0.25, linewidth=0.6)
            axes.plot(pattern.centroid - pattern.centroid.mean(), color=INK, linewidth=1.8)
            axes.set(title=f"pattern {number + 1}", xlabel="step")


def _states(page: Page, found: Findings) -> None:
    with page.figure("The latest states, and how likely each state is to follow each.") as figure:
        sequence, matrix = figure.subplots(ncols=2, sharey=True, width_ratios=(2, 1))
        latest = found.states[-CLOSE_UP:]
        sequence.plot(np.arange(-len(latest), 0) + len(found.trace), latest, ".-", linewidth=0.3, markersize=4)
        sequence.set_yticks(range(STATES), STATE_TITLES)
        _time_axis(sequence, found.trace)
        matrix.imshow(found.transitions, cmap="Blues", clim=(0, 1.4), aspect="auto")
        matrix.set_xticks(range(STATES), [title[:2] for title in STATE_TITLES])
        matrix.set_xlabel("next state (%)")
        for row, column in np.argwhere(found.transitions):
            matrix.text(column, row, f"{100 * found.transitions[row, column]:.0f}", ha="center", va="center", size=8)
    caption = "Recurrence distances: how many steps pass between visits to each state."
    with page.figure(caption, height=4.2) as figure:
        for axes, title, distances in zip(figure.subplots(3, 3).flat, STATE_TITLES, found.recurrences, strict=True):
            axes.set_title(title)
            if not len(distances):
                axes.set(xticks=[], yticks=[])
                continue
            longest = max(int(np.quantile(distances, 0.995)), 10)
            width = longest // 80 + 1
            counts, edges = np.histogram(distances, np.arange(0.5, longest + width + 1, width))
            axes.stairs(counts, edges, fill=True)
            axes.set_yscale("symlog", linthresh=1)
            axes.yaxis.set_major_formatter("{x:g}")


def _trend(page: Page, found: Findings) -> None:
    if not found.trend:
        return
    steps = np.arange(len(found.trace))[-min(30 * found.trend.bandwidth, MOST_POINTS) :]
    with page.figure("The latest values, and their local quadratic trend.", height=2.6) as figure:
        axes = figure.subplots()
        axes.plot(steps, found.trace.main[steps], color=INK, linewidth=0.5)
        axes.plot(steps, found.trend.values[steps], color=COLOURS[1], linewidth=1.6)
        _time_axis(axes, found.trace)


def _forecast(page: Page, found: Findings) -> None:
    if not found.forecast:
        return
    steps = np.arange(len(found.trace))[-CLOSE_UP:]
    past = found.backtest and found.backtest.forecast
    with page.figure(f"The latest values, with {LEVEL:.0%} intervals made before each, and the forecast.") as figure:
        axes = figure.subplots()
        axes.plot(steps, found.trace.main[steps], ".", color=INK, markersize=3, label="value")
        for forecast, colour, name in ((past, COLOURS[0], "one step ahead"), (found.forecast, COLOURS[1], "forecast")):
            if forecast:
                times = forecast.start + np.arange(len(forecast.values))
                near = times >= steps[0]
                axes.plot(times[near], forecast.values[near], color=colour, linewidth=0.8, label=name)
                axes.fill_between(times[near], forecast.lower[near], forecast.upper[near], fc=colour, alpha=0.25)
        figure.legend(loc="outside upper right", ncols=3)
        _time_axis(axes, found.trace)


def _outline(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points to plot. A long series is cut down to the lowest and highest value of each short stretch.

    It then looks the same, and the file stays small.
    """
    if len(values) <= MOST_POINTS:
        return np.arange(len(values)), values
    edges = np.linspace(0, len(values), MOST_POINTS // 2, endpoint=False).astype(int)
    extremes = [np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)]
    return edges.repeat(2), np.column_stack(extremes).ravel()


def _time_axis(axes: "Axes", trace: Trace) -> None:
    """Label the x axis with times or dates. Plots run over sample numbers, since dates may be unevenly spaced."""
    axes.locator_params(axis="x", nbins=6, integer=True)
    axes.xaxis.set_major_formatter(lambda step, _: trace.when(int(step)) if 0 <= step < len(trace) else "")
