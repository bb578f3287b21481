"""Made-up days with marks, for the tests and benchmarks of evaluation."""

from dataclasses import replace

import numpy as np

from tinymgm.demo.gestures import GESTURES, RATE_HZ, as_recorded, gesture, pause, take
from tinymgm.reading.marks import marks_path, write_marks
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import Mark


def takes(seed, repetitions):
    rng = np.random.default_rng(seed)
    return [*(take(label, repetitions, rng) for label in GESTURES), as_recorded([pause(10)], "rest", rng)]


def day_of(motions, rng, gap_s=4, subject=None):
    """Each motion is its samples, or a gesture's label, and the label to mark it with, or None for no mark."""
    parts, marks, count = [pause(gap_s)], [], round(gap_s * RATE_HZ)
    for samples, label in motions:
        parts += [gesture(samples, rng) if isinstance(samples, str) else samples, pause(gap_s)]
        if label:
            marks.append(Mark(count / RATE_HZ, (count + len(parts[-2])) / RATE_HZ, label))
        count += len(parts[-2]) + len(parts[-1])
    return replace(as_recorded(parts, None, rng), marks=tuple(marks), subject=subject)


def true_day(seed, times=4, **details):
    return day_of([(label, label) for label in list(GESTURES) * times], np.random.default_rng(seed), **details)


def write_day(path, day):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(plain_csv(day), encoding="utf-8")
    if day.marks is not None:
        write_marks(marks_path(path), day.marks)
    return path
