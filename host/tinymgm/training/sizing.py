"""How large a bank is to be: the presets, and the user's budgets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tinymgm.training.candidates import tapped
from tinymgm.training.job import Job
from tinymgm_codegen.build.sizes import Footprint
from tinymgm_codegen.limits import MAX_CLASSES
from tinymgm_codegen.model.bank import CELLS, Bank, Stream, View
from tinymgm_codegen.model.decider import Gestures, Windows
from tinymgm_codegen.model.learnable import GAINS, Learning


@dataclass(frozen=True)
class Preset:
    views: int
    streams: int
    tick_seconds: float  # at most
    examples: int


BANK_PRESETS = {
    "tiny": Preset(views=13, streams=8, tick_seconds=0.17, examples=8000),
    "default": Preset(views=22, streams=12, tick_seconds=0.17, examples=8000),
    "max": Preset(views=64, streams=28, tick_seconds=0.085, examples=10_000),
}
GESTURE_TICKS = 24  # at least, in a typical whole recording
WINDOW_TICKS, MOST_WINDOW_TICKS = 16, 2048
LEARNING_VIEWS = 12  # more gain nothing, and each costs 64 bytes of RAM for every slot
SPARE_SLOTS = 4


def preset_for(job: Job) -> Preset:
    """Given flash to spend, the default grows into it."""
    preset, largest = BANK_PRESETS[job.preset], BANK_PRESETS["max"]
    if job.preset != "default" or job.flash is None:
        return preset
    views = min(job.flash // (CELLS * 4 * (len(job.labels) // 8 + 1)), largest.views)
    return replace(preset, views=views, streams=int(np.clip(views * 0.4 + 2, 4, largest.streams)))


def tick_shift_for(job: Job, preset: Preset) -> int:
    """The longest tick that still resolves a limb's motion, and leaves a decision enough ticks."""
    enough = job.window / WINDOW_TICKS if job.window else np.median(job.lengths) / GESTURE_TICKS
    longest = min(preset.tick_seconds * job.signal.rate_hz, enough)
    shortest = 2 * (job.window or 0) / MOST_WINDOW_TICKS
    return int(np.clip(np.log2(max(longest, shortest, 1)), 0, 14))


def spare_slots(job: Job) -> int:
    return min(SPARE_SLOTS, MAX_CLASSES - len(job.labels)) if job.spare is None else job.spare


def learning_views(job: Job, views: int) -> int:
    """Under a RAM budget, the counts take what a bank of the usual size leaves."""
    slots = len(job.labels) + spare_slots(job)
    room = LEARNING_VIEWS if job.ram is None else (job.ram - 300 - 20 * slots) // (CELLS * slots)
    return max(min(room, views, LEARNING_VIEWS), 1)


def budget(job: Job, streams: list[Stream], spans: Windows | Gestures) -> Callable[[list[View]], bool]:
    """Whether a bank of some views would fit. Refuses a budget that even one view would not."""
    if job.flash is None and job.ram is None:
        return lambda views: True

    def size(views: list[View]) -> Footprint:
        tables = np.broadcast_to(np.uint8(0), (len(views), CELLS, len(job.labels) + 1))
        surprises = tables.transpose(2, 0, 1)[:, : learning_views(job, len(views))]
        learning = Learning(spare_slots(job), surprises, np.zeros(GAINS), 0, 0) if job.learnable else None
        return job.footprint(Bank(0, *tapped(streams, views), tables, learning), spans)

    job.check_budget(size([((0, 0), (0, 1), (0, 2))]))
    return lambda views: job.fits(size(views))
