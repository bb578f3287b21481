"""Flashing that loses nothing: build, save the board's lessons and clips, upload, and check the result."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tinymgm.device import history, pairing
from tinymgm.device.fetching import copy_journal
from tinymgm.device.frames import MAX_FRAME, Decoder
from tinymgm.device.link import Link, open_link
from tinymgm.device.ports import open_port
from tinymgm.device.protocol import VERSION, Kind, Sensor, Store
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
_BOOT_SECONDS = 4
# The fewest bytes between two zeros that pass for a frame. A whole frame has at least 7, and one may have been lost.
_SHORTEST_FRAME = 6


@dataclass
class Rescued:
    """What was kept of a board's earlier firmware."""

    taught: Model | None = None  # its model, with its lessons
    saved: Path | None = None  # the file that keeps that model; None if nothing was saved
    clips: int = 0  # how many new clips were fetched from its journal
    identity: pairing.Identity | None = None  # None if it did not broadcast


@dataclass
class Flasher:
    """Puts one model on any number of boards. Without a model they become recorders."""

    model: Model | None
    folder: Path  # where a board's lessons are saved before they are erased
    inbox_folder: Path  # the folder whose inbox gets the clips of a board's journal
    scratch: Path  # where firmware is built: once for each kind of board, and for each board with lessons
    report: Callable[[str], None]
    erase: bool = False  # whether to erase a board's lessons and clips without saving them
    broadcast: bool = False
    rate_hz: float | None = None
    _built: dict[tuple[str, Model | None], Path] = field(default_factory=dict)

    def flash(self, target: Target) -> Rescued:
        self._firmware(target.board.name, self.model)  # A model that cannot be built fails before the slow steps.
        rescued = Rescued(identity=_identity_if_told(target)) if self.erase else self._rescue(target.port)
        model, before = self._with_lessons(rescued.taught), rescued.identity
        firmware = self._firmware(target.board.name, model)
        if model and model.learns:
            history.keep_model(model)
            history.mark_learner(target.port)
        if before:
            pairing.set_aside(before)
        self.report(f"Flashing the {target.board.title} on {target.port}.")
        try:
            upload(firmware, target)
            self._check_new_firmware(target.port)
        except TinymgmError:
            # If the old firmware lives on, so does its counter, and the one that was set aside must not be used.
            if before and (now := _identity_if_told(target)) and now.key == before.key:
                with open_link(target.port) as link:
                    pairing.pair(link, now)
            raise
        if not (model and model.learns):
            history.unmark_learner(target.port)
        if before or self.broadcast:
            with open_link(target.port) as link:
                self.report(pairing.carry_over(link, self.broadcast))
        return rescued

    def _firmware(self, board: str, model: Model | None) -> Path:
        if (board, model) not in self._built:
            self.report(f"Building the firmware for {board}.")
            path = Path(tempfile.mkdtemp(dir=self.scratch), f"tinymgm-{board}.hex")
            build_firmware(model, board, path, self.broadcast, self.rate_hz)
            self._built[board, model] = path
        return self._built[board, model]

    def _rescue(self, port: str) -> Rescued:
        try:
            with open_port(port) as opened:
                session = Session(opened)
                if link := _greet_old_firmware(session):
                    with link:
                        return Rescued(*self._save_lessons(link), self._fetch_clips(link), pairing.identity_of(link))
        except TinymgmError as error:
            raise TinymgmError(
                f"not flashed, since the board's lessons or clips could not be saved: {error}"
                " (--erase flashes without saving)"
            ) from error
        self.report(f"The board on {port} did not answer, even after a reset, so nothing was saved from it.")
        return Rescued()

    def _save_lessons(self, link: Link) -> tuple[Model | None, Path | None]:
        """The board's model with its lessons, even those it was flashed with; and the file that keeps any new ones."""
        status = link.status
        if status.store == Store.NEWER:
            raise TinymgmError("its store has a newer format than its firmware can read")
        if not (status.taught or link.description.learns):
            return None, None
        same = self.model and self.model.hash == status.model_hash
        if not (model := self.model if same else history.kept_model(status.model_hash)):
            unknown = f"its model (hash {status.model_hash:08x}) was not flashed from this computer"
            if status.taught:
                raise TinymgmError(f"{unknown}; flash that model's file first, which saves its lessons")
            if any(link.counts()):
                self.report(f"The lessons that the board was flashed with are left out, since {unknown}.")
            return None, None
        taught = read_taught(link, model)
        if not status.taught:
            return taught, None
        name = f"learned-{taught.hash:08x}"
        path = write_numbered_file(lambda number: self.folder / f"{name}-{number}.mgm", encode_model(taught))
        self.report(f"Saved what the board on {link.name} had learned as {path}. Flash that file to bring it back.")
        return taught, path

    def _fetch_clips(self, link: Link) -> int:
        if count := len(copy_journal(link, self.inbox_folder)):
            self.report(f"Fetched the board's clips ({count}). See them with: tinymgm review {self.inbox_folder}")
        return count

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

    def _check_new_firmware(self, port: str) -> None:
        deadline, expected = time.monotonic() + RESTART_SECONDS, self.model.hash if self.model else 0
        while True:
            try:
                with open_port(port) as opened:
                    status = _greet(Session(opened)).status
                break
            except TinymgmError as error:  # The port may vanish for a moment while the board restarts.
                if time.monotonic() > deadline:
                    raise LinkError(f"the firmware was sent, but could not be checked: {error}") from error
                time.sleep(0.2)
        if status.model_hash != expected:
            raise TinymgmError(
                f"{port}: flashing did not take: the board has hash {status.model_hash:08x}, not {expected:08x};"
                " plug it in again, and flash again"
            )
        if status.sensor == Sensor.MISSING:
            self.report("The board finds no accelerometer, and classifies nothing until it does. Check its wiring.")


def _greet(session: Session) -> Link:
    """A silent board is reset and greeted again. It may have hung, and a v1.3's USB chip may leave it halted."""
    try:
        session.request(Kind.HELLO, limit=_BOOT_SECONDS)
    except NoAnswerError:
        session.reset_board()
        session.request(Kind.HELLO, limit=_BOOT_SECONDS)
    return Link(session, oldest=1)


def _identity_if_told(target: Target) -> pairing.Identity | None:
    """Even --erase spares a board's key. But it is the way out for a board that fails, so no failure may stop it."""
    if target.drive:
        with suppress(TinymgmError), open_port(target.port) as opened, _greet(Session(opened)) as link:
            return pairing.identity_of(link)
    return None


def _greet_old_firmware(session: Session) -> Link | None:
    """None if the board runs some other program."""
    with suppress(NoAnswerError):
        return _greet(session)
    if _holds_frames(session.overheard):
        raise LinkError(f"{session.name}: its answers come damaged; try another cable or USB port")
    if history.is_learner(session.name):
        raise LinkError(f"{session.name}: it has had a learnable model, and does not answer, even after a reset")
    return None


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
