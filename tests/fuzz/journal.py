"""The host's reader of a journal. An input is read as it is, and again with each block's CRC put right."""

import struct
import zlib
from contextlib import suppress

from tinymgm.device.journal import clips_in
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.protocol import JOURNAL_BLOCK


def block(number, flags, body):
    head = b"MJ\x01\xfe" + struct.pack("<Ii", number, ~number) + b"KEEP"
    return (head + body).ljust(JOURNAL_BLOCK - 8, b"\0") + bytes([len(body), flags]) + bytes(6)


def seeds():
    start = bytes([0, 3, 0xD0, 0x86, 0x03, 2, 77]) + b"wave\0"
    return [
        block(5, 3, start + bytes(range(60))),
        block(1, 1, start + bytes(range(120))) + block(2, 2, b"\xff\x7f" * 6),
    ]


def sealed(data):
    for start in range(0, len(data) - JOURNAL_BLOCK + 1, JOURNAL_BLOCK):
        each = data[start : start + JOURNAL_BLOCK - 4]
        size = each[-4] + -each[-4] % 4
        yield each + struct.pack("<I", zlib.crc32(each[4:12] + each[16:-4][:size] + each[-4:]))


def fuzz(data):
    for journal in (data, b"".join(sealed(data))):
        with suppress(TinymgmError):
            for clip in clips_in(journal):
                assert clip.samples.shape[1] in (3, 6) and 1 < len(clip.samples) < len(data)
                assert clip.moment <= len(clip.samples) and clip.confidence <= 100 and clip.rate_hz > 0
