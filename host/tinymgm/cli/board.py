"""What the commands that talk to a board share."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from tinymgm.cli.output import note

if TYPE_CHECKING:
    from tinymgm.device.capture import Capture

_LEVEL_SAMPLES = 25
_LEVEL_WIDTH = 20
_REDRAW_SECONDS = 0.1


class Seconds(click.FloatRange):
    """A time in seconds. click's own range check would accept nan."""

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


def take(
    capture: "Capture", label: str, countdown: int, seconds: float, keep: Callable[[], None] = lambda: None
) -> None:
    """Count down, then fill the capture, with a live level on a terminal. `keep` is called as samples come."""
    from tinymgm.device.capture import POLL_SECONDS

    for left in range(countdown, 0, -1):
        note(f"{left}...")
        until = time.monotonic() + 1
        while time.monotonic() < until:
            capture.source.poll()
            time.sleep(POLL_SECONDS)
    note(f"Go: {label}, for {seconds:g} s.")
    recent: deque[Sequence[float]] = deque(maxlen=_LEVEL_SAMPLES)
    drawn = 0.0
    try:
        for samples in capture.run(seconds):
            keep()
            recent.extend(values[:3] for _, values in samples)
            if sys.stderr.isatty() and time.monotonic() - drawn > _REDRAW_SECONDS:
                drawn = time.monotonic()
                click.echo(f"\r{_level_line(capture, recent)}", nl=False, err=True)
    finally:
        if drawn:
            note("")


def _level_line(capture: "Capture", recent: Sequence[Sequence[float]]) -> str:
    """The level is the swing against the samples' size, so it needs no unit."""
    swing = max(max(channel) - min(channel) for channel in zip(*recent, strict=True))
    size = max(math.hypot(*values) for values in recent) or 1
    bar = "#" * min(_LEVEL_WIDTH, round(_LEVEL_WIDTH * swing / size))
    rate = capture.source.meter.rate_hz
    return f"[{bar:<{_LEVEL_WIDTH}}] {len(capture)} samples, {f'{rate:.1f}' if rate else '-'} Hz, {capture.lost} lost  "
