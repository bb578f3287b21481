"""Guides the wearer through a take, with a countdown, a live bar that shows the movement and a count of repetitions."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing

import click
import numpy as np

from tinymgm.cli.output import note
from tinymgm.device.capture import POLL_SECONDS, Capture
from tinymgm.device.source import Sample
from tinymgm.signals.bursts import (
    ENOUGH_REPETITIONS,
    LONGEST_GESTURE_SECONDS,
    MARGIN_SECONDS,
    FoundBursts,
    find_bursts,
    finished_gesture,
)
from tinymgm_codegen.errors import TinymgmError

TAKE_SECONDS = 20
GESTURE_WAIT_SECONDS = 20
_LONGEST_TAKE_SECONDS = 60
_GIVEN_UP_SECONDS = 8  # A wearer who has finished no repetition for this long has stopped.
_LEVEL_SAMPLES = 25
_LEVEL_WIDTH = 20
_REDRAW_SECONDS = 0.1
_RECOUNT_SECONDS = 0.25
# Repetitions are no longer counted once a take has more samples than this. Each count goes through the whole take,
# and would delay reading the serial port.
_MOST_COUNTED_SAMPLES = 30_000


def take(
    capture: Capture, label: str, countdown: int, seconds: float | None, keep: Callable[[], None] = lambda: None
) -> None:
    """Count down, and then record a take into `capture`. `keep` is called after each batch of samples, to save them.

    Without `seconds`, the take lasts TAKE_SECONDS, or longer if the wearer is still making repetitions.
    """
    for left in range(countdown, 0, -1):
        note(f"{left}...")
        until = time.monotonic() + 1
        while time.monotonic() < until:
            capture.source.poll()
            time.sleep(POLL_SECONDS)
    note(f"Go: {label}, for {seconds:g} s." if seconds else f"Go: {label}, for about {TAKE_SECONDS} s.")
    announced, counted_at = 0, 0
    batches = capture.run(seconds) if seconds else capture.run(TAKE_SECONDS, lambda: _more_are_coming(capture))
    with closing(_follow(capture, batches)) as arrivals:
        for say in arrivals:
            keep()
            rate_hz = capture.rate_so_far_hz
            if rate_hz and counted_at + _RECOUNT_SECONDS * rate_hz <= len(capture) <= _MOST_COUNTED_SAMPLES:
                counted_at, count = len(capture), _count_finished(_bursts_so_far(capture, rate_hz))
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
    with closing(_follow(capture, capture.run(countdown + GESTURE_WAIT_SECONDS))) as arrivals:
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


def _bursts_so_far(capture: Capture, rate_hz: float) -> FoundBursts:
    _, samples = capture.since(0)
    size = np.median(np.linalg.norm(samples[:, :3], axis=1))
    if samples.shape[1] < 3 or not size:
        return FoundBursts(np.zeros((0, 2), np.int64), len(samples), rate_hz)
    # The samples' unit may be unknown. Their median magnitude is taken to be gravity, and is scaled to 1000 mg.
    return find_bursts(samples * (1000 / size), rate_hz)


def _count_finished(bursts: FoundBursts) -> int:
    over = bursts.spans[:, 1] <= bursts.length - MARGIN_SECONDS * bursts.rate_hz
    return int(np.sum(over & (bursts.seconds <= LONGEST_GESTURE_SECONDS)))


def _more_are_coming(capture: Capture) -> bool:
    """Whether the wearer is repeating a gesture, has not yet made enough of them, and has not stopped."""
    rate_hz = capture.rate_so_far_hz
    if not rate_hz or capture.span > _LONGEST_TAKE_SECONDS * rate_hz:
        return False
    bursts = _bursts_so_far(capture, rate_hz)
    if not (bursts.are_brief and 2 <= _count_finished(bursts) < ENOUGH_REPETITIONS):
        return False
    return bool(bursts.length - bursts.spans[-1, 1] < _GIVEN_UP_SECONDS * rate_hz)


def _follow(capture: Capture, batches: Iterator[list[Sample]]) -> Generator[Callable[[str], None], None, None]:
    """Show the live bar on a terminal. For each batch of samples, yields a function to print a line with."""
    recent: deque[Sequence[float]] = deque(maxlen=_LEVEL_SAMPLES)
    shown, drawn_at = "", 0.0

    def say(line: str) -> None:
        if shown:
            click.echo(f"\r{' ' * len(shown)}\r", nl=False, err=True)
        note(line)

    try:
        for samples in batches:
            yield say
            recent.extend(values[:3] for _, values in samples)
            if sys.stderr.isatty() and time.monotonic() - drawn_at > _REDRAW_SECONDS:
                shown, drawn_at = _level_line(capture, recent), time.monotonic()
                click.echo(f"\r{shown}", nl=False, err=True)
    finally:
        if shown:
            note("")


def _level_line(capture: Capture, recent: Sequence[Sequence[float]]) -> str:
    """The status line of a take: a bar that shows the movement, then the samples so far, their rate and those lost.

    The bar's length is the `recent` samples' range divided by their largest magnitude, so their unit does not matter.
    """
    spread = max(max(channel) - min(channel) for channel in zip(*recent, strict=True))
    size = max(math.hypot(*values) for values in recent) or 1
    bar = "#" * min(_LEVEL_WIDTH, round(_LEVEL_WIDTH * spread / size))
    rate = capture.source.meter.rate_hz
    return f"[{bar:<{_LEVEL_WIDTH}}] {len(capture)} samples, {f'{rate:.1f}' if rate else '-'} Hz, {capture.lost} lost  "
