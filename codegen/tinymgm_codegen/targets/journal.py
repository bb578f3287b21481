"""How long the clips in a board's journal are."""

import math

from tinymgm_codegen.model.block import Description

_TAKE_SECONDS = 20
# Before an event lie the gesture and the motion that the model still remembers; after it, the gesture's end.
_BEFORE_SECONDS, _BEFORE_TICKS = 4, 48
_AFTER_SECONDS, _AFTER_TICKS = 1, 12
_LOOK_BACK_SECONDS = 8  # time to make a gesture, to see that it was missed, and to reach the buttons


def clip_config(description: Description, ram: int) -> dict[str, int]:
    """The firmware's constants, in samples, for a journal whose ring of recent samples may take `ram` bytes.

    Clips are shortened to fit. If not even a window would, there is no ring, and so no journal.
    """
    rate_hz, window = description.signal.rate_hz, description.window or 0
    tick = 0 if window else description.tick or 1
    # The model advances by this many samples. A replay must start on such a step, to decide as the board did.
    step = tick or window // 2
    # A change of label may wait for a second window, and the label before it must be there too.
    before = math.ceil(max(_BEFORE_SECONDS * rate_hz, _BEFORE_TICKS * tick, 2 * window) / step) * step
    look_back = max(math.ceil(_LOOK_BACK_SECONDS * rate_hz / step) * step, before)
    after = max(math.ceil(_AFTER_SECONDS * rate_hz), _AFTER_TICKS * tick)
    room = max(ram, 0) // (2 * len(description.signal.channels))
    # The ring also holds the samples that come while a clip waits for the one before it, and for erases.
    ring = min(1 << (look_back + step + 2 * after - 1).bit_length(), 1 << room.bit_length() >> 1)
    after = min(after, ring // 8)
    most = max(ring - 2 * after - step, 0) // step * step
    return {
        "RING_SAMPLES": ring if most >= max(2 * step, rate_hz) else 0,
        "CLIP_STEP": step,
        "CLIP_BEFORE": min(before, most),
        "CLIP_AFTER": after,
        "CLIP_LOOK_BACK": min(look_back, most),
        "CLIP_TAKE": math.ceil(_TAKE_SECONDS * rate_hz),
    }
