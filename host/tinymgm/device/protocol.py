"""The messages' bodies. docs/link.md gives their bytes."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
CHUNK = 48


class Kind(IntEnum):
    HELLO = 0x01
    LISTEN = 0x02
    READ_DESCRIPTION = 0x03
    READ_LABEL = 0x04
    RESET = 0x05
    FEED = 0x06
    FINISH = 0x07
    READ_DECISION = 0x08
    READ_COUNTS = 0x09
    LEARN = 0x0A
    ADD_CLASS = 0x0B
    FORGET = 0x0C
    SAVE = 0x0D
    ANSWER = 0x80
    REFUSAL = 0x81
    SEND_AGAIN = 0x82
    LIVE_SAMPLE = 0x83
    LIVE_DECISION = 0x84


class Refusal(IntEnum):
    NOT_GREETED = 1
    NOT_FED = 2


class Store(IntEnum):
    EMPTY = 0
    KEPT = 1
    ABSENT = 2
    NEWER = 3
    FAILED = 4


class Sensor(IntEnum):
    WORKS = 0
    MISSING = 1
    SILENT = 2
    STUCK = 3
    UNSUITED = 4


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


STATUS = struct.Struct("<BIBB?BBIH")
LIVE_SAMPLE = struct.Struct("<IIhhh?")  # number, milliseconds, x, y, z, after an overrun


class BoardDecision(NamedTuple):
    class_index: int  # -1 if unknown
    event_index: int
    repetitions: int
    scores: tuple[int, ...]


def decision_size(slots: int) -> int:
    return 4 + 4 * slots


def unpack_decision(content: bytes) -> BoardDecision:
    index, event, repetitions, *scores = struct.unpack(f"<bbH{len(content) // 4 - 1}i", content)
    return BoardDecision(index, event, repetitions, tuple(scores))


def pack_steps(steps: Sequence[int], room: int) -> bytes:
    """A width, then as many of the int16 steps as fit in `room` bytes at that width."""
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
