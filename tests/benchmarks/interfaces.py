"""Every command and public call on a small, a usual and a tenfold input: python -m tests.benchmarks.interfaces

The inputs are made-up motions that nothing was tuned on. Each command runs in a process of its own. POSIX only.
`flash` is left out: its time is that of `build`, and then the board's.
"""

import contextlib
import shlex
import tempfile
import time
import tracemalloc
from pathlib import Path

import click
import numpy as np

import tinymgm
from tests.benchmarks.accuracy import print_header, print_row
from tests.benchmarks.long_recording import measure
from tests.benchmarks.marked_day import long_day
from tests.days import write_day
from tests.motions import motions
from tests.trials import labelled, write_folder
from tinymgm.demo.gestures import GESTURES, take
from tinymgm.mining.summary import sections
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv

# People, and the seconds of each of their three recordings: 1, 15 and 150 minutes in all.
SIZES = {"small": (2, 10), "usual": (5, 60), "tenfold": (10, 300)}
SENSOR = "emu://?model=learns.mgm&sensor=data/wave/2.csv&speed=100"
COMMANDS = {
    "train": "train data -o model.mgm",
    "train --learnable --no-estimate": "train data -o learns.mgm --learnable --no-estimate",
    "train --preset paper --no-estimate": "train data -o paper.mgm --preset paper --no-estimate",
    "train --task gestures": "train takes -o gestures.mgm",
    "train --task machine": "train machine --task machine -o machine.mgm",
    "evaluate": "evaluate data",
    "evaluate --model, on a marked day": "evaluate days --model gestures.mgm",
    "predict --marks": "predict gestures.mgm days/day.csv --marks guessed.marks.csv",
    "evaluate --model --report": "evaluate data --model model.mgm --report report.html",
    "inspect": "inspect data",
    "predict": "predict model.mgm long.csv",
    "merge": "merge learns.mgm learns.mgm -o merged.mgm",
    "export": "export model.mgm -o c",
    "build": "build model.mgm --board microbit-v2 -o firmware.hex",
    "verify": "verify model.mgm long.csv --port emu://",
    "record, at 100 times real time": f"record wave --countdown 0 --seconds 10 -o recorded --port {SENSOR}",
    "monitor, at 100 times real time": f"monitor --seconds 10 --port {SENSOR}",
    "teach": "teach wave data/wave --port emu://?model=learns.mgm",
    "mine": "mine long.csv",
}


def command_cost(arguments, folder):
    with contextlib.chdir(folder):
        _, seconds, megabytes = measure(*shlex.split(arguments))
    return f"{seconds:.2f} s, {megabytes:.0f} MB"


def call_cost(call):
    began = time.process_time()
    call()
    seconds = time.process_time() - began
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.3f} s, {peak / 2**20:.0f} MB"


def calls(folder, arrays, labels, people):
    def fresh(name="learns.mgm"):
        return tinymgm.load(folder / name)

    model, long = fresh("model.mgm"), np.concatenate(arrays)
    windows = np.array_split(long, len(long) // 128)
    model.stream(compiled=True)
    return {
        "read": lambda: tinymgm.read(folder / "data"),
        "fit": lambda: tinymgm.Classifier(rate_hz=50, unit="mg").fit(arrays, labels, people),
        "predict, on windows": lambda: model.predict(windows),
        "predict_proba, confidence, score": lambda: (
            model.predict_proba(arrays),
            model.confidence(arrays),
            model.score(arrays, labels),
        ),
        "load, save": lambda: fresh().save(folder / "saved.mgm"),
        "partial_fit, merge, forget": lambda: fresh().partial_fit(arrays, labels).merge(fresh()).forget("wave"),
        "stream().push": lambda: model.stream().push(long),
        "stream(compiled=True).push": lambda: model.stream(compiled=True).push(long),
        "stream().push, 1,000 single samples": lambda: list(map(model.stream().push, long[:1000])),
        "stream().learn": lambda: fresh().stream().learn(long, "wave"),
        "mine, with every finding": lambda: sections(tinymgm.mine(Recording(long, 50, "mg", ("x", "y", "z")))),
    }


def write_other_tasks(folder, people, seconds):
    """As long again of each: takes of gestures, a machine's three states, and a day with marks."""
    rng, times = np.random.default_rng(77), np.arange(50 * seconds)[:, None] / 50
    takes = [take(label, max(seconds // 4, 3), rng) for label in GESTURES for _ in range(people)]
    write_folder(folder / "takes", takes)
    hums = {f"{hz} Hz": [0, 0, 1000] + 80 * np.sin(2 * np.pi * hz * times + [0, 1, 2]) for hz in (7, 13, 19)}
    noisy = [(label, hum + rng.normal(0, 4, hum.shape)) for label, hum in hums.items() for _ in range(people)]
    write_folder(folder / "machine", [Recording(each, 50, "mg", ("x", "y", "z"), label) for label, each in noisy])
    write_day(folder / "days/day.csv", long_day(max(people * seconds / 1200, 0.1)))


@click.command()
@click.option("--only", default="", help="Time only what has this in its name, and the training that the rest needs.")
def main(only):
    commands, python = {}, {}
    for people, seconds in SIZES.values():
        with tempfile.TemporaryDirectory() as scratch:
            folder, data = Path(scratch), motions(77, people, seconds)
            write_folder(folder / "data", labelled(77, people, seconds))
            (folder / "long.csv").write_text(plain_csv(Recording(np.concatenate(data[0]), 50, "mg", ("x", "y", "z"))))
            write_other_tasks(folder, people, seconds)
            for name, arguments in COMMANDS.items():
                if only in name or name.startswith("train"):
                    commands.setdefault(name, []).append(command_cost(arguments, folder))
            for name, call in calls(folder, *data).items():
                if only in name:
                    python.setdefault(name, []).append(call_cost(call))
    for title, rows in (("Command: CPU time, peak memory", commands), ("Call: CPU time, memory allocated", python)):
        print_header(title, list(SIZES))
        for name, cells in rows.items():
            print_row(name, cells)


if __name__ == "__main__":
    main()
