"""From samples to the published method's transitions, by way of derivatives and cells. Training uses this too."""

from collections.abc import Sequence

import numpy as np

from tinymgm_codegen.model.paper.scorer import ORIGIN, Grid
from tinymgm_codegen.model.paper.transitions import CELLS, GROUP, SLOT


def completing(grid: Grid, recordings: Sequence[np.ndarray]) -> np.ndarray:
    """Which samples complete a transition, with the recordings end to end and each from a reset."""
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
