"""Finding and opening serial ports, with errors that say what to do."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model import Model

BAUD = 115_200
_WRITE_SECONDS = 3

serial.protocol_handler_packages.append(__package__)


def usb_ports() -> list[ListPortInfo]:
    """The ports that may be boards. Built-in and Bluetooth ports are left out."""
    return sorted((port for port in list_ports.comports() if port.vid is not None), key=lambda port: port.device)


def usb_port_named(name: str) -> ListPortInfo | None:
    return next((port for port in usb_ports() if _true_name(port.device) == _true_name(name)), None)


def _true_name(name: str) -> str:
    """One spelling for all the names of a port: a link under /dev/serial, com5 for COM5, or tty for cu on macOS."""
    return os.path.normcase(os.path.realpath(name.replace("/dev/tty.", "/dev/cu.")))


def find_port() -> str:
    """The port of the one board that is plugged in. Raises if there is none, or more than one."""
    boards = usb_ports()
    if not boards:
        raise TinymgmError(
            "no board is plugged in; connect one with a USB data cable, or name it with --port "
            "(emu:// is a board on this computer)"
        )
    if len(boards) > 1:
        listed = ", ".join(f"{port.device} ({port.description})" for port in boards)
        raise TinymgmError(f"{len(boards)} boards are plugged in: {listed}; choose one with --port")
    return boards[0].device


@contextmanager
def open_port(name: str, model: Model | None = None, baud: int = BAUD) -> Iterator[serial.SerialBase]:
    """Open a port whose reads never wait. If it is an emu:// URL that names no model, that board runs `model`."""
    emulated = name.lower().startswith("emu://")
    try:
        port = serial.serial_for_url(
            name, baud, timeout=0, write_timeout=_WRITE_SECONDS, exclusive=True, do_not_open=True
        )
        if emulated:
            port.model = model
        port.open()
    except TinymgmError:
        raise
    except (OSError, ValueError) as error:
        # emu:// has no serial port to blame. Its errors come from files, and name them.
        raise TinymgmError(f"{name}: {error if emulated else _remedy(error)}") from error
    with port:
        yield port


def _remedy(error: Exception) -> str:
    number, text = getattr(error, "errno", None), str(error)
    # On Windows pyserial gives only text, and a port in use is a PermissionError.
    if number in (errno.EBUSY, errno.EAGAIN) or (sys.platform == "win32" and "PermissionError" in text):
        return "the port is busy; close the serial monitor or other program that has it open"
    if number in (errno.EACCES, errno.EPERM):
        return "permission denied; on Linux, join the port's group (sudo usermod -aG dialout $USER) and log in again"
    if number == errno.ENOENT or "FileNotFoundError" in text:
        return "no such port; plug the board in, or leave out --port to have it found"
    return f"cannot be opened as a serial port ({text}); check --port"
