"""From samples to a bank's cells, by way of ticks and symbols. Training uses this module too."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tinymgm.reference.invariants import invariants_of
from tinymgm.reference.scorer import motion_of
from tinymgm_codegen.model.bank import NO_REST, REST_TICKS, Rest, Source, SymbolStream, jitter_scale


def cell_of(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    return first + second * np.uint8(4) + third * np.uint8(16)


class Ticks:
    """The ticks of one or more recordings, end to end.

    All history before a recording's first tick equals that tick. A tick at rest is not scored: it adds nothing to
    the history, and has the same values, symbols and cells as the last tick that was.
    """

    def __init__(
        self,
        samples: np.ndarray,
        lengths: np.ndarray,
        tick_shift: int,
        motion_channels: int,
        rest: Rest = NO_REST,
        elapsed: int = 0,
    ) -> None:
        """`samples` hold whole ticks, and `lengths` has each recording's length in ticks.

        `elapsed` is how many ticks of its stream came before each recording.
        """
        by_tick = samples.reshape(-1, 1 << tick_shift, samples.shape[1])
        self.means = np.ascontiguousarray((np.einsum("tsc->tc", by_tick, dtype=np.int32) >> tick_shift).T)
        self.lasts = by_tick[:, -1].T
        self.starts = np.cumsum(lengths) - lengths
        self.lengths = lengths
        self._rest, self._elapsed = rest, elapsed
        self._motion_channels = motion_channels
        self._jitter_scale = jitter_scale(1 << tick_shift)
        self._first = np.repeat(self.starts, lengths)
        self._earlier: dict[int, np.ndarray] = {}
        self._symbols: dict[tuple[SymbolStream, int], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._first)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each tick's number in its own stream, from 0."""
        return np.arange(len(self)) - self._first + self._elapsed

    @cached_property
    def scored(self) -> np.ndarray:
        """Whether each tick is scored, and so not at rest."""
        ticks = np.arange(len(self))
        last_moving = np.maximum.accumulate(np.where(self.motion >= self._rest.motion, ticks, self._first - 1))
        return (ticks - last_moving <= self._rest.after) | (self.numbers % REST_TICKS == 0)

    @cached_property
    def _scored_order(self) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the scored ticks; and for every tick, the place in that list of the latest scored one."""
        return np.flatnonzero(self.scored), np.cumsum(self.scored) - 1

    def earlier(self, ticks: np.ndarray, lag: int) -> np.ndarray:
        """For each of `ticks`, the tick that was scored `lag` scored ticks before it."""
        if not self._rest.motion:
            return np.maximum(ticks - lag, self._first[ticks])
        scored, places = self._scored_order
        return np.maximum(scored[np.maximum(places[ticks] - lag, 0)], self._first[ticks])

    def delayed(self, values: np.ndarray, lag: int) -> np.ndarray:
        if not (lag or self._rest.motion):
            return values
        if lag not in self._earlier:
            self._earlier[lag] = self.earlier(np.arange(len(self)), lag)
        return values.take(self._earlier[lag], axis=-1)

    @cached_property
    def changes(self) -> np.ndarray:
        """How far each mean has moved since the tick before, even if that tick was at rest, as (channels, ticks)."""
        return self.changes_of(self.means)

    def changes_of(self, levels: np.ndarray) -> np.ndarray:
        changes = np.diff(levels, prepend=levels[:, :1])
        changes[:, self.starts] = 0
        return changes

    @cached_property
    def invariants(self) -> np.ndarray:
        return invariants_of(self.means[:3], self.lasts[:3], self._first)

    @cached_property
    def motion(self) -> np.ndarray:
        return motion_of(self.changes[: self._motion_channels])

    @cached_property
    def jitter(self) -> np.ndarray:
        moving = slice(self._motion_channels)
        return motion_of(self.lasts[moving] - self.means[moving], self._jitter_scale) * self.scored

    def source(self, source: Source) -> np.ndarray:
        one, vector = source.channel, slice(source.channel, source.channel + 3)
        match source.kind:
            case "mean":
                return self.means[one]
            case "detail":
                return self.lasts[one] - self.means[one]
            case "size":
                return np.abs(self.means[vector]).sum(axis=0) >> 2
            case "roughness":
                return np.abs(self.lasts[vector] - self.means[vector]).sum(axis=0)
            case "motion":
                return self.motion
            case "invariant":
                return self.invariants[one]

    def values(self, source: Source, change_ticks: int) -> np.ndarray:
        level = self.source(source)
        now = self.delayed(level, 0)
        return now - self.delayed(level, change_ticks) if change_ticks else now

    def symbols(self, stream: SymbolStream, lag: int = 0) -> np.ndarray:
        if (stream, lag) not in self._symbols:
            if lag:
                self._symbols[stream, lag] = self.delayed(self.symbols(stream), lag)
            else:
                values = self.values(stream.source, stream.change_ticks)
                low, middle, high = ((values > cut).view(np.uint8) for cut in stream.cuts)
                self._symbols[stream, lag] = low + middle + high
        return self._symbols[stream, lag]

    def cells(self, streams: Sequence[SymbolStream], view: Sequence[tuple[int, int]]) -> np.ndarray:
        return cell_of(*(self.symbols(streams[stream], lag) for stream, lag in view))
