from pathlib import Path

import click

from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm_codegen.build.boards import BOARDS


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--board",
    type=click.Choice([name for name, board in BOARDS.items() if board.physical]),
    help="Default: the one that is plugged in.",
)
@click.option("--port", metavar="PORT", help="Its serial port, if several boards are plugged in.")
@click.option(
    "--drive", metavar="DIR", type=click.Path(path_type=Path), help="A micro:bit's drive, if it is not found."
)
@click.option("--erase", is_flag=True, help="Do not save what the board has learned.")
@json_option
def flash(
    model_path: Path | None, board: str | None, port: str | None, drive: Path | None, erase: bool, as_json: bool
) -> None:
    """Put a model on a board. Without a model it becomes a recorder.

    What the board has learned is first saved as a new model file, beside MODEL or else in this folder.

    \b
    Example:
      tinymgm flash model.mgm
    """
    from tinymgm.device import flashing
    from tinymgm.device.protocol import Sensor
    from tinymgm.device.uploading import find_target
    from tinymgm_codegen.build.firmware import cautions
    from tinymgm_codegen.model.file import load_model

    model = load_model(model_path) if model_path else None
    target = find_target(board, port, drive)
    for caution in cautions(model, target.board):
        note(caution)
    result = flashing.flash(model, target, model_path.parent if model_path else Path(), erase=erase, report=note)
    model_hash = f"{result.status.model_hash:08x}"
    if result.status.sensor == Sensor.MISSING:
        note("The board finds no accelerometer, and classifies nothing until it does. Check its wiring.")
    if as_json:
        saved = result.saved and str(result.saved)
        say_json({"board": target.board.name, "port": target.port, "hash": model_hash, "saved": saved})
    elif model:
        say(f"The {target.board.title} runs {model_path} (hash {model_hash}). Watch it with: tinymgm monitor")
    else:
        say(f"The {target.board.title} is a recorder. Record a motion with: tinymgm record LABEL")
