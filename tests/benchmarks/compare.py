"""tinymgm beside its rivals, on new wearers: python -m tests.benchmarks.compare DATA_FOLDER"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from joblib import Memory

import tinymgm
from tests.benchmarks import forest, network
from tests.benchmarks.accuracy import accuracy, print_header, print_row
from tests.benchmarks.costs import PRESETS, costs
from tests.benchmarks.protocol import ACTIVITY_SETS, GESTURE_SETS, SETS, balanced, split
from tinymgm.reading.convert import as_recording
from tinymgm.training.augment import ACTIVE_WEARER, WEARER
from tinymgm.training.pieces import cut
from tinymgm.training.spans import Timing, spans_for
from tinymgm.training.wearing import as_worn

GROUPS = {"activities": ACTIVITY_SETS, "gestures": GESTURE_SETS}
FORESTS = [f"forest, {trees} trees" for trees in forest.DEPTHS]
NETWORK = "convolutional network"
COPIES = 8000


def varied_copies(part, window, rng):
    """Tilted, stretched and scaled copies as tinymgm trains on, equally many of each class; and their classes."""
    recordings = [as_recording(each, part.rate_hz, part.unit) for each in part.recordings]
    job = tinymgm.Classifier(window=window or 2).job(recordings, part.labels, part.people)
    job = replace(job, window=window)  # It was given a window above so that its gestures would stay whole.
    variety = ACTIVE_WEARER if window else WEARER
    pieces = cut(job, Timing(0, spans_for(job, 0)), COPIES, variety.speed, rng)
    as_worn(pieces.samples, job, rng, variety)
    return [piece[lead:] for piece, lead in zip(pieces.samples, pieces.leads, strict=True)], pieces.classes


def rivals(folder, name, seed):
    """Percent right for each forest and for the network, and then the network's multiply-adds for a decision."""
    (training, testing), rng = split(folder, name), np.random.default_rng(seed)
    (pieces, classes), testing = varied_copies(training, SETS[name], rng), testing.windows(SETS[name])
    labels, (known, unseen) = np.unique(training.labels), map(forest.features_of, (pieces, testing.recordings))
    answers = [forest.grown(known, classes, trees, seed).predict(unseen) for trees in forest.DEPTHS]
    trained = network.Network(len(labels), SETS[name] is not None, rng).fit(network.inputs_of(pieces), classes)
    answers.append(trained.predict(network.inputs_of(testing.recordings)))
    return [*(balanced(labels[each], testing.labels) for each in answers), trained.multiply_adds]


def compare(folder, group, presets, seeds, memory):
    """Prints a table, and returns each method's mean."""

    def means(measure, **settings):
        runs = [[memory.cache(measure)(folder, name, seed=s, **settings) for s in range(seeds)] for name in sets]
        return np.mean(runs, axis=1).T

    sets = GROUPS[group]
    *others, multiply_adds = means(rivals)
    rows = {preset: means(accuracy, preset=preset)[0] for preset in presets}
    rows |= dict(zip([*FORESTS, NETWORK], others, strict=True))
    print_header(f"Percent right: {group}", [*sets, "mean"])
    for name, row in rows.items():
        print_row(name, [*row, row.mean()])
    print_row("the network's multiply-adds a decision", [round(each) for each in multiply_adds] + [""])
    return {name: row.mean() for name, row in rows.items()}, multiply_adds[0]


def draw_picture(right, cost, multiply_adds, path):
    """The network is placed by its multiply-adds alone, though on a Cortex-M0 each takes several instructions."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    places = {name: each.mean for name, each in cost.items()} | {NETWORK: multiply_adds / (SETS["shoulder_watch"] // 2)}
    texts = {name: f"{name} ({each.flash / 1000:.0f} kB)" for name, each in cost.items()}
    texts[NETWORK] = "network\n(multiply-adds only)"
    for names, colour, title in (
        (PRESETS, "#0b6bcb", "tinymgm"),
        (FORESTS, "#b8590a", "random forest, by emlearn"),
        ([NETWORK], "#5a6570", "small convolutional network"),
    ):
        axes.plot([places[name] for name in names], [right[name] for name in names], "o-", color=colour, label=title)
        for name in names:
            place = places[name], right[name]
            axes.annotate(texts[name], place, xytext=(7, -3), textcoords="offset points", va="top", color=colour)
    axes.set(xlabel="Cortex-M0 instructions a sample (flash in brackets)", ylabel="Percent right on new wearers")
    axes.set_title("Four sets of activities, every class counting alike", loc="left", fontsize="medium")
    axes.margins(0.38, 0.18)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(path, dpi=130, metadata={"Software": None})


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--group", "groups", multiple=True, type=click.Choice(list(GROUPS)), default=list(GROUPS))
@click.option("--preset", "presets", multiple=True, default=PRESETS)
@click.option("--seeds", default=3)
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for results, so that a run can be resumed.")
@click.option("--picture", type=click.Path(path_type=Path), help="Where to draw accuracy against cost.")
def main(folder, groups, presets, seeds, keep, picture):
    memory = Memory(keep, verbose=0)
    for group in groups:
        right, multiply_adds = compare(folder, group, presets, seeds, memory)
        if picture and group == "activities":
            draw_picture(right, memory.cache(costs)(folder), multiply_adds, picture)


if __name__ == "__main__":
    main()
