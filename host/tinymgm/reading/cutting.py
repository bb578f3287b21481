"""Cuts a table's rows into recordings, block by block."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter

import numpy as np

from tinymgm.reading.clock import find_clock
from tinymgm.reading.options import Options
from tinymgm.reading.readings import Readings, Selection
from tinymgm.reading.sources import RecordingFile
from tinymgm.reading.spacing import Spacer
from tinymgm.reading.table import TextTable, checked_label
from tinymgm.reading.units import plan_conversion
from tinymgm.signals.recording import LARGEST_VALUE, Recording
from tinymgm_codegen.errors import InputError

_LONGEST_STEP_BACK = 3  # A time that goes back by more than this many sample periods means that the clock restarted.
_LONGEST_GAP_IN_A_TAKE_S = 300
_TOO_LARGE = "samples past 32.767 g or rad/s, which is the most that a model or a board can hold"


class Cutter:
    """Cuts one table into recordings.

    The columns, rate and unit are inferred from the table's first block alone (its head), so the result does not
    depend on the size of later blocks.
    """

    def __init__(self, table: TextTable, file: RecordingFile, options: Options) -> None:
        if table.format.refusal:
            raise InputError(table.format.refusal)
        self._table, self._file = table, file
        self._tally: Counter[str] = Counter()
        self._end_s = 0.0  # when the latest recording ended, counted from the table's first sample
        self._latest: Readings | None = None  # the last row of the latest recording
        self._take = 0
        self._select = select = Selection(table, file, options)
        self._head = head = select(table.head)
        table.damage_notes(select.usable)
        if len(head) > 20 and head.renamed().mean() > 0.5:
            raise InputError("the label or subject changes on most rows; keep each recording's rows together")
        self._held = table.format.holds_values and select.times is not None
        self.clock = find_clock(table, select.times, head.times[~head.repeats(self._held)], options)
        self._like, self._matrix = plan_conversion(table, select.channels, head.values, self.clock.rate_hz, options)
        double_spaced = np.count_nonzero(np.diff(head.paragraphs)) > len(head) / 2
        self._by_paragraph = not (select.times or table.format.unbroken or double_spaced)

    def parts(self) -> Iterator[Recording]:
        """Yields the recordings a part at a time. The parts of one recording all have its `start_s`."""
        for _, numbered in groupby(self._runs(), itemgetter(0)):
            runs = map(itemgetter(1), numbered)
            first = next(runs)
            if len(first) == 1 < len(self._head) and self._select.times and not self._select.keys:
                first = next(runs, first[:0]).after(first)
                if len(first) == 1:
                    self._tally["rows left out, since their time is far from all others"] += 1
                    continue
            yield from self._parts(first, runs)
        if self._latest is None:
            raise InputError("no two rows are close in time; check the time column")
        self._table.notes += self._table.damage_notes(self._select.usable)
        self._table.notes += [f"{what}: {count}" for what, count in sorted(self._tally.items()) if count]

    def _runs(self) -> Iterator[tuple[int, Readings]]:
        """Yields (a recording's number, successive rows of it). A recording that spans blocks comes in parts."""
        number, latest = 0, self._head[:0]
        for block in chain([self._head], map(self._select, islice(self._table.blocks(), 1, None))):
            if not len(block):
                continue
            block = block.after(latest)
            if (self._held or not self.clock.batched) and (repeats := block.repeats(self._held)).any():
                self._tally["rows dropped, since they repeat the one before"] += int(repeats.sum())
                block = block[~repeats]
            starts = self._starts(block)
            for start, end in pairwise(sorted({len(latest), *np.flatnonzero(starts).tolist(), len(block)})):
                number += int(starts[start])
                yield number, block[start:end]
            latest = block[-1:]

    def _starts(self, block: Readings) -> np.ndarray:
        clock, renamed = self.clock, block.renamed()
        if self._by_paragraph:
            cause, breaks = "blank lines that end a recording", np.diff(block.paragraphs) > 0
        else:
            steps = np.diff(block.times) * clock.unit_s
            cause = "gaps or jumps in time that end a recording"
            breaks = (steps > clock.long_gap_s * 1.001) | (steps < -_LONGEST_STEP_BACK / clock.rate_hz)
        self._tally[cause] += int((breaks & ~renamed[1:]).sum())
        return renamed | np.r_[False, breaks]

    def _parts(self, first: Readings, others: Iterator[Readings]) -> Iterator[Recording]:
        clock, file, latest = self.clock, self._file, self._latest
        keys = zip(self._select.keys, first.keys[0], strict=True)
        names = {role: checked_label(key) or None for role, key in keys}
        if latest is None:
            self._origin, clock.first_s = first.times[0], float(first.times[0]) * clock.unit_s
        # After a gap in time, the same take goes on.
        gap_s = 0
        if latest and (latest.keys == first.keys[0]).all():
            gap_s = (first.times[0] - latest.times[0]) * clock.unit_s
        self._take += not 0 < gap_s < _LONGEST_GAP_IN_A_TAKE_S
        start_s = max(float(first.times[0] - self._origin) * clock.unit_s, self._end_s)
        recording = replace(
            self._like,
            label=names.get("label", file.label),
            subject=names.get("subject") or file.subject,
            source=str(file.path),
            start_s=start_s,
            take=self._take,
            held_out=file.held_out,
            reviewed=file.reviewed,
            day=clock.day(start_s),
        )
        limited = [at for at, name in enumerate(recording.channels) if at < 3 or name.endswith("_mrad_s")]
        spacer, count = Spacer(clock), 0
        for values in spacer.even(self._timed(chain([first], others))):
            count += len(samples := values @ self._matrix)
            if recording.unit == "mg":
                self._tally[_TOO_LARGE] += int((np.abs(samples[:, limited]) > LARGEST_VALUE + 1).any(axis=1).sum())
            yield replace(recording, samples=samples)
        self._end_s = start_s + count / clock.rate_hz
        self._tally[f"recordings with uneven times, interpolated to {clock.rate_hz:.4g} Hz"] += spacer.interpolated

    def _timed(self, runs: Iterator[Readings]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for run in runs:
            self._latest = run[-1:]
            yield (run.times - self._origin) * self.clock.unit_s, run.values
