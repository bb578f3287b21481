"""The recordings of everyday motion that ship with the package."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

EXCERPT = Path(__file__).with_name("excerpt.npz")
RATE_HZ, CLIP_SAMPLES, STEP_MG = 20, 600, 16
COLUMNS = ("changes", "kinds", "people")  # what the file holds of each split
# Models learn from the people of "training" and get their thresholds from those of "validation". The people of "test"
# do neither, and so can show how a model will fare. "vigorous" is exercise and housework, which only gestures learn
# from: an activity may well be one of those.
Split = Literal["training", "validation", "test", "vigorous"]


class Clips(NamedTuple):
    milli_g: np.ndarray  # int16 (clips, samples, 3)
    kinds: np.ndarray  # what the person was doing, such as "brushing teeth"
    people: np.ndarray

    @property
    def liveliness(self) -> np.ndarray:
        """How far each clip usually moves in a fifth of a second, in milli-g."""
        return np.abs(np.diff(self.milli_g[:, :: RATE_HZ // 5], axis=1)).mean(axis=(1, 2))


@cache
def shipped_clips(*splits: Split) -> Clips:
    with np.load(EXCERPT) as data:
        changes, kinds, people = (np.concatenate([data[f"{split}_{name}"] for split in splits]) for name in COLUMNS)
    milli_g = changes.cumsum(axis=2, dtype=np.int16) * np.int16(STEP_MG)
    return Clips(np.ascontiguousarray(milli_g.transpose(0, 2, 1)), kinds, people)
