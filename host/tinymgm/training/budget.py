"""Keeping a bank within the flash and the RAM that the user allows. Every size comes from `footprint_of`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tinymgm.training.embedding import Embedding
from tinymgm.training.examples.timing import Timing
from tinymgm.training.job import Job
from tinymgm.training.recipes import Preset
from tinymgm_codegen.build.sizes import Footprint
from tinymgm_codegen.limits import MAX_CLASSES
from tinymgm_codegen.model.bank import CELLS, Bank, Source, SymbolStream, View
from tinymgm_codegen.model.cell_learning import GAINS, CellLearning
from tinymgm_codegen.model.decider import Spotting, Windows
from tinymgm_codegen.model.path_learning import PathLearning
from tinymgm_codegen.model.statistics import BINS, Statistic, Statistics

STATISTICS_PER_VIEW = 4  # A bank keeps room for one view for every this many statistics.
USUAL_SPARE_SLOTS = 4
SMALLEST_VIEW: View = ((0, 0), (0, 1), (0, 2))


def preset_for(job: Job, presets: Mapping[str, Preset]) -> Preset:
    """The job's preset. Given a flash budget, "default" gets as many views as fit, but no more than "max" has."""
    preset, largest = presets[job.preset], presets["max"]
    if job.preset != "default" or job.flash is None:
        return preset
    budget, stream = Budget(replace(job, ram=None), Timing(0, Windows(1))), SymbolStream(Source("motion"), 0, (0, 0, 0))
    views = largest.views
    while views > 1 and not budget.fits(Embedding([stream], [SMALLEST_VIEW] * views)):
        views -= 1
    return replace(preset, views=views, streams=min(views * 2 // 5 + 4, largest.streams), history=largest.history)


def spare_slots(job: Job) -> int:
    return min(USUAL_SPARE_SLOTS, MAX_CLASSES - len(job.labels)) if job.spare is None else job.spare


@dataclass(frozen=True)
class Budget:
    """The embedding is chosen first, beside the least room for teaching. Teaching then gets whatever is left."""

    job: Job
    timing: Timing

    def fits(self, embedding: Embedding, taught: int = 1) -> bool:
        """`taught` is how many lessons each slot keeps, or for how many views it keeps counts, if the bank learns."""
        return (self.job.flash is None and self.job.ram is None) or self.job.fits(self._size(embedding, taught))

    def check(self, embedding: Embedding) -> None:
        """Raise if not even one view fits."""
        self.job.check_budget(self._size(embedding._replace(views=[SMALLEST_VIEW]), 1))

    def with_statistics(self, embedding: Embedding, ranked: list[Statistic]) -> Embedding:
        """The embedding with the first of `ranked`: as many as fit while leaving room for some views."""
        for count in range(len(ranked), 0, -1):
            views = [((0, 0), (1, 0), (2, 0))] * (count // STATISTICS_PER_VIEW + 1)
            if self.fits(Embedding(embedding.streams, views, tuple(ranked[:count]))):
                return embedding._replace(statistics=tuple(ranked[:count]))
        return embedding

    def most_taught(self, embedding: Embedding, wanted: int) -> int:
        return next((taught for taught in range(wanted, 1, -1) if self.fits(embedding, taught)), 1)

    def _size(self, embedding: Embedding, taught: int) -> Footprint:
        job, way, columns = self.job, self.timing.way, len(self.job.labels) + 1
        tables = np.broadcast_to(np.uint8(0), (len(embedding.views), CELLS, columns))
        learning = lessons = statistics = None
        if job.learnable and isinstance(way, Spotting):
            lessons = PathLearning(spare_slots(job), taught, 0, 1, 0)
        elif job.learnable:
            learning = CellLearning(spare_slots(job), tables.transpose(2, 0, 1)[:, :taught], np.zeros(GAINS), 0, 0)
        if chosen := embedding.statistics:
            statistics = Statistics(way.longest // 2, chosen, np.zeros((len(chosen), BINS, columns), np.uint8), 1)
        streams, views = embedding.tapped()
        bank = Bank(
            self.timing.tick_shift, streams, views, tables, learning, statistics=statistics, path_learning=lessons
        )
        return job.footprint(bank, way)
