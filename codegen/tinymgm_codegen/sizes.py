"""What a model costs on a Cortex-M0, worked out without a compiler. A test holds these to the linker's figures."""

from typing import NamedTuple

from tinymgm_codegen.decider import FIRST_COLUMN, Gestures, Windows
from tinymgm_codegen.model import Model
from tinymgm_codegen.scorer import Scorer


class Footprint(NamedTuple):
    flash: int
    ram: int  # one state, the taught counts and the stack


def footprint_of(scorer: Scorer, channels: int, spans: Windows | Gestures, counter: bool) -> Footprint:
    flash, ram = scorer.memory(channels)
    flash += 900 + 4 * scorer.slots
    ram += 100 + 12 * (FIRST_COLUMN + scorer.columns) + 4 * scorer.slots + scorer.counts_size
    return Footprint(flash, ram)


def footprint(model: Model) -> Footprint:
    flash, ram = footprint_of(model.scorer, len(model.signal.channels), model.decider.spans, bool(model.counter))
    return Footprint(flash + (len(model.counts) if any(model.counts) else 0), ram)  # RAM's first values lie in flash
