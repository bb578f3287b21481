"""Frames on the serial line: COBS around a message and its CRC-32, ended by a zero. See docs/formats.md."""

import zlib
from typing import NamedTuple

from cobs import cobs

from tinymgm_codegen.protocol import MAX_FRAME

# The most bytes in a message's body. The other 8 are COBS's byte, the kind, the sequence number, the CRC and the zero.
MAX_BODY = MAX_FRAME - 8


class Message(NamedTuple):
    kind: int
    sequence: int
    body: bytes = b""


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


def encode(message: Message) -> bytes:
    content = bytes([message.kind, message.sequence]) + message.body
    return cobs.encode(content + _crc(content)) + b"\0"


class Decoder:
    """Turns received bytes into messages. It takes any bytes, in pieces of any size, and its memory stays bounded."""

    def __init__(self) -> None:
        self._unfinished = b""

    def decode(self, received: bytes) -> list[Message | None]:
        """The message of each frame that these bytes complete, with None in place of a damaged frame."""
        *frames, unfinished = (self._unfinished + received).split(b"\0")
        self._unfinished = unfinished[:MAX_FRAME]
        return [_message(frame) for frame in frames if frame]


def _message(frame: bytes) -> Message | None:
    try:
        content = cobs.decode(frame)
    except cobs.DecodeError:
        return None
    if len(frame) >= MAX_FRAME or len(content) < 6 or _crc(content[:-4]) != content[-4:]:
        return None
    return Message(content[0], content[1], content[2:-4])
