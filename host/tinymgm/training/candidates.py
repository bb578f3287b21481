"""The symbol streams and views that the search for a bank's views may try."""

from collections.abc import Iterator, Sequence
from typing import TypeVar, get_args

import numpy as np

from tinymgm.training.examples import Examples
from tinymgm_codegen.model.bank import INVARIANTS, Source, Span, SymbolStream, View
from tinymgm_codegen.model.signal import Signal

LAGS = (0, 1, 2, 3, 4, 6, 8, 11, 14)
QUARTILE_TICKS = 20_000

Choice = TypeVar("Choice")


def streams_for(examples: Examples, signal: Signal, worn: str = "fixed") -> list[SymbolStream]:
    """All the symbol streams that the search may tap, each cut at its quartiles in the examples.

    Changes over more than a third of an example's length are left out, as they would mostly show how it starts.
    """
    spans = [span for span in get_args(Span) if 3 * span <= max(np.median(examples.lengths), 3)]
    streams = []
    for source in _sources(len(signal.channels), worn):
        for span in spans if source.has_history else spans[:1]:
            values = examples.ticks.values(source, span)[:: len(examples.ticks) // QUARTILE_TICKS | 1]
            streams.append(
                SymbolStream(source, span, tuple(np.quantile(values, [0.25, 0.5, 0.75], method="lower").tolist()))
            )
    return streams


def _sources(channels: int, worn: str) -> Iterator[Source]:
    """The sources that may be used. If the device may be worn any way round, invariants replace the single axes."""
    if worn == "any":
        yield from (Source("invariant", number) for number in range(INVARIANTS))
    for channel in range(channels // 3 * 3 if worn == "any" else 0, channels):
        yield Source("mean", channel)
        yield Source("detail", channel)
    for start in range(0, channels - 2, 3):
        yield Source("size", start)
        yield Source("roughness", start)
    yield Source("motion")


def random_view(rng: np.random.Generator, parents: Sequence[View], used: Sequence[int], others: Sequence[int]) -> View:
    """A random view: a new one, or one of `parents` with a tap changed.

    Its symbol streams are drawn from `used`, which the bank already taps, and from `others`.
    """

    def pick(choices: Sequence[Choice]) -> Choice:
        return choices[int(rng.integers(len(choices)))]

    def stream() -> int:
        return pick(others if others and (not used or rng.random() < 0.6) else used)

    kind = rng.random()
    if parents and kind < 0.4:
        taps, place = list(pick(parents)), rng.integers(3)
        taps[place] = (stream(), taps[place][1]) if rng.random() < 0.6 else (taps[place][0], pick(LAGS))
    elif kind < 0.55:  # one symbol stream at three evenly spaced lags
        one, step = stream(), pick((1, 2, 3, 4))
        taps = [(one, 0), (one, step), (one, 2 * step)]
    elif kind < 0.8:  # three symbol streams on the same tick
        taps = [(stream(), 0) for _ in range(3)]
    else:
        taps = [(stream(), 0), (stream(), pick(LAGS)), (stream(), pick(LAGS))]
    newest = min(lag for _, lag in taps)
    first, second, third = sorted((stream, lag - newest) for stream, lag in taps)
    return first, second, third


def tapped(streams: list[SymbolStream], views: list[View]) -> tuple[tuple[SymbolStream, ...], tuple[View, ...]]:
    """Only the streams that the views tap, and the views renumbered to match."""
    used = sorted({stream for view in views for stream, _ in view})
    number = used.index
    renumbered = (((number(a), i), (number(b), j), (number(c), k)) for (a, i), (b, j), (c, k) in views)
    return tuple(streams[i] for i in used), tuple(renumbered)
