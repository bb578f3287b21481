"""The paper preset's own settings, and their limits."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from tinymgm.training.job import Job
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model import most_ticks
from tinymgm_codegen.model.paper.nearest import MAX_SLIDE, MAX_WEIGHT
from tinymgm_codegen.model.paper.scorer import MAX_BINS, MAX_DELAY, MAX_DIMENSION, MAX_RADIUS, MAX_TAU, MAX_WIDTH

_WHOLE_NUMBERS = {
    "delay": (1, MAX_DELAY),
    "dimension": (1, MAX_DIMENSION),
    "tau": (1, MAX_TAU),
    "bins": (2, MAX_BINS),
    "radius": (0, MAX_RADIUS),
    "slide": (1, MAX_SLIDE),
}
_TAKEN_BY = {"grid": ("tau", "bins", "radius", "joint"), "nearest": ("slide", "alpha", "beta")}


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, checked against their limits and as plain Python values. `match` is always among them."""
    match = options.get("match", "grid")
    if not isinstance(match, str) or match not in _TAKEN_BY:
        raise InputError(f"match is {match!r}; give grid or nearest")
    checked: dict[str, Any] = {"match": match}
    for name, value in options.items():
        if name not in ("match", "delay", "dimension", *_TAKEN_BY[match]):
            raise InputError(f"{name} has no meaning when match is {match}; leave it out")
        if name in _WHOLE_NUMBERS:
            low, high = _WHOLE_NUMBERS[name]
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high}")
            checked[name] = int(value)
        elif name in ("alpha", "beta"):
            if not isinstance(value, Real) or not 0 <= float(value) <= MAX_WEIGHT:
                raise InputError(f"{name} is {value!r}; give a number from 0 to {MAX_WEIGHT}")
            checked[name] = float(value)
        elif name == "joint":
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"joint is {value!r}; give True or False")
            checked[name] = bool(value)
    return checked


def check_width(channels: int, dimension: int) -> None:
    if channels * dimension > MAX_WIDTH:
        raise InputError(
            f"{channels} channels in {dimension} dimensions are over the limit of {MAX_WIDTH} numbers in a state; "
            "lower the dimension, or keep the channels separate"
        )


def check_spans(job: Job, reach: int, tick_bound: int) -> None:
    """Raise if the window, or all of some class's recordings, are shorter than one transition: `reach` + 1 samples.

    A transition is the step between two states of the signal that the paper preset counts. Also raise if the window is
    so long that its score could overflow.
    """
    needs = f"but one transition spans {reach + 1}; lower the delay or the dimension"
    if job.window and job.window <= reach:
        raise InputError(f"a window has {job.window} samples, {needs}")
    if job.window and job.window > (longest := most_ticks(tick_bound) - 2):
        raise InputError(f"a window of {job.window} samples is too long for the paper preset; give at most {longest}")
    longest_of_class = np.zeros(len(job.labels), np.int64)
    np.maximum.at(longest_of_class, job.classes, job.lengths)
    if longest_of_class.min() <= reach and not job.first_batch:
        label = job.labels[longest_of_class.argmin()]
        raise InputError(f"the longest recording of {label!r} has {longest_of_class.min()} samples, {needs}")
