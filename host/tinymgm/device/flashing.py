"""Flashing that loses nothing: build, save what the board has learned, upload, and check the result."""

import itertools
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tinymgm.device.link import open_link
from tinymgm.device.protocol import Status, Store
from tinymgm.device.session import LinkError, NoAnswerError
from tinymgm.device.teaching import read_taught
from tinymgm.device.uploading import Target, upload
from tinymgm_codegen.build.firmware import build_firmware
from tinymgm_codegen.errors import TinymgmError
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import load_model, save_model

RESTART_SECONDS = 10


@dataclass(frozen=True)
class Flashed:
    status: Status  # as the new firmware gives it
    saved: Path | None  # the earlier model, with what the board had learned


def _kept_copy(model_hash: int) -> Path:
    """Counts mean nothing without their model, whose file may have been trained anew by the next flash."""
    return platformdirs.user_data_path("tinymgm", appauthor=False) / "flashed" / f"{model_hash:08x}.mgm"


def _model_on_board(model_hash: int, model: Model | None) -> Model:
    if model and model.hash == model_hash:
        return model
    if not _kept_copy(model_hash).exists():
        raise TinymgmError(
            f"its model (hash {model_hash:08x}) was not flashed from this computer;"
            " save that with: tinymgm teach --model ITS_MODEL --save FILE"
        )
    return load_model(_kept_copy(model_hash))


def save_learned(port: str, model: Model | None, folder: Path) -> Path | None:
    """None if the board has learned nothing, or does not run tinymgm's firmware."""
    with ExitStack() as stack:
        try:
            link = stack.enter_context(open_link(port))
        except NoAnswerError:
            return None
        if link.status.store == Store.NEWER:
            raise TinymgmError("its store has a newer format than its firmware can read")
        if not link.status.taught:
            return None
        taught = read_taught(link, _model_on_board(link.status.model_hash, model))
    names = (folder / f"learned-{taught.hash:08x}-{number}.mgm" for number in itertools.count(1))
    path = next(name for name in names if not name.exists())
    save_model(taught, path)
    return path


def _greet_new_firmware(port: str) -> Status:
    deadline = time.monotonic() + RESTART_SECONDS
    while True:
        try:
            with open_link(port) as link:
                return link.status
        except TinymgmError as error:  # the port itself may be away for a moment
            if time.monotonic() > deadline:
                raise LinkError(f"the firmware was sent, but could not be checked: {error}") from error
            time.sleep(0.2)


def flash(
    model: Model | None,
    target: Target,
    folder: Path,
    *,
    erase: bool = False,
    report: Callable[[str], None] = lambda line: None,
) -> Flashed:
    """What the board has learned goes into a new file in `folder`, unless `erase` gives it up."""
    with tempfile.TemporaryDirectory() as scratch:
        firmware = Path(scratch, "tinymgm.hex")
        report(f"Building for the {target.board.title} on {target.port}.")
        build_firmware(model, target.board.name, firmware)
        try:
            saved = None if erase else save_learned(target.port, model, folder)
        except TinymgmError as error:
            raise TinymgmError(
                f"not flashed, since what the board may have learned could not be saved: {error}"
                " (--erase flashes without saving)"
            ) from error
        if saved:
            report(f"Saved what the board had learned as {saved}. Flash that file to bring it back.")
        if model and model.learns:
            save_model(model, _kept_copy(model.hash))
        report("Flashing.")
        upload(firmware, target)

    status, expected = _greet_new_firmware(target.port), model.hash if model else 0
    if status.model_hash != expected:
        raise TinymgmError(
            f"{target.port}: flashing did not take: the board has hash {status.model_hash:08x}, not {expected:08x};"
            " plug it in again, and flash again"
        )
    return Flashed(status, saved)
