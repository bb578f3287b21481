"""The estimate that `train` prints for gestures, beside what the all-day protocol then measures of the saved model.

python -m tests.benchmarks.estimate DATA_FOLDER
"""

from pathlib import Path

import click
import numpy as np

from tests.benchmarks.accuracy import print_header, print_row
from tests.benchmarks.wearing import detector, everyday_minutes, measure, new_wearers, own_gestures
from tinymgm import Classifier
from tinymgm.evaluation.estimate import estimate_of
from tinymgm.signals.recording import AXES, Recording

TASKS = [
    (own_gestures, "grwd_gestures"),
    (own_gestures, "tev_gestures"),
    (new_wearers, "utd_mhad_wrist"),
    (new_wearers, "grwd_gestures"),
    (new_wearers, "tev_gestures"),
]
COLUMNS = ["Caught, estimated", "measured", "False events an hour, estimated", "measured"]


def compare(folder, training, testing, named, seed):
    """The figures of COLUMNS. Unless the people are `named`, the recordings have no subject, like a wearer's own."""
    recordings = [
        Recording(samples, training.rate_hz, "mg", AXES, str(label), str(person) if named else None)
        for samples, label, person in zip(training.recordings, training.labels, training.people, strict=True)
    ]
    classifier = Classifier(seed=seed, task="gestures").fit(recordings)
    estimate = estimate_of(classifier, recordings).scores
    measured = measure(detector(classifier), testing, everyday_minutes(folder, testing.rate_hz))
    caught = (measured.after_a_pause + measured.out_of_motion) / 2
    return 100 * estimate.caught, caught, estimate.false_events_per_hour, measured.false_events


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3, help="How many seeds to take the mean of.")
@click.option("--each", is_flag=True, help="Also print every single trial.")
@click.option("--only", default="", help="Run only the tasks that have this in their name, such as new_wearers.")
def main(folder, seeds, each, only):
    print_header("Task", COLUMNS)
    for task, name in TASKS:
        if only not in f"{task.__name__} {name}":
            continue
        rows = []
        for seed in range(seeds):
            for number, trial in enumerate(task(folder, name)):
                rows.append(compare(folder, *trial, task is new_wearers, seed))
                if each:
                    print_row(f"seed {seed}, trial {number + 1}", rows[-1])
        print_row(f"{task.__name__.replace('_', ' ').capitalize()}: `{name}`", np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
