"""Training the published method, DDE-MGM, which docs/paper.md describes.

It counts each class's transitions between the cells of a grid. Cross-validation picks what the paper leaves open.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import msgspec
import numpy as np

from tinymgm.reference.paper.embed import transitions
from tinymgm.reference.scorer import BLOCK_VALUES
from tinymgm.training.examples.timing import spans_for
from tinymgm.training.job import Job, spread
from tinymgm.training.paper.cap import capped, search_work
from tinymgm.training.paper.delays import choose_embedding
from tinymgm.training.paper.nearest import train_nearest
from tinymgm.training.paper.options import check_spans, check_width, checked_options
from tinymgm.training.paper.trials import Fold, accuracy, distorted, fewer, finished, make_folds, slots_for, try_out
from tinymgm.training.threshold import Trials
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.limits import MAX_MODEL_BYTES
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import Bursts, Windows
from tinymgm_codegen.model.paper.scorer import (
    MAX_DIMENSION,
    MAX_TRAINED_RECORDS,
    MAX_WIDTH,
    SUM_MAX,
    TRANSITION_FLOOR,
    Grid,
    Paper,
    most_taught,
    scale_for,
    table_flash,
)
from tinymgm_codegen.model.paper.transitions import COUNT_BYTES, Table

# The numbers of bins along each axis of the grid that are tried. Of equally good ones, the earliest is chosen.
BINS = (20, 30, 12, 50, 8, 80, 5)
# A joint grid, of all channels together, is tried only if channels times dimension is at most this.
# In a wider one, no cell is ever visited twice.
WIDEST_JOINT = 32
FINALISTS = 3
# `_sturdy` accepts a grid if distorted copies of the recordings get this share of a perfect score on it.
FAMILIAR = 0.7
# FAMILIAR for a model of one class. One class varies less than those to be taught later, so it must get wider cells.
FAMILIAR_ALONE = 0.9
# Limits on cross-validation, in values (samples times channels). HEAT_VALUES are scored to pick the best few grids, and
# FINAL_VALUES to pick among those. A model with windows is trained on only COUNTED_VALUES for these trials.
HEAT_VALUES = 40_000
FINAL_VALUES = 270_000
COUNTED_VALUES = 600_000

# The default bytes of flash for each class and each three channels, up to a dimension of 2. It is the paper's figure.
PAPER_FLASH = 7000
# PAPER_FLASH for a model with windows and a dimension above 2. Six such classes still fit a micro:bit.
DEEP_FLASH = 28_000
# The instructions that a board may spend searching the table of transitions, for each sample, channel and class.
# With three channels and six classes, scoring a sample then takes under 8,000 instructions in all.
SEARCH_WORK = 180
WEARABLE_CHANNELS = 9
MOST_FLASH = MAX_MODEL_BYTES // 8
# A model of more bytes than this will not run on a small board, so its table of taught transitions need not fit one.
BOARD_FLASH = 200_000
BOARD_TABLE = 8192  # bytes of RAM for taught transitions
ROOMY_TABLE = 2**18  # bytes for each slot's taught transitions, in a model that need not fit a board


def train_paper(job: Job) -> Model:
    if job.worn != "fixed" or job.mirror:
        raise InputError("the paper preset counts recordings as they are; for worn or mirror, use another preset")
    job = replace(job, options=checked_options(job.options))
    if job.options["match"] == "nearest":
        return train_nearest(job)
    way, grids = spans_for(job, 0), _grids(job)
    for grid in grids:
        check_spans(job, grid.reach, _untrained(job, grid).tick_bound)
    smallest = {grid: job.footprint(_untrained(job, grid), way) for grid in grids}
    job.check_budget(next((size for size in smallest.values() if job.fits(size)), min(smallest.values())))
    grids = [grid for grid in grids if job.fits(smallest[grid])]
    job.progress(0.1)
    grid, trials = _cross_validate(job, grids, way)
    job.progress(0.9)
    paper = _count(job, grid, way)
    job.check_budget(job.footprint(paper, way))
    return finished(job, _with_capacity(job, paper, way), way, trials)


def _grids(job: Job) -> list[Grid]:
    """The grids to try: each of BINS, with all channels in one joint grid and with a separate grid for each.

    If the user set the option `bins` or `joint`, only that value is tried.
    """
    options, channels = job.options, len(job.signal.channels)
    tau = options.get("tau", 1)
    delay, dimension = choose_embedding(job, tau, MAX_WIDTH // channels if options.get("joint") else MAX_DIMENSION)
    if options.get("joint"):
        check_width(channels, dimension)
    modes = (True, False) if channels > 1 and channels * dimension <= WIDEST_JOINT else (False,)
    ranges = _derivative_ranges(job.recordings, tau)
    return [
        Grid(delay, dimension, tau, bins, joint, tuple(scale_for(size / bins) for size in ranges))
        for bins, joint in product(
            [options["bins"]] if "bins" in options else BINS, [options["joint"]] if "joint" in options else modes
        )
    ]


def _derivative_ranges(recordings: list[np.ndarray], tau: int) -> list[int]:
    low, high = np.zeros((2, recordings[0].shape[1]), np.int32)
    for recording in recordings:
        changes = np.subtract(recording[tau:].T, recording[:-tau].T, dtype=np.int32, order="C")
        low, high = np.minimum(low, changes.min(axis=1, initial=0)), np.maximum(high, changes.max(axis=1, initial=0))
    return (high - low).tolist()


def _cross_validate(job: Job, grids: list[Grid], way: Windows | Bursts) -> tuple[Grid, Trials | None]:
    """The most accurate grid, and its scores on held-out data, which are None if nothing can be cross-validated.

    All grids are tried on a little of the data, and the best few on much more.
    """
    folds = make_folds(_shortened(job), FINAL_VALUES if len(grids) > 1 and not job.window else 2 * HEAT_VALUES)
    if not folds or len(job.labels) == 1:
        return _sturdy(job, grids, way), None

    def ranked(folds: list[Fold], grids: list[Grid]) -> list[tuple[Grid, Trials]]:
        tried = spread(try_out, [(folds, partial(_count, grid=grid, way=way)) for grid in grids], job.jobs)
        return sorted(zip(grids, tried, strict=True), key=lambda pair: -accuracy(pair[1]))

    if len(grids) > FINALISTS:
        grids = [grid for grid, _ in ranked([fewer(folds[0], HEAT_VALUES)], grids)[:FINALISTS]]
        job.progress(0.4)
    return ranked(folds, grids)[0]


def _sturdy(job: Job, grids: list[Grid], way: Windows | Bursts) -> Grid:
    """The grid to use if nothing can be cross-validated: the finest on which distorted recordings still score well."""
    *finer, coarsest = sorted(grids, key=lambda grid: (not grid.joint, -grid.bins))
    copies = [fewer(distorted(_shortened(job)), HEAT_VALUES)]
    for grid in finer:
        trials = try_out(copies, partial(_count, grid=grid, way=way))
        perfect = np.maximum(trials.ticks - grid.reach, 0).sum() * grid.groups * TRANSITION_FLOOR
        if trials.scores.max(axis=1).sum() >= (FAMILIAR if len(job.labels) > 1 else FAMILIAR_ALONE) * perfect:
            return grid
    return coarsest


def _shortened(job: Job) -> Job:
    share = COUNTED_VALUES / sum(recording.size for recording in job.recordings)
    if not job.window:
        return job
    return replace(job, recordings=[each[: max(int(len(each) * share), job.window)] for each in job.recordings])


def _untrained(job: Job, grid: Grid) -> Paper:
    return Paper(grid, job.options.get("radius", 1), slots_for(job), np.zeros((0, grid.record_size), np.uint8), 1)


def _count(job: Job, grid: Grid, way: Windows | Bursts) -> Paper:
    paper = msgspec.structs.replace(_untrained(job, grid), pools=True)
    nothing = Table.from_records(paper.trained)
    tables = [_tally(job, grid, slot, nothing) for slot in range(len(job.labels))]
    table = Table(*map(np.concatenate, zip(*tables, strict=True))).unsaturated()
    flash = job.flash or _default_flash(job, grid)
    room = min(flash or MOST_FLASH, MOST_FLASH) - job.footprint(paper, way).flash + table_flash(nothing)
    # `hurried` says that the table must also be quick to search. That is asked of a table with a limit on its flash and
    # a dimension up to 2, unless the user gave the limit and the whole table fits it.
    hurried = flash and grid.dimension <= 2 and (table_flash(table) > room or not job.flash)
    work = SEARCH_WORK * max(len(job.labels), 6) * len(grid.scales) / grid.groups

    def fits(table: Table) -> bool:
        valid = len(table.keys) <= MAX_TRAINED_RECORDS and table.counts.sum() <= SUM_MAX
        return (
            valid
            and table_flash(table) <= room
            and not (hurried and search_work(table, paper.radius, grid.groups) > work)
        )

    if fits(table):
        return msgspec.structs.replace(paper, trained=table.records(), pools=False)
    return msgspec.structs.replace(paper, trained=capped(table, paper.radius, fits).records())


def _tally(job: Job, grid: Grid, slot: int, nothing: Table) -> Table:
    """The counts of one class's transitions. They are made a block of samples at a time, to bound memory."""
    block = 32 * BLOCK_VALUES // (grid.groups * grid.record_size)
    pieces = [
        job.recordings[i][start : start + block + grid.reach]
        for i in np.flatnonzero(job.classes == slot)
        for start in range(0, len(job.recordings[i]), block)
    ]
    batches, tables = np.cumsum([len(piece) for piece in pieces]) // block, []
    for batch in np.unique(batches):
        keys = transitions(grid, [pieces[i] for i in np.flatnonzero(batches == batch)], slot)
        tables.append(Table.tally(keys.reshape(-1, grid.record_size - COUNT_BYTES)))
    return tables[0] if len(tables) == 1 else Table.sum([nothing, *tables])


def _default_flash(job: Job, grid: Grid) -> int | None:
    """The bytes of flash to use if the user gave no budget: what suits a small board, or None for no limit.

    There is no limit if most of the data is still to be taught (`first_batch`), nor for gestures in many dimensions or
    channels, which need all their transitions.
    """
    channels = len(grid.scales)
    if job.first_batch or (not job.window and (grid.dimension > 2 or channels > WEARABLE_CHANNELS)):
        return None
    return (PAPER_FLASH if grid.dimension <= 2 else DEEP_FLASH) * max(len(job.labels), 2) * max(channels, 3) // 3


def _with_capacity(job: Job, paper: Paper, way: Windows | Bursts) -> Paper:
    """`paper`, with its capacity set: how many taught transitions it has room for."""
    size, record = job.footprint(paper, way), paper.grid.record_size
    roomy = job.ram is None and job.flash is None and (job.first_batch or size.flash > BOARD_FLASH)
    if job.ram is None:
        capacity = (ROOMY_TABLE * paper.slots if roomy else BOARD_TABLE) // record
    else:
        capacity = 1 + (job.ram - size.ram) // 4 * 4 // record
    return msgspec.structs.replace(paper, capacity=min(capacity, most_taught(paper.grid)), grows=roomy)
