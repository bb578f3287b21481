"""The keys of boards that broadcast: reading them, carrying them over to new firmware, and the user's file of them."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

import filelock
import msgspec

from tinymgm.device.history import data_folder
from tinymgm.device.link import Link
from tinymgm.device.protocol import Kind
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.files import write_file

_SECRET = struct.Struct("<16sI")
# A board goes on broadcasting between the reading of its counter and its erasing, but never this often.
_COUNTER_LEAP = 2**16


class Identity(NamedTuple):
    address: str  # as Bluetooth tools show it, such as F1:02:03:04:05:06
    key: bytes
    counter: int  # the lowest that has not been used with this key


class PairedBoard(msgspec.Struct):
    key: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\Z")]
    model_hash: int
    labels: list[str]
    counter: int  # A packet with a lower counter has been acted on already, or is older than one that has.
    # Set only while the board runs firmware that does not broadcast: the counter with which it may use this key again.
    resume: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None


class _KeyFile(msgspec.Struct):
    boards: dict[Annotated[str, msgspec.Meta(pattern=r"^([0-9A-F]{2}:){5}[0-9A-F]{2}\Z")], PairedBoard]
    version: Annotated[int, msgspec.Meta(le=1)] = 1


def key_file() -> Path:
    return data_folder() / "broadcast" / "keys.json"


def paired_boards() -> dict[str, PairedBoard]:
    """By their addresses."""
    try:
        return msgspec.json.decode(key_file().read_bytes(), type=_KeyFile).boards
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{key_file()}: is damaged, or is from a newer tinymgm ({error}); "
            "move it away, plug each board in, and run: tinymgm pair"
        ) from error


@contextmanager
def changing_paired_boards() -> Iterator[dict[str, PairedBoard]]:
    """Yields the boards, and saves them when the block ends. No other process can change them meanwhile."""
    path = key_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.parent.chmod(0o700)  # This also hides the draft, until it takes the file's place.
    # The lock lies beside the file, so that a listener with a temporary folder of its own, as a service has, sees it.
    with filelock.FileLock(path.with_name(".lock"), mode=0o600):
        yield (boards := paired_boards())
        write_file(path, msgspec.json.format(msgspec.json.encode(_KeyFile(boards))))
        path.chmod(0o600)


def identity_of(link: Link, adopt: bytes = b"") -> Identity | None:
    """None if the board's firmware does not broadcast. The board first takes the key and counter in `adopt`, if any."""
    answer = link.offers(Kind.BROADCAST_KEY, adopt)
    if not answer or len(answer) != 6 + _SECRET.size:
        return None
    return Identity(answer[5::-1].hex(":").upper(), *_SECRET.unpack(answer[6:]))


def pair(link: Link, identity: Identity) -> None:
    """Keep a board's key and labels. Packets that it sent before now will not be acted on."""
    board = PairedBoard(identity.key.hex(), link.status.model_hash, link.labels(), identity.counter)
    with changing_paired_boards() as boards:
        boards[identity.address] = board


def set_aside(identity: Identity) -> None:
    """Keep the key of a board that is about to be erased. It waits in the file for firmware that broadcasts."""
    resume = min(identity.counter + _COUNTER_LEAP, 2**32 - 1)
    with changing_paired_boards() as boards:
        boards[identity.address] = PairedBoard(identity.key.hex(), 0, [], identity.counter, resume)


def carry_over(link: Link, broadcasts: bool) -> str:
    """Give freshly flashed firmware the key that was set aside for its board, pair it, and say what to tell the user.

    A key is given back only once, since after that the board's counter moves on unseen.
    """
    now, secret = identity_of(link), b""
    if bool(now) != broadcasts:
        raise TinymgmError(f"{link.name}: flashing did not take; plug the board in again, and flash again")
    with changing_paired_boards() as boards:
        if now and (waiting := boards.get(now.address)) and waiting.resume is not None:
            secret, waiting.resume = _SECRET.pack(bytes.fromhex(waiting.key), waiting.resume), None
    if not (now := identity_of(link, secret)):
        return "The board no longer broadcasts. To have it do so again, with the same key, flash with --broadcast."
    pair(link, now)
    key = "its old key" if secret else "a new key (for Home Assistant: tinymgm pair --show-key)"
    return f"The board broadcasts as {now.address}, with {key}. Listen with: tinymgm monitor --port ble://"
