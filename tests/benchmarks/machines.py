"""A machine's states: python -m tests.benchmarks.machines DATA_FOLDER [PART]...

The parts are states, anomalies and cost. The first 60% of each run of a machine trains, and the rest tests.
"""

from pathlib import Path

import cffi
import click
import numpy as np
from scipy import signal, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from tests.benchmarks import cortex, forest
from tests.benchmarks.accuracy import percent_right, print_header, print_row, trained
from tests.benchmarks.protocol import Part, balanced, load
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import compile_library

WINDOWS = {"adi_motor": 1024, "ceiling_fan": 192}
SPECTRA_C = Path(__file__).parent / "c" / "spectra.c"


def split_in_time(folder, name, share=0.6):
    """Windows that do not overlap: the first `share` of each state's run, and the rest."""
    whole, length = load(folder, name), WINDOWS[name]
    sessions = np.load(folder / f"{name}.npz")["sessions"]
    rows = [
        (samples[start : start + length], label, f"{label} {session}")
        for samples, label, session in zip(whole.recordings, whole.labels, sessions, strict=True)
        for start in range(0, len(samples) - length + 1, length)
        if name != "ceiling_fan" or session == "main"
    ]
    windows, labels, runs = zip(*rows, strict=True)
    part, early = Part(windows, np.array(labels), np.arange(len(rows)), whole.rate_hz, "mg"), np.zeros(len(rows), bool)
    for run in set(runs):
        members = np.flatnonzero(np.array(runs) == run)
        early[members] = np.arange(len(members)) < share * len(members)
    return part.where(early), part.where(~early)


def fitted(part, seed):
    return trained(part, len(part.recordings[0]), task="machine", seed=seed)


def spectra(part):
    """Welch's log power in 17 bands, and the log spread, skew and kurtosis, of each axis."""
    swings = np.array(part.recordings, float)
    bands = np.log(signal.welch(swings, nperseg=32, axis=1)[1] + 0.001).reshape(len(swings), -1)
    shapes = np.log(swings.std(axis=1) + 0.1), stats.skew(swings, axis=1), stats.kurtosis(swings, axis=1)
    return np.nan_to_num(np.hstack([bands, *shapes]))


def percent_unknown(classifier, part):
    return 100 * np.mean(classifier.confidence(part.recordings) < 0)


def states(folder, seeds):
    columns = ["tinymgm", "forest of 10", "forest of 100", "unknown, of its states", "of a state left out"]
    print_header("Percent", columns)
    for name in WINDOWS:
        (training, testing), runs = split_in_time(folder, name), []
        known, new = spectra(training), spectra(testing)
        for seed in seeds:
            ours = fitted(training, seed)
            forests = [
                RandomForestClassifier(trees, random_state=seed).fit(known, training.labels) for trees in (10, 100)
            ]
            rivals = [balanced(each.predict(new), testing.labels) for each in forests]
            runs.append([percent_right(ours, testing), *rivals, percent_unknown(ours, testing)])
        left_out = [
            percent_unknown(fitted(training.where(training.labels != label), 0), testing.where(testing.labels == label))
            for label in np.unique(training.labels)
        ]
        print_row(name, [*np.mean(runs, axis=0), np.mean(left_out)])


def anomalies(folder, seeds):
    """The fan's normal states train as one class. A weight on a blade is the fault."""
    print_header("One class, %", ["AUROC of the confidence", "normal windows flagged", "faulty ones"])
    for share in (0.5, 0.6):
        training, testing = split_in_time(folder, "ceiling_fan", share)
        normal = training.where(np.char.find(training.labels, "unbalanced") < 0)
        normal.labels, faulty = np.full(len(normal.labels), "normal"), np.char.find(testing.labels, "unbalanced") >= 0
        runs = []
        for seed in seeds:
            model = fitted(normal, seed).model_
            confidence = np.array([Stream(model).push(window)[0].confidence for window in testing.recordings])
            flagged = [np.mean(confidence[rows] < 50) for rows in (~faulty, faulty)]
            runs.append([roc_auc_score(~faulty, confidence), *flagged])
        print_row(f"trained on the first {share:.0%}", 100 * np.mean(runs, axis=0))


def spectra_in_c(part):
    import emlearn  # which makes NumPy raise on an underflow from then on

    wrapper = """#include "spectra.h"
    static features_state state;
    const int16_t *extract_from(const int16_t *samples) {
        features_init(&state);
        while (!features_push(&state, samples)) samples += 3;
        return state.values;
    }"""
    ffi = cffi.FFI()
    ffi.cdef("const int16_t *extract_from(const int16_t *samples);")
    files = {path.name: path.read_text() for path in Path(emlearn.includedir).glob("*.h")}
    files["spectra.h"] = "#define _DEFAULT_SOURCE\n" + SPECTRA_C.read_text()
    library = ffi.dlopen(str(compile_library(files | {"main.c": wrapper})))
    return [ffi.unpack(library.extract_from(ffi.from_buffer("int16_t[]", each.copy())), 60) for each in part.recordings]


def cost(folder, seeds):
    """The motor's test windows, end to end, three from every fifth run. The forests run on fewer, as they are slow."""
    training, testing = split_in_time(folder, "adi_motor")
    samples = np.concatenate([window for number, window in enumerate(testing.recordings) if number % 15 < 3])
    ours, known, new = fitted(training, seeds[0]), spectra_in_c(training), spectra_in_c(testing)
    right, expected = percent_right(ours, testing), Stream(ours.model_).push_block(samples).index.tolist()
    print_header(
        "Cortex-M0, adi_motor", ["right, %", "instructions a sample", "singly", "flash, B", "RAM with stack, B"]
    )
    for title, harness in (("tinymgm", cortex.harness), ("through `mgm_load`", cortex.loading_harness)):
        blocks, singly = (cortex.measure(harness(ours.model_), samples, block=block) for block in (32, None))
        assert all([answer for answer in each.answers if answer != -2] == expected for each in (blocks, singly))
        print_row(title, [right, round(blocks.mean), round(singly.mean), blocks.flash, blocks.ram])
    for trees in (10, 100):
        rival = RandomForestClassifier(trees, random_state=seeds[0]).fit(known, training.labels)
        right, files = balanced(rival.predict(new), testing.labels), forest.harness_of(rival, SPECTRA_C.read_text())
        files["harness.c"] = files["harness.c"].replace("values, 27", "values, FEATURES_COUNT")
        blocks, singly = (cortex.measure(files, samples[:3072], block=block) for block in (32, None))
        print_row(f"FFT and {trees} trees", [right, round(blocks.mean), round(singly.mean), blocks.flash, blocks.ram])


PARTS = {part.__name__: part for part in (states, anomalies, cost)}


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--seeds", default=3)
def main(folder, parts, seeds):
    for part in parts or PARTS:
        PARTS[part](folder, range(seeds))


if __name__ == "__main__":
    main()
