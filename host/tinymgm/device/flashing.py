"""Flashing that loses nothing: build, save the board's lessons and clips, upload, and check the result."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tinymgm.device import history, pairing
from tinymgm.device.fetching import copy_journal
from tinymgm.device.frames import MAX_FRAME, Decoder
from tinymgm.device.link import Link, open_link
from tinymgm.device.ports import open_port
from tinymgm.device.protocol import VERSION, Kind, Status, Store
from tinymgm.device.session import LinkError, NoAnswerError, Session
from tinymgm.device.teaching import read_taught
from tinymgm.device.uploading import Target, upload
from tinymgm.reference.carrying import with_lessons_of
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.files import write_numbered_file
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import encode_model

RESTART_SECONDS = 10
_BOOT_SECONDS = 3
# The fewest bytes between two zeros that pass for a frame. A whole frame has at least 7, and one may have been lost.
_SHORTEST_FRAME = 6


@dataclass(frozen=True)
class Flashed:
    status: Status  # what the board says of itself after flashing
    saved: Path | None  # the file that keeps the earlier model with its lessons; None if nothing was saved
    clips: int  # how many new clips were fetched from its journal


@dataclass
class _Rescued:
    taught: Model | None = None  # the board's model, with its lessons
    saved: Path | None = None
    clips: int = 0
    identity: pairing.Identity | None = None  # None if the board does not broadcast


@dataclass(frozen=True)
class Flasher:
    """Puts one model on any number of boards. Without a model they become recorders."""

    model: Model | None
    folder: Path  # where a board's lessons are saved before they are erased
    inbox_folder: Path  # the folder whose inbox gets the clips of a board's journal
    erase: bool  # whether to erase a board's lessons and clips without saving them
    firmware_for: Callable[[str, Model | None], Path]  # from a board's name and a model to a HEX file
    report: Callable[[str], None]
    broadcast: bool

    def flash(self, target: Target) -> Flashed:
        self.firmware_for(target.board.name, self.model)  # A model that cannot be built fails before the slow steps.
        rescued = _Rescued(identity=_identity_if_told(target)) if self.erase else self._rescue(target.port)
        if rescued.identity or self.broadcast:
            pairing.paired_boards()  # A damaged file of keys must stop this while the board still has its key.
        model = self._with_lessons(rescued.taught)
        firmware = self.firmware_for(target.board.name, model)
        learns = model is not None and model.learns
        if model and learns:
            history.keep_model(model)
            history.mark_learner(target.port)
        self.report(f"Flashing the {target.board.title} on {target.port}.")
        upload(firmware, target)

        status, expected = _greet_new_firmware(target.port), model.hash if model else 0
        if status.model_hash != expected:
            raise TinymgmError(
                f"{target.port}: flashing did not take: the board has hash {status.model_hash:08x}, not {expected:08x};"
                " plug it in again, and flash again"
            )
        if not learns:
            history.unmark_learner(target.port)
        if rescued.identity or self.broadcast:
            with open_link(target.port) as link:
                self.report(pairing.carry_over(link, rescued.identity, self.broadcast))
        return Flashed(status, rescued.saved, rescued.clips)

    def _rescue(self, port: str) -> _Rescued:
        rescued = _Rescued()
        try:
            with open_port(port) as opened:
                if not (link := _greet_old_firmware(Session(opened))):
                    self.report(
                        f"The board on {port} did not answer, even after a reset, so nothing was saved from it."
                    )
                    return rescued
                with link:
                    rescued.taught = _read_lessons(link, self.model)
                    if rescued.taught and link.status.taught:
                        rescued.saved = self._save(rescued.taught, port)
                    rescued.clips = len(copy_journal(link, self.inbox_folder))
                    rescued.identity = pairing.identity_of(link)
        except TinymgmError as error:
            raise TinymgmError(
                f"not flashed, since the board's lessons or clips could not be saved: {error}"
                " (--erase flashes without saving)"
            ) from error
        if rescued.clips:
            self.report(
                f"Fetched the board's clips ({rescued.clips}). See them with: tinymgm review {self.inbox_folder}"
            )
        return rescued

    def _save(self, taught: Model, port: str) -> Path:
        name = f"learned-{taught.hash:08x}"
        path = write_numbered_file(lambda number: self.folder / f"{name}-{number}.mgm", encode_model(taught))
        self.report(f"Saved what the board on {port} had learned as {path}. Flash that file to bring it back.")
        return path

    def _with_lessons(self, taught: Model | None) -> Model | None:
        """The model to flash. A taught file of the board's own model is taken as it is, to bring its lessons back."""
        if not (self.model and taught) or (self.model.hash == taught.hash and any(self.model.counts)):
            return self.model
        model, left_out = with_lessons_of(self.model, taught)
        if model.counts != self.model.counts:
            self.report("The board's lessons follow their labels into the new firmware (--erase leaves them out).")
        if left_out:
            self.report(f"The new model cannot take the board's lessons of {', '.join(left_out)}; teach those again.")
        return model


