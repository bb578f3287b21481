"""Judging scores: which class leads, how confidently, and whether the answer is unknown."""

import numpy as np

from tinymgm_codegen.model.decider import AS_TRAINED, MOTION, TICKS, Decider


def leads(scores: np.ndarray, ticks: np.ndarray, background_bias: int) -> np.ndarray:
    """The best class's lead over the background."""
    return scores[:, :-1].max(axis=1) - scores[:, -1] - background_bias * ticks


def margins(scores: np.ndarray, ticks: np.ndarray, background_bias: int) -> np.ndarray:
    """The best class's lead over the next class or the background, whichever is closer."""
    ranked = np.sort(scores[:, :-1], axis=1)
    rivals = np.column_stack([ranked[:, :-1], scores[:, -1] + background_bias * ticks])
    return ranked[:, -1] - rivals.max(axis=1)


def plausible(decider: Decider, scores: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Whether each span's motion per tick lies in the range that its best class accepts."""
    low, high = np.array(decider.motion_ranges)[scores[:, :-1].argmax(axis=1)].T * evidence[:, TICKS]
    return (evidence[:, TICKS] > 0) & (low <= evidence[:, MOTION]) & (evidence[:, MOTION] <= high)


def confidence_of(lead: np.ndarray, step: np.ndarray | int) -> np.ndarray:
    """The confidence of each lead, from 0 to 100. A lead of 0 gives 50, and each `step` of lead one point more."""
    return np.clip(AS_TRAINED + lead // np.maximum(step, 1), 0, 100)
