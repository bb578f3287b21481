"""Where everything lies: in a stream's working memory, and in a model's bytes.

docs/formats.md specifies both, and firmware/scorer/mgm_bytes.h declares the same records.
"""

import struct
from enum import IntFlag

from tinymgm_codegen.model.bank import CELLS, ENTRY_MAX, INVARIANTS, PAST_TICKS, Bank, Source, SymbolStream
from tinymgm_codegen.model.cell_learning import GAINS, LOGS
from tinymgm_codegen.model.decider import FIRST_COLUMN, WaySettings
from tinymgm_codegen.model.modes import BLOCK, Modes
from tinymgm_codegen.model.path_learning import AXES, LESSON_SIZE, MOST_POINTS
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal
from tinymgm_codegen.model.statistics import BINS, MEASURES, Statistic


class Parts(IntFlag):
    """The optional parts of the C scorer."""

    BANK = 1
    STATISTICS = 2
    LEARNS_CELLS = 4
    COUNTER = 8
    INVARIANTS = 16
    LEARNS_PATHS = 32
    MODES = 64


SECTIONS = (
    *("ranges", "way", "sources", "streams", "views", "statistics", "learning", "counter"),
    *("names", "description", "counts", "checksum"),
)
# The names of the header's fields, keyed by their struct format. Fields that only a bank needs are 0 in other models.
HEADER_FIELDS = {
    "B": "version parts way tick_shift channels motion_shift other_channels trained classes slots"
    " rest_after depth mean_shift view_passes statistic_passes eagerness",
    "H": "tick_extra columns rest_motion jitter_scale most_jitter weight hop history_end history_at total_at",
    "I": "memory_size counts_size hash rate_millihz most_ticks tick_bound background_bias sure_margin confidence_step",
}
HEADER = struct.Struct(
    "<4s" + "".join(kind * len(names.split()) for kind, names in HEADER_FIELDS.items()) + "I" * len(SECTIONS)
)
RANGE = struct.Struct("<2H")
SOURCE = struct.Struct("<2HI")
STREAM = struct.Struct("<3i4H")
PASS = struct.Struct("<2H")
TAPS = struct.Struct("<3H2x")
STATISTIC = struct.Struct(f"<{BINS}H")
CELL_LEARNING = struct.Struct(f"<2HIiI{len(LOGS)}s{GAINS + 3}s")
PATH_LEARNING = struct.Struct("<4H4B")
MODES = struct.Struct("<2BH")
MODE = struct.Struct("<2H")
COUNTER = struct.Struct("<H2BI")

LANES = 8  # This many columns' entries, of 4 bits each, are packed into one 32-bit word.
PASS_TABLES = 255 // ENTRY_MAX  # One entry from each of this many tables can be summed without overflowing a byte.
# Spare bytes below the history. Each scored tick ages the history by moving its start 2 bytes down into them, and when
# they run out, the history is copied back up.
SLIDE = 8
MOST_UNROLLED_STREAMS = 16
# Each channel has a record in working memory. These are the byte offsets there of its mean, its detail and its
# statistics, and the size of those statistics.
_MEAN_AT, _DETAIL_AT, _HOP_AT, _HOPS_SIZE = 0, 4, 8, 20
_PAST_SIZE = 3 * (4 + 2 * PAST_TICKS)
_MATCH_STATE_SIZE = 4 * AXES + 4 + LESSON_SIZE  # the bytes of the C struct mgm_match_state_t


def padded(size: int) -> int:
    return size + 3 & ~3


def passes_of(tables: int, columns: int) -> list[tuple[range, int]]:
    """Split the adding up of tables into passes, each of at most PASS_TABLES tables and LANES columns.

    Returns, for each pass, the indices of its tables and of its first column.
    """
    groups = [range(tables)[start : start + PASS_TABLES] for start in range(0, tables, PASS_TABLES)]
    return [(group, column) for group in groups for column in range(0, columns, LANES)]


def mode_size(modes: Modes) -> int:
    """The bytes of one mode: a middle and a weight for each level, in whole groups of four levels."""
    return MODE.size + 2 * padded(modes.middles[0].size)


