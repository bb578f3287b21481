"""Finding the board that is plugged in, and getting a HEX file onto it."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from serial.tools.list_ports_common import ListPortInfo

from tinymgm.device.ports import find_port, usb_port_named, usb_ports
from tinymgm_codegen.build.boards import BOARDS, Board, board_named
from tinymgm_codegen.errors import InputError, TinymgmError

UPLOAD_SECONDS = 90
REMOUNT_SECONDS = 8
_DAPLINK_VENDOR = 0x0D28
_V1_3 = "9900"  # the first digits of a micro:bit v1.3's id
# What Linux, Windows and macOS call the FAT file system of a board's drive. Only such mounts are searched, since
# looking into a network drive can hang.
_FAT = ("vfat", "msdos", "fat", "fat12", "fat16", "lifs", "fskit")


@dataclass(frozen=True)
class Target:
    board: Board
    port: str
    drive: Path | None = None  # the USB drive to copy the HEX file to, for a board that is flashed that way


def _details(drive: Path) -> dict[str, str]:
    """The fields of DETAILS.TXT, in which a micro:bit's USB firmware, DAPLink, describes the board."""
    try:
        lines = (drive / "DETAILS.TXT").read_text("utf-8", "replace").lower().splitlines()
    except OSError:
        return {}
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def _mounts() -> list[Path]:
    """The mounted FAT drives. Without `all`, psutil leaves out macOS's lifs and fskit, which have no device file."""
    return [Path(part.mountpoint) for part in psutil.disk_partitions(all=True) if part.fstype.lower() in _FAT]


def _has_no_id(drive: Path) -> bool:
    """Whether the drive is that of a micro:bit v1.3 as it left the factory, whose DAPLink does not give its id."""
    return _details(drive).get("version") == "0234"


def _unique_id(drive: Path) -> str:
    """The USB serial number of the drive's board, or only its first digits if that board could be one of several."""
    if not _has_no_id(drive):
        return _details(drive).get("unique id", "")
    others = [mount for mount in _mounts() if mount.resolve() != drive.resolve()]
    serials = {(port.serial_number or "").lower() for port in usb_ports() if port.vid == _DAPLINK_VENDOR}
    left = [each for each in serials - {_details(mount).get("unique id") for mount in others} if each[:4] == _V1_3]
    return left[0] if len(left) == 1 and not any(map(_has_no_id, others)) else _V1_3


def _drive_of(unique_id: str) -> Path | None:
    """The drive of the board with that id or, failing that, one that may be."""
    ids = {_unique_id(mount): mount for mount in _mounts()}
    return ids.get(unique_id) or ids.get(unique_id[:4]) if unique_id else None


def _daplink_board(unique_id: str) -> Board | None:
    return next((board for board in BOARDS.values() if unique_id[:4] in board.daplink_ids), None)


def _board_on(port: ListPortInfo) -> Board | None:
    if port.vid == _DAPLINK_VENDOR:
        return _daplink_board(port.serial_number or "")
    return next((board for board in BOARDS.values() if f"{port.vid:04X}:{port.pid:04X}" in board.usb_ids), None)


def _refuse_maintenance(drive: Path) -> None:
    """Raise if the board is in maintenance mode, in which a HEX file would replace its USB chip's own firmware."""
    in_bootloader = _details(drive).get("daplink mode") == "bootloader" or any(drive.glob("HELP?FAQ.HTM"))
    if in_bootloader or drive.name.upper() == "MAINTENANCE":
        raise TinymgmError(f"{drive}: the board is in maintenance mode; plug it in again without holding reset")


def _check_drive(drive: Path, usb_serial: str) -> Board:
    _refuse_maintenance(drive)
    unique_id = _unique_id(drive)
    board = _daplink_board(unique_id)
    if not board:
        raise InputError(f"{drive}: is not the drive of a known board; give --drive the one named MICROBIT")
    if unique_id == usb_serial[:4]:
        raise InputError(f"{drive}: does not say which board it belongs to; plug in one micro:bit v1.3 at a time")
    if usb_serial and usb_serial != unique_id:
        raise InputError(f"{drive}: belongs to another board than the serial port; leave out --drive")
    return board


def known_ports(board: str | None = None) -> list[str]:
    """The ports whose USB identity is that of `board`, or of any board that can be flashed."""
    return [port.device for port in usb_ports() if (found := _board_on(port)) and board in (None, found.name)]


