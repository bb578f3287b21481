"""Takes as people make them, and live lessons, against trimmed takes from files.

    python -m tests.benchmarks.takes DATA_FOLDER [takes|lessons]

These are the all-day protocol's own gestures of grwd_gestures. Recording, training and teaching run as commands, with
their default settings, through emu://.
"""

import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import click
import numpy as np
import pytest

from tests.benchmarks import wearing
from tests.commands import tinymgm
from tests.firmware.app.test_buttons import A, B, press
from tests.wires import Bench
from tinymgm import load, read
from tinymgm.bridge import open_link
from tinymgm.device.desktop import DesktopBoard
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import AXES, Recording
from tinymgm_codegen.model.file import load_model, save_model

RATE_HZ = 50
NOISE_MG = 6
COUNTDOWN_S, TAKE_S, LESSONS = 3, 20, 3


def run(*arguments):
    result = tinymgm(*arguments)
    assert result.exit_code == 0, (arguments, result.output)


def write(path, samples):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(plain_csv(Recording(np.rint(samples), RATE_HZ, "mg", AXES)))
    return path


def glide(start, end, seconds, rng):
    length = round(seconds * RATE_HZ)
    return np.linspace(start, end, length) + rng.normal(0, NOISE_MG, (length, 3))


def performed(gestures, wait_s, rng):
    """What the sensor feels. In each pause of 1 to 3 s, the hand glides to where the next repetition starts."""
    parts = [glide(gestures[0][0], gestures[0][0], COUNTDOWN_S + wait_s, rng), gestures[0]]
    for gesture in gestures[1:]:
        parts += [glide(parts[-1][-1], gesture[0], rng.uniform(1, 3), rng), gesture]
    return write("sensor.csv", np.concatenate([*parts, glide(parts[-1][-1], parts[-1][-1], TAKE_S, rng)]))


def by_label(part):
    return {label: part.where(part.labels == label).recordings for label in np.unique(part.labels)}


def write_trimmed(gestures, folder):
    for label, each in gestures.items():
        for number, gesture in enumerate(each):
            write(f"{folder}/{label}.{number}.csv", gesture)


def trained(folder, seed, *options):
    run(
        "train",
        folder,
        "-o",
        f"{folder}.mgm",
        "--task=gestures",
        "--no-estimate",
        "--jobs",
        1,
        "--seed",
        seed,
        *options,
    )
    return f"{folder}.mgm"


def takes(training, testing, seed, rng):
    """Yields each way of recording, its model's file, and the gestures to test that on."""
    gestures = by_label(training)
    write_trimmed(gestures, "trimmed")
    for label, each in gestures.items():
        run("record", label, "-o", "one", "--port", f"emu://?sensor={performed(each, 1, rng)}")
        for gesture in each:
            sensor = performed([gesture], rng.uniform(1, 14), rng)
            run("record", label, "-o", "five", "--port", f"emu://?sensor={sensor}")
    ways = {"trimmed takes": "trimmed", "one take of five repetitions": "one", "five takes of one repetition": "five"}
    for way, folder in ways.items():
        yield way, trained(folder, seed), testing


def taught_by_buttons(path, label, gestures, rng):
    """The board is switched on afresh for each lesson, with the store of the one before. Returns the model's file."""
    model, storage = load_model(path), None
    for gesture in gestures:
        (felt,) = read(performed([gesture], 1 + rng.uniform(0.2, 2), rng))
        board = DesktopBoard(model, felt.samples.astype(np.int16), storage=storage)
        for button in [A] * (len(model.labels) + 1) + [B]:
            press(board, button)
        board.run(1000 * TAKE_S)
        storage = bytes(board.storage)
    Path(f"buttons-{label}.bin").write_bytes(storage)
    with open_link(f"emu://?store=buttons-{label}.bin", model) as link:
        save_model(model.with_taught([str(label)], link.counts()), f"buttons-{label}.mgm")
    return f"buttons-{label}.mgm"


def lessons(training, testing, seed, rng):
    """The board knows three of the five gestures. Each of the others is taught to a board of its own."""
    gestures = by_label(training)
    new = rng.choice(list(gestures), 2, replace=False)
    write_trimmed({label: each for label, each in gestures.items() if label not in new}, "known")
    model = trained("known", seed, "--learnable")
    for label in new:
        files, live = (f"emu://?model={model}&store={way}-{label}.bin" for way in ("files", "live"))
        for gesture in gestures[label][:LESSONS]:
            run("teach", label, write("lesson.csv", gesture), "--port", files)
            run("teach", label, "--port", f"{live}&sensor={performed([gesture], rng.uniform(0.2, 2), rng)}")
        unused = training.where((training.labels == label) & (wearing.take_numbers(training) >= LESSONS))
        exam = testing.where(testing.labels == label)
        exam.recordings += unused.recordings
        exam.labels = np.append(exam.labels, unused.labels)
        for way, port in (("three lessons from files", files), ("three live lessons", live)):
            run("teach", "--model", model, "--save", f"{way}-{label}.mgm", "--port", port)
            yield way, f"{way}-{label}.mgm", exam
        pauses = np.random.default_rng(seed)
        yield "three lessons by the buttons", taught_by_buttons(model, label, gestures[label][:LESSONS], pauses), exam


@click.command()
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("trial", type=click.Choice(["takes", "lessons"]), default="takes")
@click.option("--seeds", default=3)
@click.option("--training-people", is_flag=True, help="Use the odd people, on whom settings may be chosen.")
def main(folder, trial, seeds, training_people):
    Bench(pytest.MonkeyPatch())  # Its clock skips the waiting.
    minutes, figures = wearing.everyday_minutes(folder, RATE_HZ), defaultdict(list)
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        for training, testing in wearing.own_gestures(folder, "grwd_gestures", side=int(not training_people)):
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                for way, path, exam in {"takes": takes, "lessons": lessons}[trial](training, testing, seed, rng):
                    detect = wearing.detector(load(path))
                    rests = (glide(each[0], each[0], 60, rng).astype(np.int16) for each in exam.recordings)
                    figures[way].append(
                        [*wearing.measure(detect, exam, minutes)[:3], sum(map(len, map(detect, rests)))]
                    )
        print(f"Mean of {seed + 1} seeds:")
        for way, rows in figures.items():
            paused, moving, false_events, _ = np.mean(rows, axis=0)
            print(
                f"  {way:30} caught {paused:.1f}% after a pause and {moving:.1f}% out of motion, "
                f"{false_events:.1f} false events an hour, {sum(row[-1] for row in rows)} events while still",
                flush=True,
            )


if __name__ == "__main__":
    main()
