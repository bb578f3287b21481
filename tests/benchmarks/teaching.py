"""What teaching a learnable bank gains: python -m tests.benchmarks.teaching DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

import tinymgm
from tests.benchmarks import cortex
from tests.benchmarks.accuracy import trained
from tests.benchmarks.protocol import split

GESTURES = "utd_mhad_wrist"


def wearers(testing):
    """Each test person's recordings, with each one's number among that person's trials of its class."""
    for person in np.unique(testing.people):
        own = testing.where(testing.people == person)
        yield own, np.array([np.sum(own.labels[:index] == label) for index, label in enumerate(own.labels)])


def before_and_after(factory, lesson, exam):
    """Whether each recording of the exam is right untaught, and taught."""
    taught = tinymgm.Classifier.from_model(factory.model_).partial_fit(lesson.recordings, lesson.labels)
    return np.array([each.predict(exam.recordings) == exam.labels for each in (factory, taught)])


def new_class(training, testing, label):
    """Its recall after two trials, and the points that the other classes lose."""
    factory = trained(training.where(training.labels != label), None, learnable=True)
    right, is_new = [], []
    for own, trial in wearers(testing):
        lesson = (own.labels == label) & (trial < 2)
        right.append(before_and_after(factory, own.where(lesson), own.where(~lesson)))
        is_new += list(own.labels[~lesson] == label)
    (before, after), new = np.hstack(right), np.array(is_new)
    return 100 * after[new].mean(), 100 * (before[~new].mean() - after[~new].mean())


def print_cost(folder):
    training, testing = split(folder, "shoulder_watch")
    classifier = trained(training, 128, learnable=True)
    samples = np.concatenate(testing.recordings[:3])
    for state in ("no other class", "every class"):
        cost = cortex.measure(cortex.harness(classifier.model_, teach=0), samples)
        print(f"learning on a Cortex-M0, {state} taught: {cost.mean:.0f} instructions per sample, {cost.ram} B of RAM")
        classifier.partial_fit(testing.recordings, testing.labels)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--jobs", default=1)
def main(folder, jobs):
    training, testing = split(folder, GESTURES)
    factory, fixed = (trained(training, None, learnable=learnable) for learnable in (True, False))
    scores = [100 * each.score(testing.recordings, testing.labels) for each in (factory, fixed)]
    print("untaught: {:.1f}% right, against the default's {:.1f}%".format(*scores))
    right = [before_and_after(factory, own.where(trial == 0), own.where(trial > 0)) for own, trial in wearers(testing)]
    print("one trial of each class: errors go from {:.1%} to {:.1%}".format(*1 - np.hstack(right).mean(axis=1)))
    rows = Parallel(jobs)(delayed(new_class)(training, testing, label) for label in np.unique(training.labels))
    print("a new class from two trials: {:.1f}% recall, and the rest lose {:.1f} points".format(*np.mean(rows, axis=0)))
    print_cost(folder)


if __name__ == "__main__":
    main()
