"""tinymgm beside the emlearn forests, in one run: python -m tests.benchmarks.compare DATA_FOLDER"""

from pathlib import Path

import click

from tests.benchmarks import forest
from tests.benchmarks.accuracy import accuracy, over_sets, print_header, print_row
from tests.benchmarks.costs import PRESETS, costs
from tests.benchmarks.protocol import SETS


def accuracies(folder, seeds, jobs):
    rows = {preset: over_sets(accuracy, folder, seeds, jobs, preset=preset)[:, 0] for preset in PRESETS}
    for augment, suffix in ((False, ""), (True, ", augmented")):
        columns = over_sets(forest.accuracy, folder, seeds, jobs, augment=augment).T
        rows |= {f"forest, {trees} trees{suffix}": row for trees, row in zip(forest.DEPTHS, columns, strict=True)}
    print_header("Percent right", [*SETS, "mean"])
    for name, row in rows.items():
        print_row(name, [*row, row.mean()])
    return {name: row.mean() for name, row in rows.items()}


def draw_picture(right, cost, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for ours, colour, title in ((True, "#0b6bcb", "tinymgm"), (False, "#b8590a", "emlearn")):
        names = [name for name in cost if (name in PRESETS) == ours]
        axes.plot([cost[name].mean for name in names], [right[name] for name in names], "o-", color=colour, label=title)
        for name in names:
            place, text = (cost[name].mean, right[name]), f"{name} ({cost[name].flash / 1000:.0f} kB)"
            axes.annotate(text, place, xytext=(8, -12), textcoords="offset points", color=colour)
    axes.set(xlabel="Cortex-M0 instructions per sample (flash in brackets)", ylabel="Percent right on new people")
    axes.margins(0.2)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(path, dpi=130, metadata={"Software": None})


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3)
@click.option("--jobs", default=1)
@click.option("--picture", type=click.Path(path_type=Path), help="Where to draw accuracy against cost.")
def main(folder, seeds, jobs, picture):
    right = accuracies(folder, seeds, jobs)
    if picture:
        draw_picture(right, costs(folder), picture)


if __name__ == "__main__":
    main()
