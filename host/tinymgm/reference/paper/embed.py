"""From samples to the transitions of the published method (docs/paper.md). Training uses this module too.

The recent changes of a group of channels are the coordinates of a cell in a grid. A transition is the move from one
sample's cell to the next's. Its key is a row of bytes: a slot, the group, and the coordinates of both cells.
"""

from collections.abc import Sequence

import numpy as np

from tinymgm_codegen.model.paper.scorer import ORIGIN, Grid
from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, SLOT


def completing(grid: Grid, recordings: Sequence[np.ndarray]) -> np.ndarray:
    """Whether each sample of the joined recordings ends a transition. The first `grid.reach` of each are too early."""
    lengths = np.array([len(recording) for recording in recordings])
    return np.arange(lengths.sum()) >= np.repeat(lengths.cumsum() - lengths + grid.reach, lengths)


def transitions(grid: Grid, recordings: Sequence[np.ndarray], slot: int = 0) -> np.ndarray:
    """The key of each transition in the recordings, for each group of channels: (transitions, groups, key bytes)."""
    samples = np.concatenate(recordings).T.astype(np.int32, order="C")
    multipliers, shifts = np.array(grid.scales, np.int32).T[:, :, None]
    changes = samples[:, grid.tau :] - samples[:, : -grid.tau]
    rounded = changes * multipliers + (1 << shifts - 1) >> shifts
    coordinates = (rounded + ORIGIN).clip(0, 255).astype(np.uint8)
    complete = completing(grid, recordings)[grid.reach :]
    keys = np.empty((CELLS + 2 * grid.width, len(complete), grid.groups), np.uint8)
    keys[SLOT], keys[GROUP] = slot, np.arange(grid.groups)
    lags = [step + k * grid.delay for step in (0, 1) for k in range(grid.dimension)]
    for lag, part in zip(lags, np.split(keys[CELLS:], len(lags)), strict=True):
        delayed = coordinates[:, lag : lag + len(complete)]
        part[...] = delayed[:, :, None] if grid.joint else delayed.T
    return (keys if complete.all() else keys.compress(complete, axis=1)).transpose(1, 2, 0)


def on_lattice(keys: np.ndarray, radius: int) -> np.ndarray:
    """The keys with each coordinate rounded to a multiple of 2 * radius + 1 from ORIGIN, so that near ones coincide."""
    side, moved = 2 * radius + 1, keys.copy("K")
    lattice = ((np.arange(256) - ORIGIN + radius) // side * side + ORIGIN).clip(0, 255).astype(np.uint8)
    for place in range(CELLS, keys.shape[-1]):
        moved[..., place] = lattice.take(keys[..., place])
    return moved