@contextmanager
def flasher_for(
    model: Model | None,
    folder: Path,
    erase: bool,
    report: Callable[[str], None],
    *,
    inbox_folder: Path = Path("recordings"),
    broadcast: bool = False,
    rate_hz: float | None = None,
) -> Iterator[Flasher]:
    """Yields a Flasher that builds in a temporary folder: once for each kind of board, and for each with lessons."""
    with tempfile.TemporaryDirectory() as scratch:

        @cache
        def firmware_for(board: str, built: Model | None) -> Path:
            report(f"Building the firmware for {board}.")
            path = Path(tempfile.mkdtemp(dir=scratch), f"tinymgm-{board}.hex")
            build_firmware(built, board, path, broadcast, rate_hz)
            return path

        yield Flasher(model, folder, inbox_folder, erase, firmware_for, report, broadcast)


def _identity_if_told(target: Target) -> pairing.Identity | None:
    """Even --erase spares a board's key. But it is the way out for a board that fails, so no failure may stop it."""
    if target.drive:
        with suppress(TinymgmError), open_port(target.port) as opened:
            (session := Session(opened)).request(Kind.HELLO, limit=_BOOT_SECONDS)
            return pairing.identity_of(Link(session))
    return None


def _greet_old_firmware(session: Session) -> Link | None:
    """None if the board runs some other program. A silent one is reset and greeted again, in case it only hung."""
    with suppress(NoAnswerError):
        return Link(session, oldest=1)
    session.reset_board()
    with suppress(NoAnswerError):
        session.request(Kind.HELLO, limit=_BOOT_SECONDS)
        return Link(session, oldest=1)
    if _holds_frames(session.overheard):
        raise LinkError(f"{session.name}: its answers come damaged; try another cable or USB port")
    if history.is_learner(session.name):
        raise LinkError(f"{session.name}: it has had a learnable model, and does not answer, even after a reset")
    return None


def _read_lessons(link: Link, new_model: Model | None) -> Model | None:
    """The board's model with its lessons, whether it was taught them or flashed with them. None if it has none."""
    status = link.status
    if status.store == Store.NEWER:
        raise TinymgmError("its store has a newer format than its firmware can read")
    if not (status.taught or link.description.learns):
        return None
    model = new_model if new_model and new_model.hash == status.model_hash else history.kept_model(status.model_hash)
    if status.taught and not model:
        raise TinymgmError(
            f"its model (hash {status.model_hash:08x}) was not flashed from this computer;"
            " flash that model's file first, which saves its lessons"
        )
    return read_taught(link, model) if model else None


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


def _greet_new_firmware(port: str) -> Status:
    deadline = time.monotonic() + RESTART_SECONDS
    while True:
        try:
            with open_port(port) as opened:
                session = Session(opened)
                try:
                    session.request(Kind.HELLO, limit=_BOOT_SECONDS)
                except NoAnswerError:
                    session.reset_board()  # The USB chip of a micro:bit v1.3 may leave the new firmware halted.
                with Link(session) as link:
                    return link.status
        except TinymgmError as error:  # The port may vanish for a moment while the board restarts.
            if time.monotonic() > deadline:
                raise LinkError(f"the firmware was sent, but could not be checked: {error}") from error
            time.sleep(0.2)
