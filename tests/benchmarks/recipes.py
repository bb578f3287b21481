"""What each number of a recipe is worth: python -m tests.benchmarks.recipes DATA_FOLDER TASK [CHANGE]...

A CHANGE is a field and a factor, such as ridge=3 or widest.wobble=0; join several with commas. Without any, each
mechanism is taken out in turn, and each other number is halved and doubled. Only odd-numbered people are used, so that
the others can still test. With one seed, under about 3 points of gestures or 1 point of accuracy is noise.
"""

from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import click
import numpy as np

import tinymgm
from tests.benchmarks import wearing
from tests.benchmarks.accuracy import job_of, percent_right, print_header, print_row
from tests.benchmarks.protocol import ACTIVITY_SETS, SETS, split
from tinymgm.training.pipeline import train_bank
from tinymgm.training.recipes import RECIPES, Variety

# Setting one of these to zero takes its mechanism out. So does setting any part of a variety.
MECHANISMS = {"delayed", "classes_first", "table_rounds", "smoothing", "unstretched", "mid_stream", "everyday"}
MECHANISMS |= {"paused", "twice", "anyhow", "strangers", "given_up", "detours"}


def changes_of(recipe):
    for field in fields(recipe):
        value = getattr(recipe, field.name)
        if isinstance(value, Variety):
            yield from (f"{field.name}.{part}=0" for part, size in vars(value).items() if size)
        elif field.name == "presets":
            yield from (f"presets.default.{part}={factor}" for part in ("views", "examples") for factor in (0.5, 2))
        elif value and not is_dataclass(value) and field.name != "view_rounds":
            yield from (f"{field.name}={factor}" for factor in ([0] if field.name in MECHANISMS else [0.5, 2]))


def scaled(value, path, factor):
    if path and isinstance(value, dict):
        return value | {path[0]: scaled(value[path[0]], path[1:], factor)}
    if path:
        return replace(value, **{path[0]: scaled(getattr(value, path[0]), path[1:], factor)})
    if isinstance(value, tuple):
        return tuple(scaled(each, path, factor) for each in value)
    return round(value * factor) if isinstance(value, int) and value > 1 else value * factor


def changed(recipe, change):
    for name, factor in (part.split("=") for part in change.split(",") if part):
        recipe = scaled(recipe, name.split("."), float(factor))
    return recipe


def trained_by(recipe, part, window, seed):
    return tinymgm.Classifier.from_model(train_bank(job_of(part, window, seed=seed), recipe))


def gestures(folder, recipe, seed):
    """One person trains. The others' gestures are to be caught, and that person's own are given up."""
    for name in ("grwd_gestures", "tev_gestures"):
        for (training, own), (_, others) in zip(
            *(trials(folder, name, side=0) for trials in (wearing.own_gestures, wearing.other_people)), strict=True
        ):
            detect = wearing.detector(trained_by(recipe, training, None, seed))
            minutes = wearing.minutes_of(folder, "wisdm_everyday", own.rate_hz, side=0)[::10]
            yield [*wearing.measure(detect, others, minutes)[:2], wearing.percent_given_up(detect, own, minutes)]


def windows(folder, recipe, seed, names):
    for name in names:
        part = split(folder, name)[0]
        tests = np.isin(part.people, np.unique(part.people)[1::3])
        classifier = trained_by(recipe, part.where(~tests), SETS[name], seed)
        yield percent_right(classifier, part.where(tests).windows(SETS[name]))


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("task", type=click.Choice(list(RECIPES)))
@click.argument("changes", nargs=-1)
@click.option("--seeds", default=1)
def main(folder, task, changes, seeds):
    names = ACTIVITY_SETS if task == "activities" else ["spsw_watch"]
    print_header(task, ["after a pause", "out of motion", "given up"] if task == "gestures" else [*names, "mean"])
    for change in changes or ["", *changes_of(RECIPES[task])]:
        recipe = changed(RECIPES[task], change)
        if task == "gestures":
            row = np.mean([list(gestures(folder, recipe, seed)) for seed in range(seeds)], axis=(0, 1))
        else:
            row = np.mean([list(windows(folder, recipe, seed, names)) for seed in range(seeds)], axis=0)
            row = [*row, row.mean()]
        print_row(change or "the recipe", list(row))


if __name__ == "__main__":
    main()
