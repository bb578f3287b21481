"""The recordings of everyday motion that ship with the package."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

EXCERPT = Path(__file__).with_name("excerpt.npz")
RATE_HZ, CLIP_SAMPLES, STEP_MG = 20, 600, 16
HELD_OUT_EVERY = 3  # Every third person is kept out of all training.


class Clips(NamedTuple):
    milli_g: np.ndarray  # int16 (clips, samples, 3)
    kinds: np.ndarray  # what the person was doing, such as "brushing teeth"
    people: np.ndarray


@cache
def shipped_clips(held_out: bool) -> Clips:
    """The clips of the people whom models train on, or of those who are held out to try models on."""
    with np.load(EXCERPT) as data:
        changes, kinds, people = data["changes"], data["kinds"], data["people"]
    chosen = (np.unique(people, return_inverse=True)[1] % HELD_OUT_EVERY == 1) == held_out
    milli_g = changes[chosen].cumsum(axis=2, dtype=np.int16) * np.int16(STEP_MG)
    return Clips(np.ascontiguousarray(milli_g.transpose(0, 2, 1)), kinds[chosen], people[chosen])
