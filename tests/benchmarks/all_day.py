"""Gestures on a wrist all day: python -m tests.benchmarks.all_day DATA_FOLDER [--table NAME]"""

import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy.spatial.transform import Rotation

import tinymgm
from tests.benchmarks import cortex, wearing
from tests.benchmarks.accuracy import job_of, percent_right, print_header, print_row, trained
from tests.benchmarks.costs import BLOCK, resting_samples
from tests.benchmarks.forest_spotter import ForestSpotter
from tests.benchmarks.protocol import split
from tests.benchmarks.wearing import detector, everyday_minutes, new_wearers, other_people, own_gestures
from tinymgm.training.everyday.turning import any_directions

UTD, GRWD, TEV = "utd_mhad_wrist", "grwd_gestures", "tev_gestures"
TASKS = {f"New wearers: `{name}`": (new_wearers, name) for name in (UTD, GRWD, TEV)} | {
    f"Own gestures: `{name}`": (own_gestures, name) for name in (GRWD, TEV)
}
VIGOROUS = ("shoulder_watch", "swim_turns")
FIGURES = ["after a pause, %", "out of motion, %", "false events an hour", "delay, s"]
LESSONS, NEW_GESTURES, COSTED_GESTURES, LOOSE_DEGREES = 3, 5, 7, 45


def print_mean(title, rows):
    print_row(title, [f"{value:.2f}" if value < 10 else f"{value:.1f}" for value in np.nanmean(rows, axis=0)])


def measured(folder, classifier, testing):
    return wearing.measure(detector(classifier), testing, everyday_minutes(folder, testing.rate_hz))


def tasks(folder, seeds):
    print_header("tinymgm", [*FIGURES, "whole recordings, %", "training, s"])
    for title, (trials, name) in TASKS.items():
        rows = []
        for training, testing in trials(folder, name):
            for seed in seeds:
                began = time.process_time()
                classifier = trained(training, None, seed=seed)
                seconds = time.process_time() - began
                everyone = split(folder, name)[1] if trials is new_wearers else testing
                rows.append([*measured(folder, classifier, testing), percent_right(classifier, everyone), seconds])
        print_mean(title, rows)


def later(folder, seeds):
    """How the models of own gestures fare with other people, with gestures half made or in a row, and in exercise."""
    columns = ["others, after a pause, %", "out of motion, %", "given up, yet fire, %", "in a row, %"]
    print_header("Own gestures", [*columns, *(f"false events an hour: `{name}`" for name in VIGOROUS)])
    for name in (GRWD, TEV):
        rows = []
        for (training, own), (_, others) in zip(own_gestures(folder, name), other_people(folder, name), strict=True):
            minutes = everyday_minutes(folder, own.rate_hz)
            for detect in (detector(trained(training, None, seed=seed)) for seed in seeds):
                row = [*wearing.measure(detect, others, minutes)[:2], wearing.percent_given_up(detect, own, minutes)]
                vigorous = (wearing.minutes_of(folder, each, own.rate_hz) for each in VIGOROUS)
                row += [
                    wearing.percent_in_a_row(detect, own),
                    *(wearing.false_events(detect, own, m) for m in vigorous),
                ]
                rows.append(row)
        print_mean(f"`{name}`", rows)


def rival(title, spotter_of, folder, seeds):
    print_header(
        f"{title}, with its threshold set on the test motion",
        [*FIGURES, "others, after a pause, %", "out of motion, %"],
    )
    for row_title, (trials, name) in TASKS.items():
        rows = []
        for number, (training, testing) in enumerate(trials(folder, name)):
            minutes = everyday_minutes(folder, testing.rate_hz)
            for seed in seeds:
                detect = spotter_of(job_of(training, None, seed=seed)).detector(testing, minutes)
                rows.append([*wearing.measure(detect, testing, minutes)])
                if trials is own_gestures:
                    rows[-1] += wearing.measure(detect, other_people(folder, name)[number][1], minutes)[:2]
        print_mean(row_title, rows)


def forest(folder, seeds):
    rival("Forest", ForestSpotter, folder, seeds)
    rival("Forest, on narrowly varied copies", lambda job: ForestSpotter(job, widened=False), folder, seeds)


def gru(folder, seeds):
    from tests.benchmarks.gru import GruSpotter  # PyTorch is slow to import.

    rival("GRU", GruSpotter, folder, seeds)


def cost(folder, seeds):
    training, testing = (
        each.where(np.isin(each.labels, np.unique(each.labels)[:COSTED_GESTURES])) for each in split(folder, GRWD)
    )
    moving = np.concatenate(
        [each[slice(*wearing.moving_span(each, 50))] for each in wearing.some_of(testing, 100).recordings]
    )
    programs = {
        "tinymgm": lambda seed: cortex.harness(trained(training, None, seed=seed).model_),
        "tinymgm, tiny": lambda seed: cortex.harness(trained(training, None, seed=seed, preset="tiny").model_),
        "forest": lambda seed: ForestSpotter(job_of(training, None, seed=seed)).harness(),
    }
    columns = ["instructions a sample, moving", "at a desk", "flash, B", "RAM with stack, B"]
    print_header("Seven gestures at 50 Hz on a Cortex-M0", columns)
    for title, files_of in programs.items():
        rows = []
        for files in map(files_of, seeds):
            busy, calm = (cortex.measure(files, samples, block=BLOCK) for samples in (moving, resting_samples(folder)))
            rows.append([busy.mean, calm.mean, busy.flash, busy.ram])
        print_row(title, np.rint(np.mean(rows, axis=0)).astype(int))


