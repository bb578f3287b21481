"""Telling a paired board's events from all else that is in the air. docs/broadcast.md gives the bytes."""

import re
import struct
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from tinymgm.device.pairing import PairedBoard, changing_paired_boards

BTHOME_SERVICE = "0000fcd2-0000-1000-8000-00805f9b34fb"
_SERVICE_DATA = struct.Struct("<c15s4s4s")  # its kind, the encrypted objects, the counter and the tag
_OBJECTS = re.compile(rb"\x00.\x09(.)" + 3 * rb"\x3a([\x00-\x06\x80])" + rb"\xf1(....)", re.DOTALL)
_PRESSES = b"\x01\x02\x03\x04\x05\x06\x80"  # Each of the three buttons has one of these for each of seven classes.


class Packet(NamedTuple):
    address: str
    key: bytes
    counter: int
    model_hash: int
    class_index: int
    confidence: int


def decrypt(data: bytes, address: str, key: bytes) -> Packet | None:
    """The event in an advertisement's BTHome data. None unless the board with that address and key sent it."""
    if len(data) != _SERVICE_DATA.size:
        return None
    kind, encrypted, counter, tag = _SERVICE_DATA.unpack(data)
    nonce = bytes.fromhex(address.replace(":", "")) + b"\xd2\xfc" + kind + counter
    try:
        objects = _OBJECTS.fullmatch(AESCCM(key, tag_length=len(tag)).decrypt(nonce, encrypted + tag, None))
    except InvalidTag:
        return None
    if not objects:
        return None
    confidence, *buttons, model_hash = objects.groups()
    pressed = [at * len(_PRESSES) + _PRESSES.index(press) for at, press in enumerate(buttons) if press in _PRESSES]
    if len(pressed) != 1:
        return None
    count, hashed = int.from_bytes(counter, "little"), int.from_bytes(model_hash, "little")
    return Packet(address, key, count, hashed, pressed[0], confidence[0])


def fresh_packet(boards: dict[str, PairedBoard], sender: str, data: bytes) -> Packet | None:
    """The event in an advertisement, if it is from one of these boards and is later than any before it."""
    # macOS hides a sender's address behind a UUID, so there each board's key is tried.
    for address in boards.keys() & {sender.upper()} if ":" in sender else boards:
        packet = decrypt(data, address, bytes.fromhex(boards[address].key))
        if packet and packet.counter >= boards[address].counter:
            boards[address].counter = packet.counter + 1
            return packet
    return None


def claim(packet: Packet) -> PairedBoard | None:
    """Note on disk that the packet is about to be acted on, and return its board. None if that was noted before."""
    with changing_paired_boards() as boards:
        board = boards.get(packet.address)
        # The board may have got a new key, with a new counter, since the listener read the file.
        if board is None or board.key != packet.key.hex() or packet.counter < board.counter:
            return None
        board.counter = packet.counter + 1
    return board
