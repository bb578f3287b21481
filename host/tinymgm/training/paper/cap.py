"""Cutting down the paper preset's table of transitions, so that it fits a board's flash and is quick to search.

A transition is a step of the signal from one cell of a grid to the next, and the table counts how often each occurs.
"""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from tinymgm.reference.paper.embed import on_lattice
from tinymgm.reference.paper.neighbours import BoxSums
from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, SLOT, Table, without_slots

# To score a sample, a board searches the table for the grid cells near the current one. The three costs below are in
# Cortex-M0 instructions: for each cell looked at, each cell that proves near, and each transition out of a near cell.
LOOK_WORK = 30
CELL_WORK = 70
MOVE_WORK = 6
PROBES = 500


def capped(table: Table, radius: int, fits: Callable[[Table], bool]) -> Table:
    """The table, cut down until `fits` accepts it.

    Nearby transitions are first pooled into one, by rounding them to a grid 2 * `radius` + 1 times as coarse. Then the
    rarest are dropped.
    """
    table = pooled(table, radius)
    owners = table.keys[:, SLOT].astype(np.int64) << 8 | table.keys[:, GROUP]
    order = np.lexsort((np.random.default_rng(0).random(len(owners)), -table.counts, owners))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(owners, owners)
    kept = bisect_right(range(1, ranks.max(initial=0) + 2), False, key=lambda most: not fits(table.where(ranks < most)))
    return table.where(ranks < max(kept, 1))


def pooled(table: Table, radius: int) -> Table:
    return Table.tally(on_lattice(table.keys, radius), table.counts).unsaturated()


def search_work(table: Table, radius: int, groups: int) -> float:
    """About how many instructions a board spends searching the table, for one sample and one group of channels.

    A group is the channels that share a grid. The board is assumed to move as the training recordings did.
    """
    keys, counts = table
    if not len(keys):
        return 0
    cells, moves = Table(keys, np.ones_like(counts)).cells()
    typical = keys[np.searchsorted(counts.cumsum(), np.linspace(1, counts.sum(), PROBES))]
    looked_at = BoxSums(Table.tally(without_slots(cells[:, : CELLS + 2])), radius, 1, groups)(typical)
    near = BoxSums(Table.tally(without_slots(cells), CELL_WORK + MOVE_WORK * moves), radius, 1, groups)(typical)
    return float(np.mean(LOOK_WORK * looked_at + near))
