"""The messages' bodies, in every version of the link. docs/formats.md gives their bytes."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from tinymgm_codegen.protocol import CHUNK, OWN_SENSITIVITY, VERSION, Kind, Refusal, Sensor, Store

__all__ = ["CHUNK", "OWN_SENSITIVITY", "VERSION", "Kind", "Refusal", "Sensor", "Store"]


class Status(NamedTuple):
    version: int
    model_hash: int  # 0 for a recorder
    slots: int
    classes: int
    taught: bool  # whether the counts have changed since flashing
    store: int
    sensor: int
    rate_millihz: int
    range_mg: int
    channels: int  # in each live sample: 3, or 6 with a gyroscope


_STATUS = struct.Struct("<BIBB?BBIHB")
_LIVE_SAMPLE_BY_SIZE = {form.size: form for form in (struct.Struct("<II3h?"), struct.Struct("<II6h?"))}


class LiveSample(NamedTuple):
    number: int
    millis: int
    values: list[int]
    after_overrun: bool


class BoardDecision(NamedTuple):
    class_index: int  # -1 if unknown
    event_index: int
    repetitions: int
    scores: tuple[int, ...]
    confidence: int


def unpack_status(body: bytes) -> Status | None:
    """The status in an answer's body, or None if the body fits no known version of the protocol."""
    if body[:1] == b"\1":
        body += b"\3"  # Version 1 does not give the channels.
    return Status(*_STATUS.unpack(body)) if len(body) == _STATUS.size and 0 < body[0] <= VERSION else None


def unpack_live_sample(body: bytes) -> LiveSample | None:
    if len(body) not in _LIVE_SAMPLE_BY_SIZE:
        return None
    number, millis, *values, after_overrun = _LIVE_SAMPLE_BY_SIZE[len(body)].unpack(body)
    return LiveSample(number, millis, values, after_overrun)


def decision_size(status: Status) -> int:
    return 4 + 4 * status.slots + (1 if status.version == 2 else 3)  # Version 2 lacks the repetitions' high half.


def unpack_decision(content: bytes) -> BoardDecision:
    index, event, repetitions, *scores = struct.unpack_from(f"<bbH{len(content) // 4 - 1}i", content)
    confidence, *high = content[-(len(content) % 4) :]
    return BoardDecision(index, event, repetitions + (int.from_bytes(high, "little") << 16), tuple(scores), confidence)


def pack_steps(steps: Sequence[int], room: int) -> bytes:
    """Pack as many `steps` as fit in `room` bytes. A step is a channel's int16 change since the sample before.

    The first byte says how many bits each step takes. Half of that range is added to each, so that none is negative.
    """
    width, count = 8, 0
    for step in steps:
        needed = max(width, (~step if step < 0 else step).bit_length() + 1)
        if needed * (count + 1) > 8 * (room - 1):
            break
        width, count = needed, count + 1
    packed, half = 0, 1 << width - 1
    for step in reversed(steps[:count]):
        packed = packed << width | step + half
    return bytes([width]) + packed.to_bytes((width * count + 7) // 8, "little")
