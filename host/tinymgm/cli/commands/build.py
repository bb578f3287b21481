from pathlib import Path

import click

from tinymgm.cli.board import broadcast_option, model_to_build, rate_option
from tinymgm.cli.output import json_option, note, say, say_json
from tinymgm.cli.sensitivity import sensitivity_option
from tinymgm_codegen.build.boards import BOARDS

_EVERY_MICROBIT = "microbit"


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--board",
    required=True,
    type=click.Choice([_EVERY_MICROBIT, *BOARDS]),
    help=f"The board to build for. {_EVERY_MICROBIT} gives one HEX for both versions.",
)
@click.option(
    "-o", "--output", metavar="FILE", required=True, type=click.Path(path_type=Path), help="A .hex or an .elf file."
)
@sensitivity_option
@broadcast_option
@rate_option
@json_option
def build(
    model_path: Path | None,
    board: str,
    output: Path,
    sensitivity: int | None,
    broadcast: bool,
    rate_hz: float | None,
    as_json: bool,
) -> None:
    """Build firmware for a board. Without a model it is a recorder.

    \b
    Example:
      tinymgm build model.mgm --board microbit -o wearable.hex
    """
    from tinymgm_codegen.build.firmware import build_firmware, cautions
    from tinymgm_codegen.build.universal import build_universal

    model = model_to_build(model_path, sensitivity)
    if board == _EVERY_MICROBIT:
        used = build_universal(model, output, broadcast, rate_hz)
    else:
        used = {board: build_firmware(model, board, output, broadcast, rate_hz)}
    for name in used:
        for caution in cautions(model, BOARDS[name]):
            note(caution)
    if as_json:
        flash, ram = max(each.flash for each in used.values()), max(each.ram for each in used.values())
        say_json({"file": str(output), "board": board, "flash_bytes": flash, "ram_bytes": ram})
        return
    titles = " and the ".join(BOARDS[name].title for name in used)
    say(f"Wrote {output}, {'a wearable' if model else 'a recorder'} for the {titles}.")
    for name, size in used.items():
        target = BOARDS[name]
        where = f" on the {target.title}" if len(used) > 1 else ""
        say(
            f"Flash{where}: {size.flash:,} of {target.flash.size:,} B."
            f" RAM: {size.ram:,} of {target.ram.size:,} B, with stack."
        )