class BankLayout:
    """The part of working memory that belongs to a bank.

    Offsets into the history count from its start, which moves down on each scored tick. So a fixed offset always gives
    a value of the same age.
    """

    def __init__(self, bank: Bank, signal: Signal) -> None:
        self.bank, self.channels = bank, len(signal.channels)
        self.channel_size = _HOP_AT + _HOPS_SIZE * bool(bank.statistics)
        motion_at = self.channels * self.channel_size
        if bank.has_invariants:
            motion_at += INVARIANTS * self.channel_size + _PAST_SIZE
        self._level_at = {Source("motion"): motion_at}
        if signal.motion_channels == 3:
            # Roughness is the sum of three channels' details, which the scorer leaves here as it finds the jitter.
            self._level_at[Source("roughness")] = motion_at + 4
        sources = sorted({stream.source for stream in bank.streams} - self._level_at.keys())
        self.combined = [source for source in sources if source.is_vector]
        self._level_at |= {source: motion_at + 8 + 4 * place for place, source in enumerate(self.combined)}
        self.view_passes = passes_of(len(bank.views), bank.tables.shape[2])
        # The passes' sums, of 8 bytes each, reuse the memory from `motion_at` on, as its levels are finished with.
        self.history_at = motion_at + max(8 + 4 * len(self.combined), 8 * len(self.view_passes))

        self.lags = [0] * len(bank.streams)
        for view in bank.views:
            for stream, lag in view:
                self.lags[stream] = max(self.lags[stream], lag)
        self.history_end = self.history_at + SLIDE + padded(self._lay_out_history())
        self.statistic_passes = passes_of(len(bank.statistics.chosen), bank.columns - 1) if bank.statistics else []
        self.size = self.history_end + padded(bank.cell_learning.views if bank.cell_learning else 0)
        if bank.path_learning:
            self.matches_at = self.history_end + _MATCH_STATE_SIZE
            self.budgets_at = self.matches_at + padded(bank.slots)
            self.size = self.budgets_at + bank.slots * bank.path_learning.kept * 2 * MOST_POINTS

    def _lay_out_history(self) -> int:
        """Give each symbol stream, and each level that must be kept, a place in the history. Returns its size in bytes.

        Each tick takes two bytes, which hold one level, or the symbols of two streams. The symbols come first, as they
        are read most often and a Cortex-M0 reaches small offsets most cheaply.
        """
        ends, self.symbol = [0, 1], [0] * len(self.lags)
        for stream in sorted(range(len(self.lags)), key=self.lags.__getitem__):
            lane = ends.index(min(ends))
            self.symbol[stream] = ends[lane]
            ends[lane] += 2 * (1 + self.lags[stream])
        end = max(ends) & ~1
        self.keep: dict[Source, int] = {}
        for source in sorted({stream.source for stream in self.bank.streams if stream.change_ticks}):
            self.keep[source] = end
            end += 2 * (1 + max(stream.change_ticks for stream in self.bank.streams if stream.source == source))
        return end

    @property
    def unrolled(self) -> int:
        """Which loops an export unrolls (MGM_UNROLLED): 0 for none, 1 for channels and streams, 2 for views too.

        Only small banks are unrolled, as a larger one would cost too much flash.
        """
        if self.channels != 3 or len(self.bank.streams) > MOST_UNROLLED_STREAMS:
            return 0
        return 2 if len(self.view_passes) == 1 else 1

    @property
    def depth(self) -> int:
        """How many ticks fill the history. After a reset, it is filled with that many copies of the first tick."""
        return 1 + max(stream.change_ticks + lag for stream, lag in zip(self.bank.streams, self.lags, strict=True))

    def level_at(self, source: Source) -> int:
        if source.kind == "invariant":
            return (self.channels + source.channel) * self.channel_size + _MEAN_AT
        if source.kind in ("mean", "detail"):
            return source.channel * self.channel_size + (_MEAN_AT if source.kind == "mean" else _DETAIL_AT)
        return self._level_at[Source("motion") if source.kind == "motion" else source]

    def looks_back(self, stream: SymbolStream) -> tuple[int, int]:
        """The history's offsets of the stream's newest level and of its level `change_ticks` ago, or (0, 0)."""
        newest = self.keep[stream.source] if stream.change_ticks else 0
        return newest, newest + 2 * stream.change_ticks

    def value_at(self, statistic: Statistic) -> int:
        place = _DETAIL_AT if statistic.measure == "range" else _HOP_AT + 2 * MEASURES.index(statistic.measure)
        return (statistic.channel + self.channels * statistic.invariant) * self.channel_size + place

    @property
    def packed_size(self) -> int:
        """The size of the bank's sections in the model's bytes."""
        bank = self.bank
        size = SOURCE.size * len(self.combined) + STREAM.size * len(bank.streams)
        size += sum(PASS.size + len(tables) * (TAPS.size + 4 * CELLS) for tables, _ in self.view_passes)
        size += sum(PASS.size + len(tables) * (STATISTIC.size + 4 * BINS) for tables, _ in self.statistic_passes)
        if bank.cell_learning:
            size += CELL_LEARNING.size + TAPS.size * bank.cell_learning.views + bank.cell_learning.surprises.size
        return size + PATH_LEARNING.size * bool(bank.path_learning)


class Layout:
    """A model's sizes and offsets. Working memory holds the scorer's part, the total, the scores, and the way's."""

    def __init__(self, scorer: Scorer, signal: Signal, way: WaySettings, counter: bool) -> None:
        self.bank = BankLayout(scorer, signal) if isinstance(scorer, Bank) else None
        self.modes = scorer if isinstance(scorer, Modes) else None
        self.parts = Parts.COUNTER if counter else Parts(0)
        self.columns = FIRST_COLUMN + scorer.columns
        self.total_at = self.bank.size if self.bank else 0
        self.packed_size = HEADER.size + RANGE.size * scorer.slots + padded(len(way.packed())) + COUNTER.size * counter
        words = self.columns + scorer.slots + way.words(self.columns, scorer.slots)
        if self.bank:
            bank = self.bank.bank
            self.parts |= Parts.BANK | Parts.STATISTICS * bool(bank.statistics) | Parts.INVARIANTS * bank.has_invariants
            self.parts |= Parts.LEARNS_CELLS * bool(bank.cell_learning) | Parts.LEARNS_PATHS * bool(bank.path_learning)
            self.packed_size += self.bank.packed_size
            # A pass always adds to eight columns, adding 0 to any past the last, so memory must reach that far.
            words = max(words, FIRST_COLUMN + self.bank.view_passes[-1][1] + LANES)
            if bank.statistics:
                words += max(FIRST_COLUMN + self.bank.statistic_passes[-1][1] + LANES - self.columns, 0)
        if self.modes:
            self.parts |= Parts.MODES
            self.packed_size += MODES.size + len(self.modes.owners) * mode_size(self.modes)
            # A block of samples; the sums, which each class's cost overwrites as a tick ends; and the nearest mode.
            channels, sums = len(signal.channels), BLOCK + 2 * self.modes.low_octaves
            self.total_at = 2 * BLOCK * channels + 4 * max(channels * sums, scorer.slots) + 4
        self.memory_size = self.total_at + 4 * words
