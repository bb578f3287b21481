"""Guides the wearer through a take, with a countdown, a live bar that shows the movement and a count of repetitions."""

import sys
import time
from collections import deque
from contextlib import closing

import click
import numpy as np

from tinymgm.cli.output import note
from tinymgm.device.capture import POLL_SECONDS, Capture
from tinymgm.device.recorder import TAKE_SECONDS, run_take
from tinymgm.device.source import LiveSource
from tinymgm.signals.bursts import finished_gesture
from tinymgm_codegen.errors import TinymgmError

GESTURE_WAIT_SECONDS = 20
_LEVEL_SAMPLES = 25
_LEVEL_WIDTH = 20
_REDRAW_SECONDS = 0.1


class LiveBar:
    """Shows the movement on a terminal, and announces each repetition."""

    def __init__(self) -> None:
        self._shown, self._drawn_at, self._announced = "", 0.0, 0

    def watch(self, capture: Capture, repetitions: int = 0) -> None:
        for number in range(self._announced + 1, repetitions + 1):
            self.say(f"Repetition {number}")
        self._announced = repetitions
        if sys.stderr.isatty() and time.monotonic() - self._drawn_at > _REDRAW_SECONDS:
            self._shown, self._drawn_at = _level_line(capture), time.monotonic()
            click.echo(f"\r{self._shown}", nl=False, err=True)

    def say(self, line: str) -> None:
        if self._shown:
            click.echo(f"\r{' ' * len(self._shown)}\r", nl=False, err=True)
        note(line)

    def close(self) -> None:
        if self._shown:
            note("")


def count_down(source: LiveSource, label: str, countdown: int, seconds: float | None) -> None:
    for left in range(countdown, 0, -1):
        note(f"{left}...")
        until = time.monotonic() + 1
        while time.monotonic() < until:
            source.poll()
            time.sleep(POLL_SECONDS)
    note(f"Go: {label}, for {seconds:g} s." if seconds else f"Go: {label}, for about {TAKE_SECONDS} s.")


def take(capture: Capture, label: str, countdown: int, seconds: float | None) -> None:
    """Count down, and then record a take into `capture`."""
    count_down(capture.source, label, countdown, seconds)
    with closing(LiveBar()) as bar:
        run_take(capture, seconds, bar.watch)


def take_gesture(capture: Capture, label: str, countdown: int) -> np.ndarray:
    """Count down, and return one gesture's samples as soon as it is over.

    The countdown is recorded too, so a wearer who starts a little early loses nothing of the gesture.
    """
    prompts = deque(
        enumerate([*(f"{left}..." for left in range(countdown, 0, -1)), f"Go: {label} once, then hold still."])
    )
    with closing(LiveBar()) as bar:
        for _ in capture.run(countdown + GESTURE_WAIT_SECONDS):
            bar.watch(capture)
            rate_hz = capture.rate_hz
            while prompts and prompts[0][0] * rate_hz <= capture.span:
                bar.say(prompts.popleft()[1])
            for samples in capture.stretches()[-1:]:
                go = round(countdown * rate_hz) - (capture.span - len(samples))
                if span := finished_gesture(samples, rate_hz, go):
                    return samples[span]
    raise TinymgmError(
        f"{capture.source.name}: no gesture came and ended within {GESTURE_WAIT_SECONDS} s, so nothing was taught; "
        "make it once after the countdown, and then hold still"
    )


def _level_line(capture: Capture) -> str:
    """The status line of a take: a bar that shows the movement, then the samples so far, their rate and those lost.

    The bar's length is the latest samples' range divided by their largest magnitude, so their unit does not matter.
    """
    recent = capture.since(max(len(capture) - _LEVEL_SAMPLES, 0))[1][:, :3]
    spread, size = np.ptp(recent, axis=0).max(), np.linalg.norm(recent, axis=1).max() or 1
    bar = "#" * min(_LEVEL_WIDTH, round(_LEVEL_WIDTH * spread / size))
    rate = capture.source.meter.rate_hz
    return f"[{bar:<{_LEVEL_WIDTH}}] {len(capture)} samples, {f'{rate:.1f}' if rate else '-'} Hz, {capture.lost} lost  "
