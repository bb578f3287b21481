"""A take in the terminal: the countdown, the live level, and the count of repetitions."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

import click
import numpy as np

from tinymgm.cli.output import note
from tinymgm.device.capture import POLL_SECONDS, Capture
from tinymgm.signals.bursts import LONGEST_GESTURE_SECONDS, MARGIN_SECONDS, find_bursts, finished_gesture
from tinymgm_codegen.errors import TinymgmError

GESTURE_WAIT_SECONDS = 20
_LEVEL_SAMPLES = 25
_LEVEL_WIDTH = 20
_REDRAW_SECONDS = 0.1
_RECOUNT_SECONDS = 0.25
_MOST_COUNTED_SAMPLES = 30_000  # Each count reads the whole take, and must not hold up the serial port.


def take(capture: Capture, label: str, countdown: int, seconds: float, keep: Callable[[], None] = lambda: None) -> None:
    """Count down, and then fill the capture. `keep` is called whenever samples have come."""
    for left in range(countdown, 0, -1):
        note(f"{left}...")
        until = time.monotonic() + 1
        while time.monotonic() < until:
            capture.source.poll()
            time.sleep(POLL_SECONDS)
    note(f"Go: {label}, for {seconds:g} s.")
    announced, counted_at = 0, 0
    with closing(_follow(capture, seconds)) as arrivals:
        for say in arrivals:
            keep()
            rate_hz = capture.rate_so_far_hz
            if rate_hz and counted_at + _RECOUNT_SECONDS * rate_hz <= len(capture) <= _MOST_COUNTED_SAMPLES:
                counted_at, count = len(capture), _repetitions_so_far(capture.since(0)[1], rate_hz)
                for number in range(announced + 1, count + 1):
                    say(f"Repetition {number}")
                announced = max(announced, count)


def take_gesture(capture: Capture, label: str, countdown: int) -> np.ndarray:
    """Count down, and return one gesture's samples as soon as it is over.

    The countdown is recorded too, so a wearer who starts a little early loses nothing of the gesture.
    """
    prompts = deque(
        enumerate([*(f"{left}..." for left in range(countdown, 0, -1)), f"Go: {label} once, then hold still."])
    )
    with closing(_follow(capture, countdown + GESTURE_WAIT_SECONDS)) as arrivals:
        for say in arrivals:
            rate_hz = capture.rate_hz
            while prompts and prompts[0][0] * rate_hz <= capture.span:
                say(prompts.popleft()[1])
            for samples in capture.stretches()[-1:]:
                go = round(countdown * rate_hz) - (capture.span - len(samples))
                if span := finished_gesture(samples, rate_hz, go):
                    return samples[span]
    raise TinymgmError(
        f"{capture.source.name}: no gesture came and ended within {GESTURE_WAIT_SECONDS} s, so nothing was taught; "
        "make it once after the countdown, and then hold still"
    )


def _repetitions_so_far(samples: np.ndarray, rate_hz: float) -> int:
    size = np.median(np.linalg.norm(samples[:, :3], axis=1))
    if samples.shape[1] < 3 or not size:
        return 0
    bursts = find_bursts(samples * (1000 / size), rate_hz)  # A forwarder's unit is unknown, but gravity is 1000 mg.
    over = bursts.spans[:, 1] <= len(samples) - MARGIN_SECONDS * rate_hz
    return int(np.sum(over & (bursts.seconds <= LONGEST_GESTURE_SECONDS)))


def _follow(capture: Capture, seconds: float) -> Generator[Callable[[str], None], None, None]:
    """Fill the capture, with a live level on a terminal. As samples come, yields a function to print a line with."""
    recent: deque[Sequence[float]] = deque(maxlen=_LEVEL_SAMPLES)
    shown, drawn_at = "", 0.0

    def say(line: str) -> None:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", nl=False, err=True)
        note(line)

    try:
        for samples in capture.run(seconds):
            yield say
            recent.extend(values[:3] for _, values in samples)
            if sys.stderr.isatty() and time.monotonic() - drawn_at > _REDRAW_SECONDS:
                shown, drawn_at = _level_line(capture, recent), time.monotonic()
                click.echo(f"\r{shown}", nl=False, err=True)
    finally:
        if shown:
            note("")


def _level_line(capture: Capture, recent: Sequence[Sequence[float]]) -> str:
    """The level is the samples' range as a share of their size, so it needs no unit."""
    spread = max(max(channel) - min(channel) for channel in zip(*recent, strict=True))
    size = max(math.hypot(*values) for values in recent) or 1
    bar = "#" * min(_LEVEL_WIDTH, round(_LEVEL_WIDTH * spread / size))
    rate = capture.source.meter.rate_hz
    return f"[{bar:<{_LEVEL_WIDTH}}] {len(capture)} samples, {f'{rate:.1f}' if rate else '-'} Hz, {capture.lost} lost  "