def untrained(folder, seeds):
    print_header("Every other gesture is trained", ["trained ones caught, %", "the others give an event, %"])
    for name in (GRWD, UTD):
        training, testing = split(folder, name)
        labels, minutes, rows = np.unique(training.labels)[::2], everyday_minutes(folder, training.rate_hz), []
        known, others = (wearing.some_of(testing.where(np.isin(testing.labels, labels) == side)) for side in (1, 0))
        for seed in seeds:
            detect = detector(trained(training.where(np.isin(training.labels, labels)), None, seed=seed))
            rows.append(
                [wearing.measure(detect, known, minutes).after_a_pause, wearing.percent_firing(detect, others, minutes)]
            )
        print_mean(f"`{name}`", rows)


def lessons(folder, seeds):
    print_header("A new gesture from three lessons, beside five trained ones", FIGURES)
    for name in (GRWD, TEV):
        everyone, rows = split(folder, name)[1], []
        for person, (training, _) in zip(np.unique(everyone.people), own_gestures(folder, name), strict=False):
            own = everyone.where(everyone.people == person)
            takes = wearing.take_numbers(own)
            for seed in seeds:
                factory = trained(training, None, seed=seed, learnable=True).model_
                for label in np.setdiff1d(own.labels, training.labels)[:NEW_GESTURES]:
                    taught, later = (own.where((own.labels == label) & ((takes < LESSONS) == side)) for side in (1, 0))
                    classifier = tinymgm.Classifier.from_model(factory).partial_fit(taught.recordings, taught.labels)
                    rows.append(measured(folder, classifier, later))
        print_mean(f"`{name}`", rows)
        print_row("the worst gesture", [*np.min(rows, axis=0)[:2], *np.nanmax(rows, axis=0)[2:]])


def enrolling(folder, seeds):
    """Each new wearer teaches every gesture of a model that others trained, and is tested on their other takes."""
    print_header("New wearers", FIGURES)
    for name in (GRWD, TEV):
        (training, everyone), before, after = split(folder, name), [], []
        for factory in (trained(training, None, seed=seed, learnable=True) for seed in seeds):
            for person in np.unique(everyone.people)[: wearing.OWNERS]:
                own = everyone.where(everyone.people == person)
                taught, later = (own.where((wearing.take_numbers(own) < LESSONS) == side) for side in (1, 0))
                enrolled = tinymgm.Classifier.from_model(factory.model_).partial_fit(taught.recordings, taught.labels)
                before.append(measured(folder, factory, wearing.some_of(later)))
                after.append(measured(folder, enrolled, wearing.some_of(later)))
        print_mean(f"`{name}`, as trained", before)
        print_mean(f"`{name}`, after three lessons of each gesture", after)


def falls(folder, seeds):
    """All falls are one class, and the other movements are ignored. Each recording is played whole."""
    training, testing = (
        replace(each, labels=np.where(np.char.startswith(each.labels, "fall_"), "fall", "other"))
        for each in split(folder, "weda_fall")
    )
    classifiers = [trained(training, None, seed=seed, ignore=["other"]) for seed in seeds]
    fell, minutes = testing.labels == "fall", everyday_minutes(folder, testing.rate_hz)
    print_header("Falls", ["caught, %", "other movements that fire, %", "false events an hour"])
    for sensitivity in (50, 55, 60, 70):
        rows = []
        for detect in (detector(classifier, sensitivity) for classifier in classifiers):
            fires = 100 * np.array([bool(detect(each)) for each in testing.recordings])
            rows.append([fires[fell].mean(), fires[~fell].mean(), wearing.false_events(detect, testing, minutes)])
        print_mean(f"Sensitivity {sensitivity}", rows)


def turned(part, degrees=LOOSE_DEGREES):
    axes = any_directions(len(part.labels), np.random.default_rng(0))
    turns = Rotation.from_rotvec(axes * degrees, degrees=True).as_matrix()
    return replace(part, recordings=[each @ turn for each, turn in zip(part.recordings, turns, strict=True)])


def mirrored(part):
    return replace(part, recordings=[each * [1, -1, 1] for each in part.recordings])


def worn(folder, seeds):
    ways = {
        "`--worn loose`, turned 45°": ({"worn": "loose"}, turned),
        "`--worn any`, turned 120°": ({"worn": "any"}, lambda part: turned(part, 120)),
        "`--mirror y`, mirrored": ({"mirror": "y"}, mirrored),
    }
    print_header("Own gestures, worn another way", FIGURES)
    for title, (settings, change) in ways.items():
        for name in (GRWD, TEV):
            rows = [
                measured(folder, trained(training, None, seed=seed, **settings), change(testing))
                for training, testing in own_gestures(folder, name)
                for seed in seeds
            ]
            print_mean(f"{title}: `{name}`", rows)


TABLES = {each.__name__: each for each in (tasks, later, forest, gru, cost, untrained, lessons, enrolling, falls, worn)}


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--table", "tables", multiple=True, default=list(TABLES), type=click.Choice(TABLES))
@click.option("--seeds", default=3)
def main(folder, tables, seeds):
    for name in tables:
        TABLES[name](folder, range(seeds))


if __name__ == "__main__":
    main()
