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
from tests.motions import motions
from tests.trials import labelled, write_folder
from tinymgm.mining.summary import sections
from tinymgm.reading import Recording
from tinymgm.reading.plain import plain_csv

# People, and the seconds of each of their three recordings: 1, 15 and 150 minutes in all.
SIZES = {"small": (2, 10), "usual": (5, 60), "tenfold": (10, 300)}
SENSOR = "emu://?model=learns.mgm&sensor=data/wave/2.csv&speed=100"
COMMANDS = {
    "--help": "--help",
    "demo": "demo",
    "train": "train data -o model.mgm",
    "train --learnable --no-estimate": "train data -o learns.mgm --learnable --no-estimate",
    "train --preset paper --no-estimate": "train data -o paper.mgm --preset paper --no-estimate",
    "evaluate": "evaluate data",
    "evaluate --model --report": "evaluate data --model model.mgm --report report.html",
    "inspect": "inspect data",
    "predict": "predict model.mgm long.csv",
    "merge": "merge learns.mgm learns.mgm -o merged.mgm",
    "export": "export model.mgm -o c",
    "build": "build model.mgm --board microbit-v2 -o firmware.hex",
    "verify": "verify model.mgm long.csv --port emu://",
    "record, at 100 times real time": f"record wave --countdown 0 --seconds 10 -o takes --port {SENSOR}",
    "monitor, at 100 times real time": f"monitor --seconds 10 --port {SENSOR}",
    "teach": "teach wave data/wave --port emu://?model=learns.mgm",
    "mine": "mine long.csv",
}


def command_cost(arguments, folder):
    with contextlib.chdir(folder):
        seconds, _, megabytes = measure(*shlex.split(arguments))
    return f"{seconds:.2f} s, {megabytes:.0f} MB"


def call_cost(call):
    began = time.perf_counter()
    call()
    seconds = time.perf_counter() - began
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


@click.command()
@click.option("--only", default="", help="Time only what has this in its name, and the training that the rest needs.")
def main(only):
    commands, python = {}, {}
    for people, seconds in SIZES.values():
        with tempfile.TemporaryDirectory() as scratch:
            folder, data = Path(scratch), motions(77, people, seconds)
            write_folder(folder / "data", labelled(77, people, seconds))
            (folder / "long.csv").write_text(plain_csv(Recording(np.concatenate(data[0]), 50, "mg", ("x", "y", "z"))))
            for name, arguments in COMMANDS.items():
                if only in name or name.startswith("train"):
                    commands.setdefault(name, []).append(command_cost(arguments, folder))
            for name, call in calls(folder, *data).items():
                if only in name:
                    python.setdefault(name, []).append(call_cost(call))
    for title, rows in (("Command: time, peak memory", commands), ("Call: time, memory allocated", python)):
        print_header(title, list(SIZES))
        for name, cells in rows.items():
            print_row(name, cells)


if __name__ == "__main__":
    main()
