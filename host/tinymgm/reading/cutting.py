"""Cuts a table's rows into recordings, block by block."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import itemgetter

import numpy as np

from tinymgm.reading.clock import Clock, Timeline, timed_clock, untimed_clock
from tinymgm.reading.options import Options
from tinymgm.reading.readings import Readings, Selection
from tinymgm.reading.sources import RecordingFile
from tinymgm.reading.spacing import Spacer
from tinymgm.reading.table import TextTable, checked_label
from tinymgm.reading.units import plan_conversion
from tinymgm.signals.recording import Recording
from tinymgm_codegen.errors import InputError

_LONGEST_STEP_BACK = 3  # A time that goes back by more than this many sample periods means that the clock restarted.
_LONGEST_GAP_IN_A_TAKE_S = 300
_TOO_LARGE = "samples past 32.767 g or rad/s, which is the most that a model or a board can hold"


class Cutter:
    """Cuts one table into recordings.

    The columns, rate and unit are inferred from the table's first block alone (its head), so the result does not
    depend on the size of later blocks.
    """

    timeline: Timeline  # known once the first recording has begun

    def __init__(self, table: TextTable, file: RecordingFile, options: Options, notes: list[str]) -> None:
        if table.format.refusal:
            raise InputError(f"{table.name}: {table.format.refusal}")
        self._table, self._file, self._notes = table, file, notes
        self._tally: Counter[str] = Counter()
        self._end_s = 0.0  # when the latest recording ended, counted from the table's first sample
        self._latest: Readings | None = None  # the last row of the latest recording
        self._take = 0
        self._select = select = Selection(table, file, options, notes)
        self._head = head = select(table.head)
        table.damage_notes(select.usable)
        if len(head) > 20 and head.renamed().mean() > 0.5:
            raise InputError(
                f"{table.name}: the label or subject changes on most rows; keep each recording's rows together"
            )
        self._clock = self._find_clock(options)
        self._convert = plan_conversion(table, select.channels, head.values, self._clock.rate_hz, options, notes)
        double_spaced = np.count_nonzero(np.diff(head.paragraphs)) > len(head) / 2
        self._by_paragraph = not (select.times or table.format.unbroken or double_spaced)

    def recordings(self) -> Iterator[Iterator[Recording]]:
        """Yields each recording as an iterator of its successive parts. Use one up before asking for the next."""
        origin = None
        for _, numbered in groupby(self._runs(), itemgetter(0)):
            runs = map(itemgetter(1), numbered)
            first = next(runs)
            if len(first) == 1 < len(self._head) and self._select.times and not self._select.keys:
                first = next(runs, first[:0]).after(first)
                if len(first) == 1:
                    self._tally["rows left out, since their time is far from all others"] += 1
                    continue
            if origin is None:
                origin = first.times[0]
                self.timeline = self._timeline(origin)
            yield self._pieces(first, runs, origin)
        if origin is None:
            raise InputError(f"{self._table.name}: no two rows are close in time; check the time column")
        self._notes += self._table.damage_notes(self._select.usable)
        self._notes += [f"{what}: {count}" for what, count in sorted(self._tally.items()) if count]

    def _timeline(self, origin: float) -> Timeline:
        times, unit_s = self._select.times, self._clock.unit_s
        if not (times and unit_s):
            return Timeline("", 1 / self._clock.rate_hz, 0)
        return Timeline(self._table.title(times.column), unit_s, origin * unit_s, times.dated, times.with_day)

    def _find_clock(self, options: Options) -> Clock:
        if self._select.times is None:
            return untimed_clock(self._table, options.rate_hz, self._notes)
        times = self._head.times[~self._head.repeats(self._table.format.holds_values)]
        return timed_clock(self._table, self._select.times.column, times, options, self._notes)

    def _runs(self) -> Iterator[tuple[int, Readings]]:
        """Yields (a recording's number, successive rows of it). A recording that spans blocks comes in parts."""
        number, latest = 0, self._head[:0]
        for block in chain([self._head], map(self._select, self._table.rest())):
            if not len(block):
                continue
            block = self._without_repeats(block.after(latest))
            starts = self._starts(block)
            for start, end in pairwise(sorted({len(latest), *np.flatnonzero(starts).tolist(), len(block)})):
                number += int(starts[start])
                yield number, block[start:end]
            latest = block[-1:]

    def _without_repeats(self, block: Readings) -> Readings:
        held = self._table.format.holds_values and self._select.times is not None
        if self._clock.batched and not held:
            return block
        repeats = block.repeats(held)
        self._tally["rows dropped, since they repeat the one before"] += int(repeats.sum())
        return block[~repeats] if repeats.any() else block

    def _starts(self, block: Readings) -> np.ndarray:
        clock, renamed = self._clock, block.renamed()
        if self._by_paragraph:
            cause, breaks = "blank lines that end a recording", np.diff(block.paragraphs) > 0
        else:
            steps = np.diff(block.times) * clock.unit_s
            cause = "gaps or jumps in time that end a recording"
            breaks = (steps > clock.long_gap_s * 1.001) | (steps < -_LONGEST_STEP_BACK / clock.rate_hz)
        self._tally[cause] += int((breaks & ~renamed[1:]).sum())
        return renamed | np.r_[False, breaks]

    def _pieces(self, first: Readings, others: Iterator[Readings], origin: float) -> Iterator[Recording]:
        clock, convert = self._clock, self._convert
        keys = zip(self._select.keys, first.keys[0], strict=True)
        names = {role: checked_label(key, self._table.name) or None for role, key in keys}
        self._take += not self._follows_a_gap(first)
        start_s = max(float(first.times[0] - origin) * clock.unit_s, self._end_s)
        recording = Recording(
            first.values,
            clock.rate_hz,
            convert.unit,
            convert.names,
            names.get("label", self._file.label),
            names.get("subject") or self._file.subject,
            self._table.name,
            convert.gravity,
            start_s=start_s,
            take=self._take,
            held_out=self._file.held_out,
            reviewed=self._file.reviewed,
            day=self.timeline.day(start_s),
        )
        spacer, count = Spacer(clock), 0
        for samples in spacer.even(self._timed(chain([first], others), origin)):
            count += len(samples)
            samples = convert(samples)
            self._tally[_TOO_LARGE] += convert.count_too_large(samples)
            yield replace(recording, samples=samples)
        self._end_s = recording.start_s + count / clock.rate_hz
        self._tally[f"recordings with uneven times, interpolated to {clock.rate_hz:.4g} Hz"] += spacer.interpolated

    def _timed(self, runs: Iterator[Readings], origin: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for run in runs:
            self._latest = run[-1:]
            yield (run.times - origin) * self._clock.unit_s, run.values

    def _follows_a_gap(self, first: Readings) -> bool:
        """Whether the recording that begins with the rows `first` continues the latest take after a gap in time."""
        if self._latest is None or (self._latest.keys != first.keys[:1]).any():
            return False
        return bool(0 < (first.times[0] - self._latest.times[0]) * self._clock.unit_s < _LONGEST_GAP_IN_A_TAKE_S)
