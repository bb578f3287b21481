"""What a model costs on a Cortex-M0, worked out without a compiler.

A model's data and state follow exactly from their layout. The scorer's code is the same for every model that uses
the same parts, so each part's size is a constant, which a test holds to arm-none-eabi-gcc 12 at -O2.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import WaySettings
from tinymgm_codegen.model.layout import Layout, Parts
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal


class Footprint(NamedTuple):
    flash: int
    ram: int  # one state, the taught counts and the stack


# Code, and the RAM that the layout leaves out: the stack, the start of the state, and the counter.
_WAYS = {"windows": Footprint(1200, 120), "bursts": Footprint(1200, 120), "spotting": Footprint(1200, 120)}
_PARTS = {
    Parts.BANK: Footprint(1200, 0),
    Parts.STATISTICS: Footprint(400, 0),
    Parts.LEARNING: Footprint(600, 40),
    Parts.COUNTER: Footprint(700, 100),
}


def footprint_of(scorer: Scorer, signal: Signal, labels: Sequence[str], way: WaySettings, counter: bool) -> Footprint:
    layout = Layout(scorer, signal, way, counter)
    names = sum(len(label.encode()) + 1 for label in labels)
    pieces = [(layout.packed_size + names, layout.memory_size + scorer.counts_size), _WAYS[way.name]]
    pieces += [size for part, size in _PARTS.items() if part in layout.parts]
    if isinstance(scorer, Paper | Nearest):
        pieces.append(scorer.memory(len(signal.channels)))
    return Footprint(*map(sum, zip(*pieces, strict=True)))


def footprint(model: Model) -> Footprint:
    flash, ram = footprint_of(model.scorer, model.signal, model.all_labels, model.decider.spans, bool(model.counter))
    return Footprint(flash + (len(model.counts) if any(model.counts) else 0), ram)  # RAM's first values lie in flash
