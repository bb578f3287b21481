"""The boards. Each is a folder under firmware/boards/ with a board.toml, whose keys are the fields of `Board`."""

import tomllib
from typing import Literal

import msgspec

from tinymgm_codegen.errors import InputError
from tinymgm_codegen.sources import FIRMWARE


class Flash(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: int
    size: int
    page: int = 0  # the bytes in a page of flash, or 0 if the board has no store. With it comes a journal.


class Ram(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: int
    size: int
    stack: int  # the bytes that are left free for the stack


class Board(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # the name of the board's folder
    title: str
    core: str
    shares: tuple[str, ...]  # glob patterns of the files that the board uses from other folders in firmware/boards/
    flash: Flash
    ram: Ram
    builder: Literal["bare-metal", "arduino"]
    uploader: Literal["daplink", "arduino"] | None = None  # None for a machine that exists only in an emulator
    emulator: Literal["qemu", "renode", "simavr"] | None = None
    range_mg: int = 0  # the widest range, in milli-g, that its accelerometer is sure to have; 0 without one
    rate_hz: int = 0  # the most samples a second that its sensor and its link carry without loss
    gyroscope: bool = False
    fqbn: str = ""  # the board's name in the Arduino tools
    qemu: tuple[str, ...] = ()  # the QEMU program, and the options that choose its machine
    daplink_ids: tuple[str, ...] = ()  # the prefixes that the board's USB serial number may have
    usb_ids: tuple[str, ...] = ()  # USB ids as "VID:PID". Ids that other kinds of board also use are left out.

    @property
    def emulated(self) -> bool:
        return self.emulator is not None


BOARDS = {
    path.parent.name: msgspec.convert({"name": path.parent.name, **tomllib.loads(path.read_text("utf-8"))}, Board)
    for path in sorted(FIRMWARE.glob("boards/*/board.toml"))
}


def board_named(name: str) -> Board:
    if name not in BOARDS:
        raise InputError(f"there is no board {name!r}; choose one of {', '.join(BOARDS)}")
    return BOARDS[name]
