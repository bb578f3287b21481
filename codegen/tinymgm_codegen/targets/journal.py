"""How long the clips in a board's journal are."""

import math
from typing import NamedTuple

from tinymgm_codegen.model.block import Description

TAKE_SECONDS = 20
# Before an event lie the gesture and the motion that the model still remembers; after it, the gesture's end.
_BEFORE_SECONDS, _BEFORE_TICKS = 4, 48
_AFTER_SECONDS, _AFTER_TICKS = 1, 12
_LOOK_BACK_SECONDS = 8  # time to make a gesture, to see that it was missed, and to reach the buttons


class ClipLengths(NamedTuple):
    """In samples."""

    before: int  # of an event, a near miss or an anomaly
    after: int
    look_back: int  # from the moment when the wearer says that the model missed something


def clip_step(description: Description) -> int:
    """The samples by which the model advances. A replay must start on such a step, to decide as the board did."""
    return description.window // 2 if description.window else description.tick or 1


def clip_lengths(description: Description) -> ClipLengths:
    rate_hz, step = description.signal.rate_hz, clip_step(description)
    tick = 0 if description.window else step
    # A change of label may wait for a second window, and the label before it must be there too.
    before = max(_BEFORE_SECONDS * rate_hz, _BEFORE_TICKS * tick, 2 * (description.window or 0))
    look_back = max(_LOOK_BACK_SECONDS * rate_hz, before)
    after = max(math.ceil(_AFTER_SECONDS * rate_hz), _AFTER_TICKS * tick)
    return ClipLengths(math.ceil(before / step) * step, after, math.ceil(look_back / step) * step)


def clip_config(description: Description, ram: int) -> dict[str, int]:
    """The firmware's constants for a journal whose ring of recent samples may take `ram` bytes.

    Clips are shortened to fit. If not even a window would, there is no ring, and so no journal.
    """
    (before, after, look_back), step = clip_lengths(description), clip_step(description)
    room = max(ram, 0) // (2 * len(description.signal.channels))
    # The ring also holds the samples that come while a clip waits for the one before it, and for erases.
    ring = min(1 << (look_back + step + 2 * after - 1).bit_length(), 1 << room.bit_length() >> 1)
    after = min(after, ring // 8)
    most = max(ring - 2 * after - step, 0) // step * step
    return {
        "RING_SAMPLES": ring if most >= max(2 * step, description.signal.rate_hz) else 0,
        "CLIP_STEP": step,
        "CLIP_BEFORE": min(before, most),
        "CLIP_AFTER": after,
        "CLIP_LOOK_BACK": min(look_back, most),
        "CLIP_TAKE": math.ceil(TAKE_SECONDS * description.signal.rate_hz),
    }
