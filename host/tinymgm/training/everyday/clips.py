"""The recordings of everyday motion that ship with the package."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

EXCERPT = Path(__file__).with_name("excerpt.npz")
RATE_HZ, CLIP_SAMPLES, STEP_MG = 20, 600, 16
# Models learn from the people of "training" and get their thresholds from those of "validation". The people of "test"
# do neither, and so can show how a model will fare.
Split = Literal["training", "validation", "test"]
SPLITS = np.array(["training", "validation", "training", "test", "training"])  # People are dealt out in this order.


class Clips(NamedTuple):
    milli_g: np.ndarray  # int16 (clips, samples, 3)
    kinds: np.ndarray  # what the person was doing, such as "brushing teeth"
    people: np.ndarray


@cache
def shipped_clips(split: Split) -> Clips:
    with np.load(EXCERPT) as data:
        changes, kinds, people = data["changes"], data["kinds"], data["people"]
    chosen = SPLITS.take(np.unique(people, return_inverse=True)[1], mode="wrap") == split
    milli_g = changes[chosen].cumsum(axis=2, dtype=np.int16) * np.int16(STEP_MG)
    return Clips(np.ascontiguousarray(milli_g.transpose(0, 2, 1)), kinds[chosen], people[chosen])
