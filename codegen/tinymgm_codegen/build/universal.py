"""One HEX for every micro:bit, in the Micro:bit Educational Foundation's Universal Hex format.

The file has a section for each version. A v1's USB chip, which may be older than the format, writes the ordinary data
records and skips the types that it does not know. So the v2's data has a record type of its own.
"""

from pathlib import Path

from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.build.firmware import compile_image
from tinymgm_codegen.build.images import firmware_format, intel_hex
from tinymgm_codegen.build.sizes import Footprint
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_file
from tinymgm_codegen.model import Model

_DATA, _END_OF_FILE, _UPPER_ADDRESS = 0x00, 0x01, 0x04
_SECTION_START, _SECTION_END, _PADDING, _V2_DATA = 0x0A, 0x0B, 0x0C, 0x0D
_SECTIONS = {"microbit-v1": (0x9900, _DATA), "microbit-v2": (0x9903, _V2_DATA)}  # (board id, type of data record)
_BLOCK = 512  # The USB chip gets the file in blocks of this many bytes, and each section must start a new block.
_EMPTY_RECORD = len(":00000001FF\n")


def _record(kind: int, data: bytes = b"", address: int = 0) -> str:
    record = bytes([len(data), *address.to_bytes(2, "big"), kind, *data])
    return f":{record.hex().upper()}{-sum(record) % 256:02X}\n"


def _section(image: str, board_id: int, data_kind: int) -> str:
    """One board's section, padded to whole blocks. `image` is its firmware as Intel HEX, with addresses from 0."""
    lines = [_record(_UPPER_ADDRESS, bytes(2)), _record(_SECTION_START, board_id.to_bytes(2, "big") + b"\xc0\xde")]
    for line in image.split():
        record = bytes.fromhex(line[1:])
        kind = data_kind if record[3] == _DATA else record[3]
        if kind != _END_OF_FILE:
            lines.append(_record(kind, record[4:-1], int.from_bytes(record[1:3], "big")))
    text = "".join(lines)
    # Add padding records until at most 32 characters are missing. The closing record fills those, at two for a byte.
    while (missing := -(len(text) + _EMPTY_RECORD) % _BLOCK) > 32:
        text += _record(_PADDING, b"\xff" * min(16, (missing - _EMPTY_RECORD) // 2))
    return text + _record(_SECTION_END, b"\xff" * (missing // 2))


def build_universal(
    model: Model | None, path: Path, broadcast: bool = False, rate_hz: float | None = None
) -> dict[str, Footprint]:
    """Write a universal HEX to `path`, and return the flash and RAM that the firmware takes on each board."""
    if firmware_format(path) != ".hex":
        raise InputError(f"{path}: only a HEX can hold two boards' firmware; name a .hex file")
    used, text = {}, ""
    for board, section in _SECTIONS.items():
        elf, used[board] = compile_image(model, BOARDS[board], broadcast, rate_hz)
        text += _section(intel_hex(elf), *section)
    write_file(path, text + _record(_END_OF_FILE))
    return used
