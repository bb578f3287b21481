"""Gesture events in a continuous stream: python -m tests.benchmarks.gestures DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np
from scipy.signal import resample_poly

from tests.benchmarks.accuracy import trained
from tests.benchmarks.protocol import split

RATE_HZ, BLEND = 50, 15


def stillness(part):
    """Each person's standing, from 20 to 50 Hz."""
    standing = part.where(part.labels == "standing").recordings
    return [resample_poly(each.astype(float), 5, 2, padtype="edge") for each in standing]


def between(still, before, after):
    """Real stillness, moved to the postures on either side of it and faded in and out."""
    along = np.linspace(0, 1, len(still))[:, None]
    fade = np.minimum(np.minimum(along, 1 - along) * len(still) / BLEND, 1)
    return before + (after - before) * along + (still - still.mean(axis=0)) * fade


def performance(gestures, stills, rng):
    """One stream for a person's gestures with 2 to 4 s between them, and where each gesture starts."""
    parts = []
    for previous, gesture in zip([gestures[0][:1], *gestures], [*gestures, gestures[-1][-1:]], strict=True):
        still, length = stills[rng.integers(len(stills))], rng.integers(2 * RATE_HZ, 4 * RATE_HZ)
        start = rng.integers(len(still) - length)
        parts += [between(still[start : start + length], previous[-1] * 1.0, gesture[0] * 1.0), gesture]
    return np.concatenate(parts), np.cumsum([len(part) for part in parts])[:-2:2]


def events(classifier, samples):
    return [decision for decision in classifier.stream().push(samples) if decision.event is not None]


def figures(classifier, testing, stills):
    rng, found, truth = np.random.default_rng(0), [], []
    for person in np.unique(testing.people):
        own = testing.where(testing.people == person)
        order = rng.permutation(len(own.labels))
        samples, starts = performance([own.recordings[index] for index in order], stills, rng)
        heard = events(classifier, samples)
        owners = np.searchsorted(starts, [event.sample for event in heard]) - 1
        found += [[heard[at].event for at in np.flatnonzero(owners == index)] for index in range(len(order))]
        truth += list(own.labels[order])
    right = np.array([labels == [label] for labels, label in zip(found, truth, strict=True)])
    once = np.array([len(labels) == 1 for labels in found])
    posture = np.median([recording[0] for recording in testing.recordings], axis=0)
    false_events = sum(len(events(classifier, between(still, posture, posture))) for still in stills)
    return {
        "gestures with exactly one event, %": 100 * once.mean(),
        "of those, right, %": 100 * right[once].mean(),
        "of all gestures, one right event, %": 100 * right.mean(),
        "whole recordings right, %": 100 * classifier.score(testing.recordings, testing.labels),
        "events in ten minutes of stillness": false_events * 600 * RATE_HZ / sum(map(len, stills)),
    }


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder):
    training, testing = split(folder, "utd_mhad_wrist")
    for name, value in figures(trained(training, None), testing, stillness(split(folder, "wisdm_watch")[1])).items():
        print(f"{name}: {value:.1f}")


if __name__ == "__main__":
    main()
