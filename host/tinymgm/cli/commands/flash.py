from pathlib import Path
from typing import TYPE_CHECKING

import click

from tinymgm.cli.board import broadcast_option, inbox_option, model_to_build, rate_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.errors import TinymgmError

if TYPE_CHECKING:
    from tinymgm.device.flashing import Flasher
    from tinymgm.device.uploading import Target


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--board",
    type=click.Choice([name for name, board in BOARDS.items() if board.physical]),
    help="Default: the one that is plugged in.",
)
@click.option("--port", "ports", metavar="PORT", multiple=True, help="The board's serial port. May be repeated.")
@click.option("--all", "all_boards", is_flag=True, help="Flash every board that is plugged in.")
@click.option(
    "--drive", metavar="DIR", type=click.Path(path_type=Path), help="A micro:bit's drive, if it is not found."
)
@click.option("--erase", is_flag=True, help="Do not save the board's lessons and clips.")
@inbox_option
@sensitivity_option
@broadcast_option
@rate_option
@json_option
def flash(
    model_path: Path | None,
    board: str | None,
    ports: tuple[str, ...],
    all_boards: bool,
    drive: Path | None,
    erase: bool,
    folder: Path,
    sensitivity: int | None,
    broadcast: bool,
    rate_hz: float | None,
    as_json: bool,
) -> None:
    """Put a model on a board. Without a model it becomes a recorder.

    The clips in the board's journal are fetched first. What it has learned is saved as a new model file, beside MODEL
    or else in this folder, and follows its labels into MODEL where it can.

    \b
    Examples:
      tinymgm flash model.mgm
      tinymgm flash model.mgm --all
    """
    from tinymgm.device.flashing import flasher_for
    from tinymgm.device.uploading import find_target, known_ports

    if all_boards and ports:
        raise click.UsageError("give either --all or --port")
    if drive and (all_boards or len(ports) > 1):
        raise click.UsageError("--drive names one board's drive; flash that board on its own")
    model = model_to_build(model_path, sensitivity)
    ports = tuple(known_ports(board) if all_boards else dict.fromkeys(ports))
    if all_boards and not ports:
        raise TinymgmError(f"no {board or 'known board'} is plugged in; connect some, or name each with --port")

    beside = model_path.parent if model_path else Path()
    with flasher_for(model, beside, erase, note, inbox_folder=folder, broadcast=broadcast, rate_hz=rate_hz) as flasher:
        if len(ports) <= 1:
            _flash_one(flasher, find_target(board, next(iter(ports), None), drive), model_path, as_json)
            return
        failed = []
        for port in ports:
            try:
                _flash_one(flasher, find_target(board, port), model_path, as_json)
            except (TinymgmError, OSError) as error:  # One bad board or cable must not stop the others.
                note(f"The board on {port} failed: {error}")
                failed.append(port)
    if failed:
        raise TinymgmError(f"{len(failed)} of {len(ports)} boards failed, for the reasons above: {', '.join(failed)}")


def _flash_one(flasher: "Flasher", target: "Target", model_path: Path | None, as_json: bool) -> None:
    from tinymgm.device.protocol import Sensor
    from tinymgm_codegen.build.firmware import cautions

    for caution in cautions(flasher.model, target.board):
        note(caution)
    result = flasher.flash(target)
    model_hash, board = f"{result.status.model_hash:08x}", f"The {target.board.title}"
    if result.status.sensor == Sensor.MISSING:
        note("The board finds no accelerometer, and classifies nothing until it does. Check its wiring.")
    if as_json:
        kept = {"saved": result.saved and str(result.saved), "clips": result.clips}
        say_json({"board": target.board.name, "port": target.port, "hash": model_hash, **kept})
    elif model_path:
        say(f"{board} runs {model_path} (hash {model_hash}). Watch it with: tinymgm monitor")
    else:
        say(f"{board} is a recorder. Record a motion with: tinymgm record LABEL")
