"""Options shared by the commands that talk to a board."""

import math
from typing import Any

import click


class Seconds(click.FloatRange):
    """An option's type for a time in seconds. It refuses nan, which click's own range check would accept."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = super().convert(value, param, ctx)
        return self.fail("nan is not a time", param, ctx) if math.isnan(seconds) else seconds


SECONDS = Seconds(0.1, 86_400)
port_option = click.option(
    "--port", metavar="PORT", help="A serial port or pyserial URL, or emu://. Default: the one board plugged in."
)
countdown_option = click.option(
    "--countdown", type=click.IntRange(0, 600), default=3, show_default=True, help="Seconds in which to get ready."
)
