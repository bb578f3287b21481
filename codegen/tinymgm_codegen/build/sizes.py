"""What a model costs on a Cortex-M0, worked out without a compiler.

The sizes of a model's data and state follow exactly from their layout. Each piece of the scorer that the model uses
adds its code and its stack. A test compares the sum with what arm-none-eabi-gcc 12 links at -O2.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import WaySettings
from tinymgm_codegen.model.layout import SLIDE, BankLayout, Layout
from tinymgm_codegen.model.paper.nearest import Nearest
from tinymgm_codegen.model.paper.scorer import Paper
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal

MOST_UNROLLED_SAMPLES = 8  # mgm_feed.h unrolls its loop over a tick's samples only up to this many


class Footprint(NamedTuple):
    flash: int
    ram: int  # the bytes of RAM for one stream's state, the taught counts and the stack


# The cost of each piece of the scorer's C: the bytes of its code, and the bytes of RAM that `Layout` does not count,
# which are the stack, the fields at the start of a stream's state, and the repetition counter's state.
PIECES = {
    "windows": Footprint(1120, 137),
    "bursts": Footprint(1130, 138),
    "spotting": Footprint(1590, 146),
    "bank": Footprint(391, 0),
    "modes": Footprint(960, 51),
    "bank in loops": Footprint(44, 0),
    "statistics": Footprint(498, 8),
    "learns_cells": Footprint(1460, 68),
    "learns_paths": Footprint(2340, 104),
    "invariants": Footprint(609, 64),
    "invariants in loops": Footprint(0, 16),
    "statistics of invariants": Footprint(295, 0),
    "counter": Footprint(989, 88),
    "counter of events": Footprint(60, 80),
    "counts of a slot": Footprint(0, 4),
    "several passes": Footprint(116, 4),
    "sources": Footprint(128, 0),
    "unrolled difference": Footprint(13, 0),
    "unrolled history word": Footprint(10, 0),
    "unrolled sample": Footprint(18, 0),
    "unrolled statistics": Footprint(8, 0),
    "unrolled stream": Footprint(22, 0),
    "unrolled view": Footprint(23, 0),
}


def _bank_pieces(layout: BankLayout) -> Counter[str]:
    bank = layout.bank
    pieces = Counter({"several passes": len(layout.view_passes) > 1})
    if layout.unrolled:
        pieces["unrolled stream"] = len(bank.streams)
        pieces["unrolled difference"] = sum(stream.change_ticks > 0 for stream in bank.streams)
        pieces["unrolled history word"] = (layout.history_end - layout.history_at - SLIDE) // 4
        pieces["unrolled sample"] = 1 << bank.tick_shift if 1 << bank.tick_shift <= MOST_UNROLLED_SAMPLES else 0
        pieces["unrolled view"] = len(bank.views) if layout.unrolled > 1 else 0
        pieces["unrolled statistics"] = bool(bank.statistics)
    else:
        pieces["bank in loops"] = 1
        pieces["sources"] = bool(layout.combined)
        pieces["invariants in loops"] = bank.has_invariants
    return pieces


def pieces_of(layout: Layout, way: WaySettings, slots: int) -> Counter[str]:
    """For each name in PIECES, how many times its cost counts towards a model's size."""
    pieces = Counter([way.name, *(str(part.name).lower() for part in layout.parts)])
    pieces["statistics of invariants"] = pieces["statistics"] * pieces["invariants"]
    pieces["counts of a slot"] = pieces["counter"] * slots
    if way.counts_events:
        pieces["counter of events"] = pieces.pop("counter", 0)
    return pieces + _bank_pieces(layout.bank) if layout.bank else pieces


def footprint_of(scorer: Scorer, signal: Signal, labels: Sequence[str], way: WaySettings, counter: bool) -> Footprint:
    layout = Layout(scorer, signal, way, counter)
    names = sum(len(label.encode()) + 1 for label in labels)
    sizes = [(layout.packed_size + names, layout.memory_size + scorer.counts_size)]
    sizes += [PIECES[piece] for piece in pieces_of(layout, way, scorer.slots).elements()]
    if isinstance(scorer, Paper | Nearest):
        sizes.append(scorer.memory(len(signal.channels)))
    return Footprint(*map(sum, zip(*sizes, strict=True)))


def footprint(model: Model) -> Footprint:
    flash, ram = footprint_of(model.scorer, model.signal, model.all_labels, model.decider.way, bool(model.counter))
    # Counts that were taught before the export also take flash, from which they are copied to RAM.
    return Footprint(flash + (len(model.counts) if any(model.counts) else 0), ram)
