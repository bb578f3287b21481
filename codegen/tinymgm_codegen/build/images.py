"""Firmware files: what an ELF or an Intel HEX puts in flash."""

import io
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from intelhex import IntelHex, IntelHexError

from tinymgm_codegen.build.boards import Board
from tinymgm_codegen.errors import InputError


def firmware_format(path: Path) -> str:
    if path.suffix.lower() not in (".hex", ".elf"):
        raise InputError(f"{path}: the suffix picks the format of firmware; name a .hex or an .elf file")
    return path.suffix.lower()


def _memory(elf: bytes) -> IntelHex:
    memory = IntelHex()
    for segment in ELFFile(io.BytesIO(elf)).iter_segments("PT_LOAD"):
        memory.frombytes(segment.data(), segment["p_paddr"])
    return memory


def flash_used(elf: bytes) -> int:
    memory = _memory(elf)
    return memory.maxaddr() + 1 - memory.minaddr()


def ram_used(elf: bytes) -> int:
    """The bytes of RAM that the firmware takes, not counting its stack."""
    in_ram = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE
    sections = ELFFile(io.BytesIO(elf)).iter_sections()
    return sum(section["sh_size"] for section in sections if section["sh_flags"] & in_ram == in_ram)


def intel_hex(elf: bytes) -> str:
    text = io.StringIO()
    _memory(elf).write_hex_file(text)
    return text.getvalue()


def read_flash(path: Path, board: Board) -> bytes:
    """The bytes that a .hex or .elf file puts in the board's flash, from the flash's first address on."""
    is_elf = firmware_format(path) == ".elf"
    try:
        content = path.read_bytes()
        memory = _memory(content) if is_elf else IntelHex(io.StringIO(content.decode("ascii")))
    except OSError as error:
        raise InputError(f"{path}: cannot read ({error.strerror}); make it with: tinymgm build") from error
    except (ELFError, IntelHexError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is damaged or is not firmware; make it again with: tinymgm build") from error
    if memory.minaddr() != board.flash.start or memory.maxaddr() >= board.flash.start + board.flash.size:
        raise InputError(f"{path}: is not firmware for the {board.title}; build it with --board {board.name}")
    return memory.tobinstr()
