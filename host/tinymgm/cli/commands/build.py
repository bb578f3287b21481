from pathlib import Path

import click

from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm_codegen.build.boards import BOARDS


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=click.Path(path_type=Path))
@click.option("--board", required=True, type=click.Choice(list(BOARDS)), help="The board to build for.")
@click.option(
    "-o", "--output", metavar="FILE", required=True, type=click.Path(path_type=Path), help="A .hex or an .elf file."
)
@json_option
def build(model_path: Path | None, board: str, output: Path, as_json: bool) -> None:
    """Build firmware for a board. Without a model it is a recorder.

    \b
    Example:
      tinymgm build model.mgm --board microbit-v2 -o wearable.hex
    """
    from tinymgm_codegen.build.firmware import build_firmware, cautions
    from tinymgm_codegen.model.file import load_model

    model, target = load_model(model_path) if model_path else None, BOARDS[board]
    used = build_firmware(model, board, output)
    for caution in cautions(model, target):
        note(caution)
    if as_json:
        say_json({"file": str(output), "board": board, "flash_bytes": used.flash, "ram_bytes": used.ram})
    else:
        say(f"Wrote {output}, {'a wearable' if model else 'a recorder'} for the {target.title}.")
        say(
            f"Flash: {used.flash:,} of {target.flash.size:,} B. RAM: {used.ram:,} of {target.ram.size:,} B, with stack."
        )
