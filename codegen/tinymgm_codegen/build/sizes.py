"""What a model costs on a Cortex-M0, worked out without a compiler.

The constants were fitted to arm-none-eabi-gcc 12 at -O2, and a test holds them to its figures.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tinymgm_codegen.model import Model
from tinymgm_codegen.model.decider import FIRST_COLUMN, Gestures, Windows
from tinymgm_codegen.model.scorer import Scorer
from tinymgm_codegen.model.signal import Signal


class Footprint(NamedTuple):
    flash: int
    ram: int  # one state, the taught counts and the stack


def footprint_of(
    scorer: Scorer, signal: Signal, labels: Sequence[str], spans: Windows | Gestures, counter: bool
) -> Footprint:
    flash, ram = scorer.memory(len(signal.channels))
    code, stack = (750, 88) if isinstance(spans, Windows) else (790, 80)
    flash += code + 32 * signal.motion_channels + 4 * scorer.slots + sum(len(label.encode()) + 8 for label in labels)
    ram += 16 + 12 * (FIRST_COLUMN + scorer.columns) + 4 * scorer.slots + scorer.counts_size
    return Footprint(flash + 760 * counter, ram + stack + 124 * counter)


def footprint(model: Model) -> Footprint:
    flash, ram = footprint_of(model.scorer, model.signal, model.all_labels, model.decider.spans, bool(model.counter))
    return Footprint(flash + (len(model.counts) if any(model.counts) else 0), ram)  # RAM's first values lie in flash
