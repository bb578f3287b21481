"""F1 on new people's real, marked streams, through the commands: python -m tests.benchmarks.marked DATA_FOLDER

Odd people train and even people test, and nothing is spliced. The counts of `evaluate --model` are checked against
those that this file makes from the events of `predict`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np

from tests.benchmarks.accuracy import print_header, print_row
from tests.days import write_day
from tinymgm.reading.marks import marks_path, read_marks
from tinymgm.signals.recording import AXES, Mark, Recording

# For each set: the only label that counts, if there is one, and the seconds to add to each mark. A bite is marked only
# until the food reaches the mouth.
SETS = {"asu_bites": (None, 2), "stancic_commands": (None, 0), "swim_turns": ("turn", 0)}


def command(*arguments):
    ran = subprocess.run([sys.executable, "-m", "tinymgm", *map(str, arguments), "--json"], capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()
    return json.loads(ran.stdout)


def write_people(path, only, longer_s, folder):
    """Writes the streams to folder/odd and folder/even, and returns their rate."""
    with np.load(path) as data:
        rate_hz, events = float(data["rate_hz"]), list(zip(data["events"].tolist(), data["event_labels"], strict=True))
        streams = zip(np.split(data["x"][:, :3], data["offsets"][1:-1]), data["subjects"], strict=True)
    for number, (samples, person) in enumerate(streams):
        marks = [
            Mark(first / rate_hz, min(int(stop + longer_s * rate_hz), len(samples)) / rate_hz, str(label))
            for (stream, first, stop), label in events
            if stream == number and only in (None, label)
        ]
        day = Recording(samples, rate_hz, "mg", AXES, subject=str(person), marks=tuple(marks))
        write_day(folder / ("odd" if person % 2 else "even") / f"day{number}.csv", day)
    return rate_hz


def counted(predicted, rate_hz):
    """The marks, those caught, and the false events. A mark takes the first event of its label that is still free."""
    marks = caught = events = 0
    for recording in predicted["recordings"]:
        free = [(each["sample"], each["event"]) for each in recording["decisions"] if each["event"]]
        events += len(free)
        for start_s, end_s, label in sorted(read_marks(marks_path(Path(recording["source"])))):
            first, last = round(start_s * rate_hz), round(end_s * rate_hz) + 1.5 * rate_hz
            if own := [event for event in free if first <= event[0] <= last and event[1] == label]:
                free.remove(own[0])
            marks, caught = marks + 1, caught + bool(own)
    return marks, caught, events - caught


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0)
@click.option("--false-events", default="balanced")
@click.option("--only", default="", help="Run only the sets that have this in their name.")
def main(folder, seed, false_events, only):
    print_header("Set", ["Marks", "Caught", "False events", "F1"])
    f1s = []
    for name in filter(lambda name: only in name, SETS):
        with tempfile.TemporaryDirectory() as place:
            odd, even, model = (Path(place, each) for each in ("odd", "even", "model.mgm"))
            rate_hz = write_people(folder / f"{name}.npz", *SETS[name], Path(place))
            options = "--task", "gestures", "--false-events", false_events, "--seed", seed, "--no-estimate"
            command("train", odd, "-o", model, *options)
            found = command("evaluate", even, "--model", model)
            counts = found["marks"], found["marks"] - len(found["misses"]), len(found["false_events"])
            assert counts == counted(command("predict", model, even), rate_hz)
        f1s.append(100 * found["f1"])
        print_row(f"`{name}`", [*counts, f1s[-1]])
    print_row("Mean", ["", "", "", float(np.mean(f1s))])


if __name__ == "__main__":
    main()
