"""Talking to a board over a serial port. Importing this module also lets pyserial open the URL emu://."""

from tinymgm.device.link import Link, open_link
from tinymgm.device.ports import find_port
from tinymgm.device.session import LinkError
from tinymgm.device.teaching import read_taught
from tinymgm.device.verification import Verification, verify

__all__ = ["Link", "LinkError", "Verification", "find_port", "open_link", "read_taught", "verify"]
