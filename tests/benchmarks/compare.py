"""tinymgm beside the emlearn forests, in one run: python -m tests.benchmarks.compare DATA_FOLDER"""

from pathlib import Path

import click
import numpy as np

from tests.benchmarks import avr, cortex, forest
from tests.benchmarks.accuracy import accuracy, over_sets, print_header, print_row, trained
from tests.benchmarks.protocol import SETS, split
from tinymgm.reference import Stream

PRESETS = ("tiny", "default", "max")
COST_SET, COST_SAMPLES = "shoulder_watch", 128  # from each test recording


def accuracies(folder, seeds, jobs):
    rows = {preset: over_sets(accuracy, folder, seeds, jobs, preset=preset)[:, 0] for preset in PRESETS}
    for augment, suffix in ((False, ""), (True, ", augmented")):
        columns = over_sets(forest.accuracy, folder, seeds, jobs, augment=augment).T
        rows |= {f"forest, {trees} trees{suffix}": row for trees, row in zip(forest.DEPTHS, columns, strict=True)}
    print_header("Percent right", [*SETS, "mean"])
    for name, row in rows.items():
        print_row(name, [*row, row.mean()])
    return {name: row.mean() for name, row in rows.items()}


def costs(folder):
    """Prints a table for each core, and returns the Cortex-M0's figures."""
    training, testing = split(folder, COST_SET)
    samples = np.concatenate([recording[256 : 256 + COST_SAMPLES] for recording in testing.recordings])
    models = {preset: trained(training, SETS[COST_SET], preset=preset).model_ for preset in PRESETS}
    programs = {preset: cortex.harness(model) for preset, model in models.items()}
    windows = training.windows(SETS[COST_SET], None)
    programs |= {f"forest, {trees} trees": forest.harness(windows, trees) for trees in forest.DEPTHS}
    # A program that gave wrong answers on a core would make its cost there meaningless.
    expected = {preset: Stream(model).push_block(samples).index.tolist() for preset, model in models.items()}
    found = {}
    for core in (*cortex.CORES, "atmega328p"):
        unit = "instructions" if core in cortex.CORES else "cycles"
        print_header(core, [f"{unit} per sample", "slowest call", "flash, B", "RAM with stack, B"])
        for name, files in programs.items():
            cost = cortex.measure(files, samples, core) if core in cortex.CORES else avr.measure(files, samples)
            found[core, name] = cost
            if cost is None:
                print_row(name, ["does not fit", "", "", ""])
                continue
            labels = [answer for answer in cost.answers if answer != -2]
            assert labels == expected.setdefault(name, labels), f"{name} gives other labels on {core}"
            print_row(name, [round(cost.mean), cost.slowest, cost.flash, cost.ram])
    return {name: found["cortex-m0", name] for name in programs}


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
@click.option("--cost-only", is_flag=True)
@click.option("--picture", type=click.Path(path_type=Path), help="Where to draw accuracy against cost.")
def main(folder, seeds, jobs, cost_only, picture):
    cost = costs(folder)
    if not cost_only:
        right = accuracies(folder, seeds, jobs)
        if picture:
            draw_picture(right, cost, picture)


if __name__ == "__main__":
    main()
