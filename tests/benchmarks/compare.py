"""tinymgm beside its rivals, on new wearers: python -m tests.benchmarks.compare DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np
from joblib import Memory

from tests.benchmarks import forest
from tests.benchmarks.accuracy import accuracy, job_of, print_header, print_row
from tests.benchmarks.costs import PRESETS, costs
from tests.benchmarks.gru import GruClassifier
from tests.benchmarks.protocol import ACTIVITY_SETS, GESTURE_SETS, SETS, balanced, split
from tinymgm.training.examples.timing import Timing, spans_for
from tinymgm.training.examples.windows import worn_pieces
from tinymgm.training.recipes import ACTIVITIES, CLIPS

GROUPS = {"activities": ACTIVITY_SETS, "gestures": GESTURE_SETS}
FORESTS = [f"forest, {trees} trees" for trees in forest.DEPTHS]
NETWORK = "GRU"
COPIES = 8000


def forests(folder, name, seed):
    """Percent right for each forest, trained on varied and balanced copies as tinymgm's windows and clips are."""
    (training, testing), window = split(folder, name), SETS[name]
    job, testing = job_of(training, window), testing.windows(window)
    recipe, timing = ACTIVITIES if window else CLIPS, Timing(0, spans_for(job, 0))
    pieces = worn_pieces(job, recipe, timing, COPIES, np.random.default_rng(seed))
    known = forest.features_of([piece[lead:] for piece, lead in zip(pieces.samples, pieces.leads, strict=True)])
    labels, unseen = np.array(job.labels), forest.features_of(testing.recordings)
    answers = [forest.grown(known, pieces.classes, trees, seed).predict(unseen) for trees in forest.DEPTHS]
    return [balanced(labels[each], testing.labels) for each in answers]


def network(folder, name, seed):
    """The GRU's percent right, its multiply-adds a sample, and the epochs that it trained for."""
    training, testing = split(folder, name)
    gru, testing = GruClassifier(job_of(training, SETS[name], seed=seed)), testing.windows(SETS[name])
    multiply_adds = gru.network.multiply_adds / (1 << gru.timing.tick_shift)
    return balanced(gru.predict(testing.recordings), testing.labels), multiply_adds, gru.network.epochs


def compare(folder, group, presets, seeds, memory):
    """Prints a table, and returns each method's mean."""

    def means(measure, **settings):
        runs = [[memory.cache(measure)(folder, name, seed=s, **settings) for s in range(seeds)] for name in sets]
        return np.mean(runs, axis=1).T

    sets = GROUPS[group]
    right, multiply_adds, _ = means(network)
    rows = {preset: means(accuracy, preset=preset)[0] for preset in presets}
    rows |= dict(zip(FORESTS, means(forests), strict=True)) | {NETWORK: right}
    print_header(f"Percent right: {group}", [*sets, "mean"])
    for name, row in rows.items():
        print_row(name, [*row, row.mean()])
    print_row("the GRU's multiply-adds a sample", [round(each) for each in multiply_adds] + [""])
    return {name: row.mean() for name, row in rows.items()}, multiply_adds[0]


def draw_picture(right, cost, multiply_adds, path):
    """The network is placed by its multiply-adds alone, though on a Cortex-M0 each takes several instructions."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    places = {name: each.mean for name, each in cost.items()} | {NETWORK: multiply_adds}
    texts = {name: f"{name} ({each.flash / 1000:.0f} kB)" for name, each in cost.items()}
    texts[NETWORK] = "GRU\n(multiply-adds only)"
    for names, colour, title in (
        (PRESETS, "#0b6bcb", "tinymgm"),
        (FORESTS, "#b8590a", "random forest, by emlearn"),
        ([NETWORK], "#5a6570", "GRU of 48 units, by PyTorch"),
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
