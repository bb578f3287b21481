"""Gesture events in a continuous stream: python -m tests.benchmarks.gestures DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np
from scipy.signal import resample_poly

from tests.benchmarks.accuracy import print_header, print_row, trained
from tests.benchmarks.protocol import split

RATE_HZ, BLEND = 50, 20


def stillness(part):
    """Each person's standing, from 20 to 50 Hz."""
    standing = part.where(part.labels == "standing").recordings
    return [resample_poly(each.astype(float), 5, 2, padtype="edge") for each in standing]


def as_recorded(still, before, after):
    """Real stillness, blended into the samples on either side of it. The other watch was often worn another way."""
    along = np.linspace(0, 1, len(still))[:, None]
    return _blend(np.where(along < 0.5, before, after), still)


def in_their_posture(still, before, after):
    """The same, but shifted to the gestures' own posture, which makes a raised arm look much like a gesture."""
    posture = before + (after - before) * np.linspace(0, 1, len(still))[:, None]
    return _blend(posture, posture + still - still.mean(axis=0))


def _blend(ends, middle):
    steps = np.arange(len(middle))[:, None]
    return ends + (middle - ends) * np.minimum(np.minimum(steps, steps[::-1]) / BLEND, 1)


def performance(gestures, stills, between, rng):
    """One stream for a person's gestures with 2 to 4 s between them, and where each gesture starts."""
    parts = []
    for previous, gesture in zip([gestures[0][:1], *gestures], [*gestures, gestures[-1][-1:]], strict=True):
        still, length = stills[rng.integers(len(stills))], rng.integers(2 * RATE_HZ, 4 * RATE_HZ)
        start = rng.integers(len(still) - length)
        parts += [between(still[start : start + length], previous[-1] * 1.0, gesture[0] * 1.0), gesture]
    return np.concatenate(parts), np.cumsum([len(part) for part in parts])[:-2:2]


def events(classifier, samples):
    return [decision for decision in classifier.stream().push(samples) if decision.event is not None]


def figures(classifier, testing, stills, between):
    rng, found, truth = np.random.default_rng(0), [], []
    for person in np.unique(testing.people):
        own = testing.where(testing.people == person)
        order = rng.permutation(len(own.labels))
        samples, starts = performance([own.recordings[index] for index in order], stills, between, rng)
        heard = events(classifier, samples)
        owners = np.searchsorted(starts, [event.sample for event in heard]) - 1
        found += [[heard[at].event for at in np.flatnonzero(owners == index)] for index in range(len(order))]
        truth += list(own.labels[order])
    right = np.array([labels == [label] for labels, label in zip(found, truth, strict=True)])
    once = np.array([len(labels) == 1 for labels in found])
    posture = np.median([recording[0] for recording in testing.recordings], axis=0)
    false_events = sum(len(events(classifier, between(still, posture, posture)[BLEND:-BLEND])) for still in stills)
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
    classifier, stills = trained(training, None), stillness(split(folder, "wisdm_watch")[1])
    columns = [figures(classifier, testing, stills, between) for between in (as_recorded, in_their_posture)]
    print_header("Standing", ["as recorded", "shifted to the gestures' posture"])
    for name in columns[0]:
        print_row(name, [column[name] for column in columns])


if __name__ == "__main__":
    main()
