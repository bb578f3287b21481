"""The messages' bodies, in every version of the link. docs/protocol.md gives their bytes."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from tinymgm_codegen.protocol import CHUNK, VERSION, Kind, Refusal, Sensor, Store

__all__ = ["CHUNK", "VERSION", "Kind", "Refusal", "Sensor", "Store"]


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
    channels: int = 3  # in each live sample: 3, or 6 with a gyroscope. Version 1 of the protocol omits it, and has 3.


_STATUS_BY_VERSION = {1: struct.Struct("<BIBB?BBIH"), 2: struct.Struct("<BIBB?BBIHB")}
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
    confidence: int | None = None  # None from a board that speaks version 1 of the protocol


def unpack_status(body: bytes) -> Status | None:
    """The status in an answer's body, or None if the body fits no known version of the protocol."""
    form = _STATUS_BY_VERSION.get(body[0]) if body else None
    return Status(*form.unpack(body)) if form and len(body) == form.size else None


def unpack_live_sample(body: bytes) -> LiveSample | None:
    if len(body) not in _LIVE_SAMPLE_BY_SIZE:
        return None
    number, millis, *values, after_overrun = _LIVE_SAMPLE_BY_SIZE[len(body)].unpack(body)
    return LiveSample(number, millis, values, after_overrun)


def decision_size(status: Status) -> int:
    return 4 + 4 * status.slots + (status.version > 1)


def unpack_decision(content: bytes) -> BoardDecision:
    index, event, repetitions, *scores = struct.unpack_from(f"<bbH{len(content) // 4 - 1}i", content)
    return BoardDecision(index, event, repetitions, tuple(scores), content[-1] if len(content) % 4 else None)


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
