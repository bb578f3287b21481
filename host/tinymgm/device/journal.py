"""Reading the clips out of the blocks of a board's journal. docs/formats.md gives the bytes."""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.limits import MAX_RATE_HZ
from tinymgm_codegen.protocol import JOURNAL_BLOCK, JOURNAL_VERSION, Why

MAX_JOURNAL_BYTES = 2**21  # four times the flash of a micro:bit v2
_BLOCK = struct.Struct(f"<2sBBI4x4s{JOURNAL_BLOCK - 24}sBB2xI")
_FIRST, _LAST = 1, 2
_DESCRIBING_NUMBERS = 5


class JournalClip(NamedTuple):
    number: int  # of its first block. Later clips have higher ones
    why: Why
    label: str | None  # what the model said, or nearly said
    confidence: int
    moment: int  # how many of its samples had come when the model spoke, or 0 if it did not
    rate_hz: float
    samples: np.ndarray


class _Block(NamedTuple):
    number: int
    flags: int
    kept: bool
    body: bytes


def clips_in(journal: bytes) -> list[JournalClip]:
    """The clips in any number of blocks, oldest first. Damaged ones, as a power cut leaves them, are left out."""
    if len(journal) > MAX_JOURNAL_BYTES:
        raise TinymgmError(f"the journal is over the limit of {MAX_JOURNAL_BYTES:,} bytes; flash the board again")
    runs: list[list[_Block]] = []
    for block in sorted(_whole_blocks(journal)):
        if block.flags & _FIRST:
            runs.append([block])
        elif runs and runs[-1][-1].number + 1 == block.number and not runs[-1][-1].flags & _LAST:
            runs[-1].append(block)
    return [clip for run in runs if (clip := _clip(run))]


def _whole_blocks(journal: bytes) -> Iterator[_Block]:
    for start in range(0, len(journal) - JOURNAL_BLOCK + 1, JOURNAL_BLOCK):
        block = journal[start : start + JOURNAL_BLOCK]
        magic, version, inverse, number, keep, body, size, flags, crc = _BLOCK.unpack(block)
        if magic != b"MJ" or version + inverse != 255:
            continue
        if version > JOURNAL_VERSION:
            raise TinymgmError(f"the journal has version {version}, which this tinymgm cannot read; update tinymgm")
        if crc == zlib.crc32(block[4:12] + body[: size + -size % 4] + block[-8:-4]):
            yield _Block(number, flags, keep == b"KEEP", body[:size])


def _numbers(content: Iterator[int]) -> Iterator[int]:
    """Each number takes up to five bytes, of seven bits each, and all but its last have their top bit set."""
    number = shift = 0
    for byte in content:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80 or shift == 35:
            yield number
            number = shift = 0


def _clip(blocks: list[_Block]) -> JournalClip | None:
    content = iter(b"".join(block.body for block in blocks))
    described = list(islice(_numbers(content), _DESCRIBING_NUMBERS))
    label = bytes(takewhile(bool, content)).decode(errors="replace")
    steps = np.fromiter(_numbers(content), np.int64)
    if not len(steps):
        return None
    why, channels, millihz, moment, confidence = described
    if why > max(Why) or channels not in (3, 6) or not 0 < millihz <= 1000 * MAX_RATE_HZ or len(steps) % channels:
        return None
    # A take is worth having up to where the power failed or the journal filled. Other clips need their end.
    if len(steps) < 2 * channels or not (blocks[-1].flags & _LAST or why == Why.TAKE):
        return None
    samples = (steps >> 1 ^ -(steps & 1)).reshape(-1, channels).cumsum(axis=0).astype(np.int16)
    called_wrong = why < Why.WRONG and any(block.kept for block in blocks)
    why, moment = Why.WRONG if called_wrong else Why(why), min(moment, len(samples))
    return JournalClip(blocks[0].number, why, label or None, min(confidence, 100), moment, millihz / 1000, samples)
