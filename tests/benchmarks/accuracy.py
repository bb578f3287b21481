"""Accuracy of the presets on people left out of training: python -m tests.benchmarks.accuracy DATA_FOLDER"""

import time
from itertools import product
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

import tinymgm
from tests.benchmarks.protocol import ACTIVITY_SETS, GESTURE_SETS, SETS, balanced, split
from tinymgm.reading.convert import as_recording


def untrained(part, window, **settings):
    settings = {"task": part.task or ("activities" if window else "gestures")} | settings
    return tinymgm.Classifier(rate_hz=part.rate_hz, unit=part.unit, window=window, **settings)


def trained(part, window, **settings):
    return untrained(part, window, **settings).fit(part.recordings, part.labels, groups=part.people)


def job_of(part, window, **settings):
    recordings = [as_recording(each, part.rate_hz, part.unit) for each in part.recordings]
    return untrained(part, window, **settings).job(recordings, part.labels, part.people)


def percent_right(classifier, part):
    return balanced(classifier.predict(part.recordings), part.labels)


def accuracy(folder, name, channels=3, **settings):
    """Percent right, and the seconds of one core that training took."""
    training, testing = split(folder, name, channels)
    began = time.process_time()
    classifier = trained(training, SETS[name], **settings)
    seconds = time.process_time() - began
    return percent_right(classifier, testing.windows(SETS[name])), seconds


def print_row(title, cells):
    print(
        f"| {title} | " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def print_header(title, cells):
    print()
    print_row(title, cells)
    print_row("---", ["--:"] * len(cells))


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--preset", "presets", multiple=True, default=["tiny", "default", "max"])
@click.option("--channels", default=3, help="6 adds the gyroscope, where a set has one.")
@click.option("--seeds", default=3)
@click.option("--jobs", default=1)
def main(folder, presets, channels, seeds, jobs):
    for sets in (ACTIVITY_SETS, GESTURE_SETS):
        print_header("Percent right", [*sets, "mean"])
        for preset in presets:
            tasks = product(sets, range(seeds))
            runs = Parallel(jobs)(delayed(accuracy)(folder, name, channels, preset=preset, seed=s) for name, s in tasks)
            right, seconds = np.reshape(runs, (len(sets), seeds, -1)).mean(axis=1).T
            print_row(preset, [*right, right.mean()])
            print_row("seconds to train", [*seconds, seconds.mean()])


if __name__ == "__main__":
    main()
