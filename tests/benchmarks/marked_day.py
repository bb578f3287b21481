"""Time and memory to train on and to score a day with marks: python -m tests.benchmarks.marked_day [HOURS]

The day is the everyday motion that ships, at 50 Hz, with 1,000 made-up gestures in every 24 hours.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.benchmarks.long_recording import measure
from tests.days import true_day, write_day
from tinymgm.demo.gestures import GESTURES, RATE_HZ, gesture
from tinymgm.reading.convert import signal_for
from tinymgm.signals.recording import Mark
from tinymgm.training.everyday import Everyday, scenes

MARKS_A_DAY = 1000


def long_day(hours):
    rng, count, short = np.random.default_rng(0), round(MARKS_A_DAY * hours / 24), true_day(0, 1)
    labels = np.resize(list(GESTURES), count).tolist()
    made = [gesture(label, rng) for label in labels]
    everyday, length = Everyday(signal_for([short], None, None), made), round(hours * 3600 * RATE_HZ / count)
    samples, marks = everyday.draw(count, length, rng).samples, []
    for number, (scene, label) in enumerate(zip(scenes(everyday, made, 0.5, rng), labels, strict=True)):
        samples[number, : len(scene.samples)] = scene.samples
        marks.append(Mark((number * length + scene.start) / RATE_HZ, (number * length + scene.stop) / RATE_HZ, label))
    return replace(short, samples=np.rint(samples.reshape(-1, 3)), marks=tuple(marks))


def main(hours):
    with tempfile.TemporaryDirectory() as name:
        day, model = write_day(Path(name, "days", "day.csv"), long_day(hours)).parent, Path(name, "model.mgm")
        train = "train", day, "-o", model, "--task", "gestures"
        for case, arguments in {
            "train --no-estimate": (*train, "--no-estimate"),
            "train": train,
            "train --false-events balanced": (*train, "--false-events", "balanced"),
            "evaluate --model": ("evaluate", day, "--model", model, "--min", "marks=1"),
        }.items():
            wall_s, cpu_s, megabytes = measure(*arguments)
            print(f"{case:30} {wall_s:5.1f} s, {cpu_s:5.1f} s of CPU, {megabytes:4.0f} MB", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 24)
