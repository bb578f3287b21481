"""What a model costs on a Cortex-M0, worked out without a compiler. A test holds these to the linker's figures."""

from typing import NamedTuple

from tinymgm_codegen.decider import FIRST_COLUMN
from tinymgm_codegen.model import Model


class Footprint(NamedTuple):
    flash: int
    ram: int  # one state, the taught counts and the stack


def footprint(model: Model) -> Footprint:
    flash, ram = model.scorer.memory(len(model.signal.channels))
    flash += 900 + 4 * model.slots + (len(model.counts) if any(model.counts) else 0)
    ram += 100 + 12 * (FIRST_COLUMN + model.scorer.columns) + 4 * model.slots + len(model.counts)
    return Footprint(flash, ram)
