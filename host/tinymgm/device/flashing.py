"""Flashing that loses nothing: build, save what the board has learned, upload, and check the result."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tinymgm.device import history
from tinymgm.device.frames import MAX_FRAME, Decoder
from tinymgm.device.link import Link
from tinymgm.device.ports import open_port
from tinymgm.device.protocol import VERSION, Kind, Status, Store
from tinymgm.device.session import LinkError, NoAnswerError, Session
from tinymgm.device.teaching import read_taught
from tinymgm.device.uploading import Target, upload
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.files import write_numbered_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import encode_model

RESTART_SECONDS = 10
# The fewest bytes between two zeros that pass for a frame. A whole frame has at least 7, and one may have been lost.
_SHORTEST_FRAME = 6


@dataclass(frozen=True)
class Flashed:
    status: Status  # what the board says of itself after flashing
    saved: Path | None  # the file that keeps the earlier model with its lessons; None if nothing was saved


@dataclass(frozen=True)
class Flasher:
    """Puts one model on any number of boards. Without a model they become recorders."""

    model: Model | None
    folder: Path  # where a board's lessons are saved before they are erased
    erase: bool  # whether to erase a board's lessons without saving them
    firmware_for: Callable[[str], Path]  # from a board's name to its HEX file
    report: Callable[[str], None]

    def flash(self, target: Target) -> Flashed:
        firmware = self.firmware_for(target.board.name)
        saved = None if self.erase else self._save_lessons(target.port)
        learns = self.model is not None and self.model.learns
        if self.model and learns:
            history.keep_model(self.model)
            history.mark_learner(target.port)
        self.report(f"Flashing the {target.board.title} on {target.port}.")
        upload(firmware, target)

        status, expected = _greet_new_firmware(target.port), self.model.hash if self.model else 0
        if status.model_hash != expected:
            raise TinymgmError(
                f"{target.port}: flashing did not take: the board has hash {status.model_hash:08x}, not {expected:08x};"
                " plug it in again, and flash again"
            )
        if not learns:
            history.unmark_learner(target.port)
        return Flashed(status, saved)

    def _save_lessons(self, port: str) -> Path | None:
        try:
            taught = _read_lessons(port, self.model)
            if taught is None:
                return None
            name = f"learned-{taught.hash:08x}"
            path = write_numbered_file(lambda number: self.folder / f"{name}-{number}.mgm", encode_model(taught))
        except TinymgmError as error:
            raise TinymgmError(
                f"not flashed, since what the board may have learned could not be saved: {error}"
                " (--erase flashes without saving)"
            ) from error
        self.report(f"Saved what the board on {port} had learned as {path}. Flash that file to bring it back.")
        return path


@contextmanager
def flasher_for(model: Model | None, folder: Path, erase: bool, report: Callable[[str], None]) -> Iterator[Flasher]:
    """Yields a Flasher that builds the firmware only once for each kind of board, in a temporary folder."""
    with tempfile.TemporaryDirectory() as scratch:

        @cache
        def firmware_for(board: str) -> Path:
            report(f"Building the firmware for {board}.")
            path = Path(scratch, f"tinymgm-{board}.hex")
            build_firmware(model, board, path)
            return path

        yield Flasher(model, folder, erase, firmware_for, report)


def _read_lessons(port: str, new_model: Model | None) -> Model | None:
    """The board's model with its lessons. None if it has learned nothing, or runs some other program."""
    with open_port(port) as opened:
        session = Session(opened)
        try:
            link = Link(session)
        except NoAnswerError as error:
            if _holds_frames(session.overheard):
                raise LinkError(f"{port}: its answers come damaged; try another cable or USB port") from error
            if history.is_learner(port):
                raise LinkError(f"{port}: it has had a learnable model, and does not answer; reset it") from error
            return None
        with link:
            if link.status.store == Store.NEWER:
                raise TinymgmError("its store has a newer format than its firmware can read")
            return read_taught(link, _model_on_board(link.status.model_hash, new_model)) if link.status.taught else None


def _holds_frames(heard: bytes) -> bool:
    """Whether these bytes look as if tinymgm's firmware sent them, even if no frame came whole.

    Frames are short and end with a zero. Text has no zeros, noise has few, and a wrong baud rate gives mostly zeros.
    """
    if whole := [message for message in Decoder().decode(heard) if message]:
        return any(message.kind >= Kind.ANSWER for message in whole)  # Some programs only echo our requests.
    if any(heard.count(bytes([Kind.ANSWER, 1, version])) > 1 for version in range(1, VERSION + 1)):
        # The answer to the first HELLO starts with those three bytes: its kind, sequence number 1, and the version.
        return True
    *pieces, _ = heard.split(b"\0")
    return sum(len(piece) for piece in pieces if _SHORTEST_FRAME <= len(piece) <= MAX_FRAME) > len(heard) / 2


def _model_on_board(model_hash: int, new_model: Model | None) -> Model:
    model = new_model if new_model and new_model.hash == model_hash else history.kept_model(model_hash)
    if not model:
        raise TinymgmError(
            f"its model (hash {model_hash:08x}) was not flashed from this computer;"
            " save its lessons with: tinymgm teach --model ITS_MODEL --save FILE"
        )
    return model


def _greet_new_firmware(port: str) -> Status:
    deadline = time.monotonic() + RESTART_SECONDS
    while True:
        try:
            with open_port(port) as opened, Link(Session(opened)) as link:
                return link.status
        except TinymgmError as error:  # The port may vanish for a moment while the board restarts.
            if time.monotonic() > deadline:
                raise LinkError(f"the firmware was sent, but could not be checked: {error}") from error
            time.sleep(0.2)
