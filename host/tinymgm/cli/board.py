"""Options shared by the commands that talk to a board."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tinymgm_codegen.model import Model


class Seconds(click.FloatRange):
    """An option's type for a time in seconds. It refuses nan, which click's own range check would accept."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = super().convert(value, param, ctx)
        return self.fail("nan is not a time", param, ctx) if math.isnan(seconds) else seconds


SECONDS = Seconds(0.1, 86_400)
port_option = click.option(
    "--port", metavar="PORT", help="A serial port or pyserial URL, or emu://. Default: the one board plugged in."
)
folder_option = partial(
    click.option,
    "-o",
    "--output",
    "folder",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    default="recordings",
    show_default=True,
)
inbox_option = folder_option(help="The clips of the board's journal go to FOLDER/inbox.")
rate_option = click.option(
    "--rate", "rate_hz", metavar="HZ", type=float, help="Samples a second, for a recorder. Default: 50."
)
broadcast_option = click.option(
    "--broadcast", is_flag=True, help="Send each event over the air, as an encrypted Bluetooth advertisement."
)
countdown_option = click.option(
    "--countdown", type=click.IntRange(0, 600), default=3, show_default=True, help="Seconds in which to get ready."
)


def model_to_build(path: Path | None, sensitivity: int | None) -> "Model | None":
    from tinymgm_codegen.model.file import load_model

    if not path and sensitivity is not None:
        raise click.UsageError("--sensitivity needs a MODEL; a recorder decides nothing")
    return load_model(path).with_sensitivity(sensitivity) if path else None
