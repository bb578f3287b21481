"""Talking to a board over a serial port. Importing this also teaches pyserial the URL emu://."""

from tinymgm.bridge.link import Link, open_link
from tinymgm.bridge.ports import find_port
from tinymgm.bridge.session import LinkError
from tinymgm.bridge.teaching import read_taught
from tinymgm.bridge.verification import Verification, verify

__all__ = ["Link", "LinkError", "Verification", "find_port", "open_link", "read_taught", "verify"]
