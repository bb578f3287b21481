"""Activity models on a wrist: python -m tests.benchmarks.activities DATA_FOLDER [PART]...

The parts are everyday and worn. Each figure is the mean over the seeds.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from msgspec import structs
from scipy.signal import resample_poly
from scipy.spatial.transform import Rotation

from tests.benchmarks import wearing
from tests.benchmarks.accuracy import percent_right, print_header, print_row, trained
from tests.benchmarks.protocol import ACTIVITY_SETS, SETS, split
from tinymgm.reference import Stream
from tinymgm.reference.counter import CounterReference
from tinymgm.training.everyday.turning import mountings
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.counter import counter_for

STILL = ["sitting", "standing", "lying_on_back", "lying_on_right_side"]
REPETITIONS = 20  # in each recording of shoulder_watch


def played(model, recordings):
    return [Stream(model).push_block(each) for each in recordings]


def percent_labelled(decisions):
    return 100 * np.mean(np.concatenate([each.index for each in decisions]) >= 0)


def doing(folder, name, labels, side=1):
    """Some classes of a set, at the rate of shoulder_watch."""
    part = split(folder, name)[side]
    chosen = part.where(np.isin(part.labels, labels)).recordings
    return [to_int16(resample_poly(each.astype(float), 50, round(part.rate_hz), padtype="edge")) for each in chosen]


def held_like(recordings, exercises):
    """Each recording, turned into the posture that one of the exercises starts from."""
    rng = np.random.default_rng(0)
    downs = np.array([np.median(each, axis=0) for each in recordings])
    turns = mountings(downs, np.array([exercises[at][0] for at in rng.integers(len(exercises), size=len(downs))]), rng)
    return [to_int16(each @ turn) for each, turn in zip(recordings, turns, strict=True)]


def everyday(folder, seed):
    training, testing = split(folder, "shoulder_watch")
    model = trained(training, SETS["shoulder_watch"], seed=seed).model_
    minutes = held_like(wearing.everyday_minutes(folder, testing.rate_hz), testing.recordings)
    figures = {"Everyday windows that the shoulder model labels, %": percent_labelled(played(model, minutes))}

    model, walking = structs.replace(model, counter=counter_for(50)), doing(folder, "wisdm_watch", ["walking"])
    others = {
        "walking": walking,
        "walking held like an exercise": held_like(walking, testing.recordings),
        "rest": doing(folder, "wisdm_watch", STILL) + doing(folder, "dsa_right_arm", STILL),
    }
    for name, recordings in others.items():
        decisions = played(model, recordings)
        figures[f"Windows of {name} that it labels, %"] = percent_labelled(decisions)
        figures[f"Repetitions in {name}"] = sum(each.repetitions[-1] for each in decisions)
        figures[f"Repetitions in {name}, whatever the label"] = sum(
            CounterReference(model.counter).push(each)[-1] for each in recordings
        )

    decisions = played(model, testing.recordings)
    errors = np.array([each.repetitions[-1] for each in decisions]) - REPETITIONS
    figures["Exercises counted within 2, %"] = 100 * np.mean(np.abs(errors) <= 2)
    figures["Unknown windows of shoulder_watch, %"] = 100 - percent_labelled(decisions)
    for name in ("wisdm_watch", "wisdm_everyday"):
        training, testing = split(folder, name)
        model = trained(training, SETS[name], seed=seed).model_
        figures[f"Unknown windows of {name}, %"] = 100 - percent_labelled(played(model, testing.recordings))
    return figures


def turned(part, turns):
    matrices = turns.as_matrix()
    return replace(part, recordings=[each @ turn for each, turn in zip(part.recordings, matrices, strict=True)])


def worn(folder, seed):
    figures = {}
    for name in ACTIVITY_SETS:
        training, testing = split(folder, name)
        testing = testing.windows(SETS[name])
        testing = turned(testing, Rotation.random(len(testing.labels), np.random.default_rng(0)))
        classifier = trained(training, SETS[name], seed=seed, worn="any")
        figures[f"`--worn any`: {name} turned at random, %"] = percent_right(classifier, testing)
    figures["`--worn any`: mean, %"] = np.mean(list(figures.values()))
    for mirror in (None, "y"):
        classifier = trained(split(folder, "dsa_right_arm")[0], SETS["dsa_right_arm"], seed=seed, mirror=mirror)
        for arm in ("right", "left"):
            testing = split(folder, f"dsa_{arm}_arm")[1].windows(SETS["dsa_right_arm"])
            figures[f"{'`--mirror y`' if mirror else 'No mirror'}: {arm} arm, %"] = percent_right(classifier, testing)
    return figures


PARTS = {part.__name__: part for part in (everyday, worn)}


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--seeds", default=3)
def main(folder, parts, seeds):
    for part in parts or PARTS:
        runs = [PARTS[part](folder, seed) for seed in range(seeds)]
        print_header(part, ["mean", "least", "most"])
        for title in runs[0]:
            figures = np.array([run[title] for run in runs], float)
            print_row(title, [figures.mean(), figures.min(), figures.max()])


if __name__ == "__main__":
    main()
