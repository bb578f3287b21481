"""Scoring a machine: from each tick's samples to levels, and from those to the nearest modes. Training uses it too."""

from collections.abc import Sequence

import numpy as np

from tinymgm.reference.scorer import ScorerReference
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.bank import SCORE_SHIFT
from tinymgm_codegen.model.decider import FIRST_COLUMN
from tinymgm_codegen.model.modes import BLOCK, GAP_SHIFT, LEVEL_MAX, MOST_GAP, POINT, WEIGHT_SHIFT, Modes

MOST_COST = 2**25  # Any distance near this has the highest level.
# The Walsh functions of a block, by their number of sign changes. That rises with the pitch of the band.
_WALSH = np.array(
    [
        [1 if sign == "+" else -1 for sign in row]
        for row in ("++++++++", "++++----", "++----++", "++--++--", "+--++--+", "+--+-++-", "+-+--+-+", "+-+-+-+-")
    ],
    np.float32,  # which is quick to multiply, and holds a block's sums exactly
)


def level_of(value: np.ndarray, floor: int) -> np.ndarray:
    """How many 16ths of an octave `value` + `floor` lies above `floor`. Within an octave the steps are even."""
    (fraction, octave), (floor_fraction, floor_octave) = np.frexp(value + floor), np.frexp(floor)
    steps = 16 * (octave - floor_octave) + (32 * fraction).astype(np.int64) - int(32 * floor_fraction)
    return np.minimum(steps, LEVEL_MAX)


def levels_of(ticks: np.ndarray, low_octaves: int) -> np.ndarray:
    """From samples as (ticks, samples, channels) to levels as (ticks, channels, levels)."""
    count, tick, channels = ticks.shape
    blocks = np.ascontiguousarray(ticks.transpose(0, 2, 1), np.float32).reshape(-1, BLOCK)
    sums, *bands = (_WALSH @ blocks.T).astype(np.int64).reshape(BLOCK, count, channels, tick // BLOCK)
    mean = sums.sum(axis=2)
    for _ in range(low_octaves):  # Each octave is the change from one sum to the next. Then the sums are paired.
        bands.append(np.diff(sums))
        sums = sums[:, :, :-1:2] + sums[:, :, 1::2]
    strengths = [level_of(np.abs(band).sum(axis=2), tick >> 2) for band in bands]
    return np.stack([128 + np.sign(mean) * level_of(np.abs(mean), tick << 8), *strengths], axis=2)


def costs_of(modes: Modes, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cost of each mode, as (ticks, modes), and the level of each tick's distance from its cheapest mode."""
    points, middles, weights = (
        each.reshape(len(each), modes.middles[0].size).astype(float) for each in (levels, modes.middles, modes.weights)
    )
    # These are whole numbers under 2^53, so floats hold them exactly.
    distances = points**2 @ weights.T - 2 * points @ (weights * middles).T + (weights * middles**2).sum(axis=1)
    offsets = modes.offsets.astype(np.int64) << GAP_SHIFT
    costs = distances.astype(np.int64) + offsets
    return costs, level_of(costs.min(axis=1) - offsets[costs.argmin(axis=1)], 1 << WEIGHT_SHIFT)


class ModesReference(ScorerReference):
    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Modes)
        self.modes = model.scorer
        super().__init__(model)

    def evidence_of(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        return self.score(np.concatenate(recordings))  # Each tick stands alone.

    def score(self, samples: np.ndarray, taught: int | None = None) -> np.ndarray:
        """The best class gets the limit, and the background the tick's distance, so the lead says how usual it is."""
        modes = self.modes
        costs, distance = costs_of(
            modes, levels_of(samples.reshape(-1, modes.tick, samples.shape[1]), modes.low_octaves)
        )
        by_class = np.column_stack([costs[:, modes.owners == slot].min(axis=1) for slot in range(modes.slots)])
        gaps = np.minimum(by_class - np.minimum(costs.min(axis=1, keepdims=True), MOST_COST) >> GAP_SHIFT, MOST_GAP)
        zeros = np.zeros_like(distance)
        return np.column_stack([zeros + 1, zeros, POINT * modes.limit - gaps, POINT * distance])

    def readout(self, evidence: np.ndarray) -> np.ndarray:
        return evidence[:, FIRST_COLUMN:] << SCORE_SHIFT
