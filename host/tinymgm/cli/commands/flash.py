from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tinymgm.cli.board import broadcast_option, inbox_option, model_to_build, rate_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm_codegen.build.boards import BOARDS
from tinymgm_codegen.errors import TinymgmError


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--board",
    type=click.Choice([name for name, board in BOARDS.items() if board.uploader]),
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
    from tinymgm.device.flashing import Flasher
    from tinymgm.device.uploading import find_target, known_ports
    from tinymgm_codegen.build.firmware import cautions

    if all_boards and ports:
        raise click.UsageError("give either --all or --port")
    if drive and (all_boards or len(ports) > 1):
        raise click.UsageError("--drive names one board's drive; flash that board on its own")
    model = model_to_build(model_path, sensitivity)
    ports = tuple(known_ports(board) if all_boards else dict.fromkeys(ports))
    if all_boards and not ports:
        raise TinymgmError(f"no {board or 'known board'} is plugged in; connect some, or name each with --port")

    def flash_one(port: str | None) -> None:
        target = find_target(board, port, drive)
        for caution in cautions(model, target.board):
            note(caution)
        rescued, model_hash = flasher.flash(target), f"{model.hash if model else 0:08x}"
        if as_json:
            kept = {"saved": rescued.saved and str(rescued.saved), "clips": rescued.clips}
            say_json({"board": target.board.name, "port": target.port, "hash": model_hash, **kept})
        elif model_path:
            say(f"The {target.board.title} runs {model_path} (hash {model_hash}). Watch it with: tinymgm monitor")
        else:
            say(f"The {target.board.title} is a recorder. Record a motion with: tinymgm record LABEL")

    beside, failed = model_path.parent if model_path else Path(), []
    with TemporaryDirectory() as scratch:
        flasher = Flasher(model, beside, folder, Path(scratch), note, erase, broadcast, rate_hz)
        for port in ports or [None]:
            try:
                flash_one(port)
            except (TinymgmError, OSError) as error:  # One bad board or cable must not stop the others.
                if len(ports) < 2:
                    raise
                note(f"The board on {port} failed: {error}")
                failed.append(str(port))
    if failed:
        raise TinymgmError(f"{len(failed)} of {len(ports)} boards failed, for the reasons above: {', '.join(failed)}")