def find_target(board: str | None = None, port: str | None = None, drive: Path | None = None) -> Target:
    """The board to flash, with its port and drive. Whichever of the three is not given is found.

    The drive must belong to the same board as the port, so that no other board is erased.
    """
    known = known_ports(board)
    if not (port or usb_ports()):
        for mount in _mounts():  # A board in maintenance mode has a drive and no port.
            _refuse_maintenance(mount)
        raise TinymgmError("no board is plugged in; connect one with a USB data cable")
    port = port or (known[0] if len(known) == 1 else find_port())
    usb = usb_port_named(port)
    usb_serial = (usb.serial_number or "").lower() if usb else ""
    seen = _check_drive(drive, usb_serial) if drive else _board_on(usb) if usb else None
    chosen = board_named(board) if board else seen
    if not chosen:
        raise TinymgmError(f"{port}: cannot tell which board this is; name it with --board")
    if seen and seen != chosen:
        raise InputError(f"{port}: the board is a {seen.title}, not a {chosen.title}; leave out --board")
    if not chosen.uploader:
        raise InputError(f"{chosen.name} is an emulator; use: tinymgm verify --emulate {chosen.name}")
    if chosen.uploader == "daplink" and not drive:
        drive = _drive_of(usb_serial)
        if not drive:
            raise TinymgmError(f"{port}: the board's MICROBIT drive is not mounted; open it, or name it with --drive")
        _check_drive(drive, usb_serial)
    return Target(chosen, port, drive)


def _flash_through_drive(firmware: Path, drive: Path) -> None:
    """Copy the firmware to the board's drive, and raise if the board reports a failure in FAIL.TXT.

    A failure that DAPLink calls transient may not happen again, so it gets one more try.
    """
    for retries_left in (1, 0):
        remounted = _copy_to_drive(firmware, drive)
        if not remounted or not (remounted / "FAIL.TXT").exists():
            return
        drive = remounted
        lines = [line.strip() for line in (drive / "FAIL.TXT").read_text("utf-8", "replace").splitlines()]
        if not (retries_left and any(line.startswith("type:") and "transient" in line for line in lines)):
            report = "; ".join(filter(None, lines))
            raise TinymgmError(f'the board refused the firmware, saying "{report}"; plug it in again, and flash again')


def _copy_to_drive(firmware: Path, drive: Path) -> Path | None:
    """Copy the firmware, and wait while the board takes it and disconnects its drive.

    Returns where the drive comes back, or None if the system does not mount it again in time.
    """
    unique_id, copy = _unique_id(drive), drive / firmware.name
    file = copy.open("wb")
    # The drive may vanish before the last write returns, so an error here need not mean that flashing failed.
    with suppress(OSError), file:
        file.write(firmware.read_bytes())
        file.flush()
        os.fsync(file.fileno())

    deadline = time.monotonic() + UPLOAD_SECONDS
    while os.path.exists(copy):  # noqa: PTH110 - Path.exists raises while a drive is disconnecting
        if time.monotonic() > deadline:
            raise TinymgmError(f"{drive}: the board did not take the firmware; plug it in again, and flash again")
        time.sleep(0.1)
    deadline = time.monotonic() + REMOUNT_SECONDS
    while not (back := drive if _details(drive) else _drive_of(unique_id)):
        if time.monotonic() > deadline:
            return None
        time.sleep(0.1)
    return back


def _run_uploader(firmware: Path, target: Target) -> None:
    if shutil.which("arduino-cli"):
        command = ["arduino-cli", "upload", f"--fqbn={target.board.fqbn}", f"--port={target.port}"]
        command += [f"--input-file={firmware.name}"]
    elif shutil.which("avrdude"):
        command = ["avrdude", "-qq", f"-p{target.board.core}", "-carduino", f"-P{target.port}", "-b115200", "-D"]
        command += [f"-Uflash:w:{firmware.name}:i"]
    else:
        raise TinymgmError("no uploader found; install arduino-cli (on Debian: apt install avrdude)")
    try:
        result = subprocess.run(command, cwd=firmware.parent, capture_output=True, timeout=UPLOAD_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise TinymgmError(f"{target.port}: {command[0]} got no answer; check --port and the cable") from error
    if result.returncode:
        report = " ".join((result.stderr + result.stdout).decode(errors="replace").split())[:300]
        raise TinymgmError(f'{target.port}: {command[0]} failed, saying "{report}"; check --port and the cable')


def upload(firmware: Path, target: Target) -> None:
    if target.board.uploader == "daplink" and target.drive:
        _flash_through_drive(firmware, target.drive)
    else:
        _run_uploader(firmware, target)
