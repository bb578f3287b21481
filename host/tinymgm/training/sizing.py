"""How large a bank is to be: the presets, and the user's budgets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tinymgm.training.candidates import tapped
from tinymgm.training.job import Job
from tinymgm.training.spans import Timing, rest_for, spans_for
from tinymgm_codegen.build.sizes import Footprint
from tinymgm_codegen.limits import MAX_CLASSES
from tinymgm_codegen.model.bank import CELLS, Bank, SymbolStream, View
from tinymgm_codegen.model.decider import Bursts, Spotting, Windows
from tinymgm_codegen.model.learnable import GAINS, Learning
from tinymgm_codegen.model.lessons import LESSON_SIZE, MOST_KEPT, MOST_POINTS, Lessons
from tinymgm_codegen.model.statistics import BINS, Statistic, Statistics


@dataclass(frozen=True)
class Preset:
    views: int
    streams: int
    tick_seconds: float  # the longest that a tick may last
    examples: int
    statistics: int = 0  # the most statistics that the bank may have
    history: float = np.inf  # the most bytes of RAM for the history


BANK_PRESETS = {
    "tiny": Preset(views=13, streams=8, tick_seconds=0.17, examples=8000),
    "default": Preset(views=22, streams=12, tick_seconds=0.17, examples=8000),
    "max": Preset(views=64, streams=28, tick_seconds=0.085, examples=10_000),
}
# The presets for a bank with statistics. Statistics do the work of many views, so such a bank needs fewer views.
WINDOW_PRESETS = {
    "tiny": Preset(views=6, streams=6, tick_seconds=0.17, examples=8000, statistics=17, history=60),
    "default": Preset(views=13, streams=9, tick_seconds=0.17, examples=11_000, statistics=17, history=66),
    "max": Preset(views=40, streams=24, tick_seconds=0.085, examples=10_000, statistics=36),
}
QUICK_EXAMPLES = 800  # A job that is marked `quick` trains on at most this many examples for each class.
FEWEST_QUICK_EXAMPLES = 2400
INVARIANT_STATISTICS = 28  # A model that may be worn any way round has up to this many statistics.
# Under a flash or RAM budget, a bank must keep room for one view for every this many statistics.
STATISTICS_PER_VIEW = 4
GESTURE_TICKS = 24  # A typical whole recording should last at least this many ticks.
WINDOW_TICKS, MOST_WINDOW_TICKS = 16, 2048
# A learnable bank keeps counts for this many views. More would gain nothing, and each takes 64 bytes of RAM per slot.
LEARNING_VIEWS = 12
SPARE_SLOTS = 4


def plan_for(job: Job) -> tuple[Preset, Timing]:
    """The size and the timing of the job's bank. It has statistics only if most recordings fill a window."""
    preset = preset_for(job)
    tick_shift = tick_shift_for(job, preset)
    timing = Timing(tick_shift, spans_for(job, tick_shift))
    if timing.window is None or np.median(job.lengths) < timing.window << tick_shift:
        return preset, timing
    preset = preset_for(job, WINDOW_PRESETS)
    if job.worn == "any" and job.preset != "max" and job.flash is None:
        # Working out the invariants costs as much as many views, so half the views give way to statistics of the
        # invariants, which tell the classes apart better.
        preset = replace(preset, views=(preset.views + 1) // 2, statistics=INVARIANT_STATISTICS)
    if job.quick:
        enough = max(QUICK_EXAMPLES * len(job.labels), FEWEST_QUICK_EXAMPLES)
        preset = replace(preset, examples=min(preset.examples, enough))
    return preset, timing._replace(rest=rest_for(job, tick_shift))


def preset_for(job: Job, presets: dict[str, Preset] = BANK_PRESETS) -> Preset:
    """The job's preset. Given a flash budget, "default" gets as many views as fit, but no more than "max" has."""
    preset, largest = presets[job.preset], presets["max"]
    if job.preset != "default" or job.flash is None:
        return preset
    views = min(job.flash // (CELLS * 4 * (len(job.labels) // 8 + 1)), largest.views)
    streams = int(np.clip(views * 0.4 + 4, 4, largest.streams))
    return replace(preset, views=views, streams=streams, history=largest.history)


def tick_shift_for(job: Job, preset: Preset) -> int:
    """The log2 of a tick's samples: the longest tick that still shows a limb's motion and gives a span enough ticks."""
    enough = job.window / WINDOW_TICKS if job.window else np.median(job.lengths) / GESTURE_TICKS
    longest = min(preset.tick_seconds * job.signal.rate_hz, enough)
    shortest = 2 * (job.window or 0) / MOST_WINDOW_TICKS
    return int(np.clip(np.log2(max(longest, shortest, 1)), 0, 14))


def spare_slots(job: Job) -> int:
    return min(SPARE_SLOTS, MAX_CLASSES - len(job.labels)) if job.spare is None else job.spare


def learning_views(job: Job, views: int) -> int:
    """How many views a learnable bank keeps counts for. Under a RAM budget, as many as fit beside a usual bank."""
    slots = len(job.labels) + spare_slots(job)
    room = LEARNING_VIEWS if job.ram is None else (job.ram - 300 - 20 * slots) // (CELLS * slots)
    return max(min(room, views, LEARNING_VIEWS), 1)


def kept_lessons(job: Job) -> int:
    """How many lessons each slot of a spotting model keeps. Under a RAM budget, as many as fit beside a usual bank."""
    slots = len(job.labels) + spare_slots(job)
    room = MOST_KEPT if job.ram is None else (job.ram - 600 - 20 * slots) // ((LESSON_SIZE + 2 * MOST_POINTS) * slots)
    return max(min(room, MOST_KEPT), 1)


def history_bytes(streams: Sequence[SymbolStream], views: Sequence[View]) -> int:
    """About how many bytes the history takes: one for each symbol that is kept, and two for each level."""
    lags = dict(sorted(tap for view in views for tap in view))
    spans = dict(sorted((streams[stream].source, streams[stream].span) for stream in lags if streams[stream].span))
    return sum(lag + 1 for lag in lags.values()) + sum(2 * (span + 1) for span in spans.values())


def affordable(job: Job, timing: Timing, streams: list[SymbolStream], ranked: list[Statistic]) -> tuple[Statistic, ...]:
    """The first statistics of `ranked`: as many as fit the job's flash and RAM while leaving room for some views."""
    for count in range(len(ranked), 0, -1):
        views: list[View] = [((0, 0), (1, 0), (2, 0))] * (count // STATISTICS_PER_VIEW + 1)
        if _unlimited(job) or job.fits(_size(job, streams, views, timing.tick_shift, timing.way, ranked[:count])):
            return tuple(ranked[:count])
    return ()


def budget(
    job: Job,
    streams: list[SymbolStream],
    tick_shift: int,
    way: Windows | Bursts | Spotting,
    statistics: Sequence[Statistic] = (),
) -> Callable[[list[View]], bool]:
    """A function that says whether a bank with given views fits the job's flash and RAM.

    Raises at once if not even a bank with one view fits.
    """
    if _unlimited(job):
        return lambda views: True
    job.check_budget(_size(job, streams, [((0, 0), (0, 1), (0, 2))], tick_shift, way, statistics))
    return lambda views: job.fits(_size(job, streams, views, tick_shift, way, statistics))


def _unlimited(job: Job) -> bool:
    return job.flash is None and job.ram is None


def _size(
    job: Job,
    streams: list[SymbolStream],
    views: list[View],
    tick_shift: int,
    way: Windows | Bursts | Spotting,
    chosen: Sequence[Statistic],
) -> Footprint:
    columns = len(job.labels) + 1
    tables = np.broadcast_to(np.uint8(0), (len(views), CELLS, columns))
    surprises = tables.transpose(2, 0, 1)[:, : learning_views(job, len(views))]
    learning = Learning(spare_slots(job), surprises, np.zeros(GAINS), 0, 0) if job.learnable else None
    bins = np.zeros((len(chosen), BINS, columns), np.uint8)
    statistics = Statistics(way.longest // 2, tuple(chosen), bins, 1) if chosen else None
    bank = Bank(tick_shift, *tapped(streams, views), tables, learning, statistics=statistics)
    if job.learnable and isinstance(way, Spotting):
        bank = Bank(
            tick_shift, bank.streams, bank.views, tables, lessons=Lessons(spare_slots(job), kept_lessons(job), 0, 1, 0)
        )
    return job.footprint(bank, way)
