"""What tinymgm and the emlearn forests cost on each core: python -m tests.benchmarks.costs DATA_FOLDER"""

from itertools import product
from pathlib import Path

import click
import numpy as np

from tests.benchmarks import avr, cortex, forest
from tests.benchmarks.accuracy import print_header, print_row, trained
from tests.benchmarks.protocol import SETS, load, split
from tinymgm.reference import Stream
from tinymgm.signals.resample import resampled
from tinymgm_codegen.model.arrays import to_int16

PRESETS = ("tiny", "default", "max")
MOVING_SET, RESTING_SET, RATE_HZ, BLOCK = "shoulder_watch", "exam_wrist", 50, 32
AVR, LOADED = "atmega328p", "default, through `mgm_load`"


def moving_samples(folder):
    """One window from each test recording."""
    return np.concatenate([recording[256:384] for recording in split(folder, MOVING_SET)[1].recordings])


def resting_samples(folder):
    """Unscripted wear at a desk: ten seconds from every five minutes."""
    part, pieces = load(folder, RESTING_SET), []
    for recording in part.recordings:
        whole = np.concatenate(list(resampled([recording.astype(float)], part.rate_hz, RATE_HZ)))
        pieces += [whole[start : start + 512] for start in range(0, len(whole) - 512, 300 * RATE_HZ)]
    return to_int16(np.concatenate(pieces))


def programs(folder, seed=0):
    """The sources of each program, and the models among them."""
    training = split(folder, MOVING_SET)[0]
    models = {preset: trained(training, SETS[MOVING_SET], preset=preset, seed=seed).model_ for preset in PRESETS}
    windows = training.windows(SETS[MOVING_SET], None)
    forests = {f"forest, {trees} trees": forest.harness(windows, trees) for trees in forest.DEPTHS}
    return {preset: cortex.harness(model) for preset, model in models.items()} | forests, models


def costs(folder):
    """Each program's cost on a Cortex-M0, in blocks."""
    samples = moving_samples(folder)
    return {name: cortex.measure(files, samples, block=BLOCK) for name, files in programs(folder)[0].items()}


def _measure(files, samples, core, compiler, block):
    if core == AVR:
        return avr.measure(files, samples, block, compiler)
    return cortex.measure(files, samples, core, block=block, compiler=compiler)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--core", "cores", multiple=True, default=[*cortex.CORES, AVR])
@click.option("--compiler", "compilers", multiple=True, default=["gcc", "zig"])
@click.option("--seed", default=0)
def main(folder, cores, compilers, seed):
    (sources, models), moving, resting = programs(folder, seed), moving_samples(folder), resting_samples(folder)
    # A program that gave wrong answers on a core would make its cost there meaningless.
    expected = {preset: Stream(model).push_block(moving).index.tolist() for preset, model in models.items()}
    expected[LOADED] = expected["default"]
    for core, compiler in product(cores, compilers):
        title = f"{core}, {compiler}: {'cycles' if core == AVR else 'instructions'} a sample"
        print_header(title, ["in blocks", "singly", "at a desk", "flash, B", "RAM with stack, B"])
        loaded = {} if core == AVR else {LOADED: cortex.loading_harness(models["default"])}
        for name, files in (sources | loaded).items():
            blocks, singly = (_measure(files, moving, core, compiler, block) for block in (BLOCK, None))
            if blocks is None or singly is None:
                print_row(name, ["does not fit", "", "", "", ""])
                continue
            for cost in (blocks, singly):
                labels = [answer for answer in cost.answers if answer != -2]
                assert labels == expected.setdefault(name, labels), f"{name} gives other labels on {core}"
            desk = _measure(files, resting, core, compiler, BLOCK)
            print_row(name, [round(blocks.mean), round(singly.mean), round(desk.mean), blocks.flash, blocks.ram])


if __name__ == "__main__":
    main()
