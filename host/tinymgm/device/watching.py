"""A board's live decisions, with warnings when its input is not what its model was trained on."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tinymgm.device.capture import POLL_SECONDS
from tinymgm.device.link import Link
from tinymgm.device.listener import Listener
from tinymgm.device.protocol import BoardDecision
from tinymgm.device.source import Sample
from tinymgm.device.teaching import STORE_TROUBLES
from tinymgm.signals.expectations import signal_warnings
from tinymgm_codegen.errors import TinymgmError

_CHECKED_SECONDS = 3
_POSTURE_SECONDS = 60


class Report(NamedTuple):
    time_s: float  # since watching began
    sample: int  # the number of the deciding sample, as the board counts them since it was switched on
    label: str | None
    event: str | None
    confidence: int  # from 0 to 100
    repetitions: int | None  # None if the model does not count them
    scores: dict[str, int]
    near_miss: str | None = None  # the gesture that nearly gave an event, in a report that is no decision


def watch(
    link: Link,
    seconds: float | None = None,
    on_poll: Callable[[list[Sample], list[Report]], None] | None = None,
    sensitivity: int | None = None,
) -> Iterator[Report | str]:
    """Yields each decision, and each warning once. Raises if the sensor is still faulty when the time is up.

    `on_poll` is called many times a second, with any samples, decisions and near misses that have come since.
    """
    link.require_model()
    signal, labels = link.description.signal, link.labels()
    listener = Listener(link, sensitivity=sensitivity)
    if link.status.store in STORE_TROUBLES:
        yield STORE_TROUBLES[link.status.store]
    if signal.gravity is False:
        yield "the model was trained without gravity, which the sensor feels; train on what tinymgm record gives"
    started, place, fault = time.monotonic(), -1, None
    end = seconds * signal.rate_hz if seconds else math.inf
    recent: list[Sequence[float]] = []
    warned: set[str] = set()
    while place < end - 1:
        samples = listener.poll()
        place = samples[-1][0] if samples else place
        if link.status.classes != len(labels):  # A new class was taught with the buttons.
            labels = link.labels()
        reports, counts = [], link.description.repetitions
        for number, decision in listener.decisions:
            if (count := listener.place_of(number) + 1) <= end:
                reports.append(_report(round(count / signal.rate_hz, 3), number, decision, labels, counts))
        yield from reports
        for number, index, confidence in listener.near_misses:
            time_s = round((listener.place_of(number) + 1) / signal.rate_hz, 3)
            reports += [Report(time_s, number, None, None, confidence, None, {}, each) for each in labels[index:][:1]]
        if on_poll:
            on_poll(samples, sorted(reports, key=lambda report: report.time_s))
        recent += [values for _, values in samples]
        if len(recent) >= _CHECKED_SECONDS * signal.rate_hz:
            warnings = {each.kind: str(each) for each in signal_warnings(np.array(recent, np.int16), signal)}
            # The "posture" warning says that gravity points as it never did in training, which suggests swapped axes.
            # But between gestures a wrist may point anywhere. So a gesture model, which has no window, gives the
            # warning only if every check in the first _POSTURE_SECONDS raised it.
            if not link.description.window and "posture" not in warnings:
                warned.add("posture")
            elif not link.description.window and place < _POSTURE_SECONDS * signal.rate_hz:
                del warnings["posture"]
            for kind, warning in {"rate": listener.rate_warning(), **warnings}.items():
                if warning and kind not in warned:
                    warned.add(kind)
                    yield warning
            recent = []
        if listener.fault and seconds and time.monotonic() - started > seconds:
            raise TinymgmError(f"{link.name}: {listener.fault}")
        if listener.fault != fault:
            fault = listener.fault
            yield fault or "the sensor works again"
        time.sleep(POLL_SECONDS)


def _report(time_s: float, sample: int, decision: BoardDecision, labels: list[str], counts: bool) -> Report:
    name = dict(enumerate(labels)).get
    scores = dict(zip(labels, decision.scores, strict=False))  # Spare slots have a score but no label.
    repetitions = decision.repetitions if counts else None
    label, event = name(decision.class_index), name(decision.event_index)
    return Report(time_s, sample, label, event, decision.confidence, repetitions, scores)
