"""What `mine` found, as sections of text and tables that both the terminal and the HTML report show."""

from typing import NamedTuple

import numpy as np

from tinymgm.mining.cycles import Period
from tinymgm.mining.findings import Findings
from tinymgm.mining.forecast import LEVEL
from tinymgm.mining.patterns import Match
from tinymgm.mining.states import STATE_TITLES

MOST_ROWS = 12


class Section(NamedTuple):
    heading: str
    text: str
    header: tuple[str, ...] = ()
    rows: tuple[tuple[object, ...], ...] = ()


def overview(found: Findings) -> str:
    trace = found.trace
    steps = f"samples at {trace.rate_hz:g} Hz" if trace.rate_hz else "steps"
    channel = trace.channels[trace.main_index]
    return f"{len(trace):,} {steps}, from {trace.when(0)} to {trace.when(-1)}; main channel {channel}"


def sections(found: Findings) -> list[Section]:
    return [section(found) for section in (regimes, periods, patterns, states, values, forecast)]


def regimes(found: Findings) -> Section:
    trace, segments = found.trace, found.regimes.segments
    if found.regimes.count == 1:
        return Section("Regimes", "One regime throughout.")
    rows = []
    for regime, share in enumerate(found.regimes.shares, 1):
        own = [segment for segment in segments if segment.regime == regime]
        start, end, _ = max(own, key=lambda segment: segment.end - segment.start)
        rows.append((regime, f"{share:.1%}", len(own), trace.when(start), trace.when(end - 1)))
    text = f"{found.regimes.count} regimes, in {len(segments):,} segments."
    return Section("Regimes", text, ("regime", "share", "segments", "longest from", "to"), tuple(rows))


def periods(found: Findings) -> Section:
    trace = found.trace
    if not found.periods:
        return Section("Periods", "No state recurs more regularly than by chance.")
    rows = tuple(
        (
            trace.lasting(period.length),
            _kind(period),
            trace.when(period.start),
            trace.when(period.end - 1),
            f"{(period.end - period.start) / period.length:.0f}",
            f"{period.recurrence:.0%}",
        )
        for period in sorted(found.periods[:MOST_ROWS], key=lambda period: period.start)
    )
    text = f"{len(found.periods)} found" + (f"; these {MOST_ROWS} hold longest." if found.periods[MOST_ROWS:] else ".")
    return Section("Periods", text, ("period", "kind", "from", "to", "cycles", "states recur"), rows)


def patterns(found: Findings) -> Section:
    trace = found.trace
    if not found.patterns:
        return Section("Patterns", "No shape repeats.")
    rows = tuple(
        (number, len(pattern.starts), trace.when(pattern.starts[0]), trace.when(pattern.starts[-1]))
        for number, pattern in enumerate(found.patterns, 1)
    )
    text = f"The most repeated shapes of {trace.lasting(len(found.patterns[0].centroid))}."
    return Section("Patterns", text, ("pattern", "times", "first", "last"), rows)


def similar(found: Findings, matches: list[Match]) -> Section:
    rows = tuple((found.trace.when(start), start, f"{distance:.4g}") for start, distance in matches)
    return Section("Similar", "The other stretches that are nearest to it.", ("from", "step", "distance"), rows)


def states(found: Findings) -> Section:
    rows = tuple(
        (title, count, f"{count / len(found.states):.1%}", f"{gaps.mean():.1f}" if len(gaps) else "-")
        for title, count, gaps in zip(STATE_TITLES, found.state_counts, found.recurrences, strict=True)
    )
    band = f' Steps up to {found.dead_band:g} count as "same".' if found.dead_band else ""
    text = f"Each two successive steps are one of nine states.{band}"
    return Section("States", text, ("state", "count", "share", "steps between visits"), rows)


def values(found: Findings) -> Section:
    sentences = []
    if found.explained_by_previous is not None:
        sentences.append(f"The previous value explains {found.explained_by_previous:.2%} of the variance.")
    if found.two_step_correlation is not None:
        sentences.append(
            f"y(t) - y(t-2) has a lag-1 autocorrelation of {found.two_step_correlation:.3f}; a random walk has 0.5."
        )
    if found.trend:
        sentences.append(
            f"The trend has a bandwidth of {found.trace.lasting(found.trend.bandwidth)}, and leaves residuals of "
            f"{found.trend.residual_deviation:.3g}, autoregressive of order {len(found.trend.autoregression)}."
        )
    return Section("Values", " ".join(sentences) or "Too few values differ for a model.")


def forecast(found: Findings) -> Section:
    ahead, tested = found.forecast, found.backtest
    if not ahead:
        return Section("Forecast", "The series is too short for a forecast.")
    text = "The series is too short to test these intervals."
    if tested:
        text = (
            f"On the last {len(tested.forecast.values):,} steps, one-step {LEVEL:.0%} intervals made from the past "
            f"alone held {tested.coverage:.1%} of the values. The root mean square error was {tested.error:.4g}, "
            f'against {tested.naive_error:.4g} for "no change".'
        )
    bounds = np.column_stack([ahead.values, ahead.lower, ahead.upper])
    decimals = int(np.clip(2 - np.floor(np.log10(np.ptp(bounds[0]) or 1)), 0, 12))
    shown = np.unique(np.linspace(0, len(bounds) - 1, MOST_ROWS).round().astype(int))
    rows = tuple((step + 1, *(f"{value:.{decimals}f}" for value in bounds[step])) for step in shown)
    return Section("Forecast", text, ("steps ahead", "forecast", f"{LEVEL:.0%} from", "to"), rows)


def _kind(period: Period) -> str:
    if period.positions is None:
        return "full" if period.full else "partial"
    if len(period.positions) > 6:
        return f"partial, at {len(period.positions)} positions"
    return f"partial, at position {', '.join(map(str, period.positions))}"
