"""How well "unknown" works: python -m tests.benchmarks.unknown DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from tests.benchmarks import forest
from tests.benchmarks.accuracy import print_header, print_row, trained
from tests.benchmarks.protocol import ACTIVITY_SETS, SETS, load, split
from tinymgm.reading import Recording

HAVE_REST = ("dsa_right_arm", "wisdm_watch", "wisdm_everyday")
TRIES = 400


def separation(folder, name, left_out):
    """The AUROC of telling a class that was not trained from the others: ours, and the 10-tree forest's."""
    training, testing = split(folder, name)
    training, testing = training.where(training.labels != left_out), testing.windows(SETS[name], 3000)
    ours = trained(training, SETS[name]).confidence(testing.recordings)
    windows = training.windows(SETS[name], None)
    rival = forest.grown(forest.features_of(windows.recordings), windows.labels, trees=10, seed=0)
    votes = rival.predict_proba(forest.features_of(testing.recordings)).max(axis=1)
    return [roc_auc_score(testing.labels != left_out, score) for score in (ours, votes)]


def noises(pieces, rng):
    """White noise of a tenth to three times the data's own spread, about zero or about a real posture."""
    spread = np.concatenate(pieces).std(axis=0)
    return [
        piece.mean(axis=0) * rng.integers(2) + rng.normal(0, spread * np.exp(rng.uniform(-2.3, 1.1)), piece.shape)
        for piece in pieces
    ]


def rests(pieces, rng):
    """A sensor held still where each piece starts."""
    return [piece[0] + rng.normal(0, rng.uniform(0, 10), piece.shape) for piece in pieces]


def refusals(folder, name):
    """Percent unknown of the pieces that would be right, of noise, and of rest."""
    training, testing = split(folder, name)
    classifier, testing = trained(training, SETS[name]), testing.windows(SETS[name])
    rng = np.random.default_rng(0)

    def unknown(pieces):
        signal = classifier.model_.signal
        as_given = [
            Recording(each, signal.rate_hz, testing.unit, signal.channels, gravity=signal.gravity) for each in pieces
        ]
        return 100 * np.mean(classifier.confidence(as_given) < 0)

    right = testing.where(classifier.predict(testing.recordings) == testing.labels).recordings
    some = [right[index] for index in rng.integers(len(right), size=TRIES)]
    return [unknown(right), unknown(noises(some, rng)), "a class" if name in HAVE_REST else unknown(rests(some, rng))]


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--jobs", default=1)
def main(folder, jobs):
    print_header("Unknown, %", ["of the right answers", "of white noise", "of rest"])
    for name, row in zip(
        ACTIVITY_SETS, Parallel(jobs)(delayed(refusals)(folder, name) for name in ACTIVITY_SETS), strict=True
    ):
        print_row(name, row)
    print_header("AUROC of a class left out", ["tinymgm", "forest's vote share"])
    means = []
    for name in ACTIVITY_SETS:
        labels = np.unique(load(folder, name).labels)
        means.append(np.mean(Parallel(jobs)(delayed(separation)(folder, name, label) for label in labels), axis=0))
        print_row(name, [f"{value:.2f}" for value in means[-1]])
    print_row("mean", [f"{value:.2f}" for value in np.mean(means, axis=0)])


if __name__ == "__main__":
    main()
