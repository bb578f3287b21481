"""Runs the demo: trains on the bundled recordings, exports the model as C, and verifies it on emu://."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from tinymgm.bridge import Verification, verify
from tinymgm.demo import RATE_HZ, credit, excerpt
from tinymgm.demo.all_day import AllDay, wear_all_day
from tinymgm.demo.examples import example_stream, example_takes
from tinymgm.estimator.classifier import Classifier
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.recording import Recording
from tinymgm_codegen.build.desktop import desktop_compiler
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.files import write_files
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.file import encode_model
from tinymgm_codegen.targets.c import c_files

WINDOW = 128


@dataclass(frozen=True)
class DemoResult:
    model: Model
    accuracy: float
    windows: int
    verification: Verification
    example: str  # the path of one test recording, relative to the demo's folder
    all_day: AllDay
    all_day_verification: Verification


def free_folder(wanted: Path) -> Path:
    """The first of `wanted`, `wanted`-2, `wanted`-3, ... that does not exist, so that nothing is overwritten."""
    names = (wanted if number == 1 else wanted.with_name(f"{wanted.name}-{number}") for number in count(1))
    return next(folder for folder in names if not folder.exists())


def run_demo(folder: Path, progress: Callable[[float], None]) -> DemoResult:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is in use; give -o a new or empty folder")
    desktop_compiler()  # This raises if there is no C compiler, before time is spent on training.
    recordings = excerpt()
    training, testing = ([each for each in recordings if int(str(each.subject)) % 2 == odd] for odd in (1, 0))
    classifier = Classifier(rate_hz=RATE_HZ, unit="mg", window=WINDOW)
    model = classifier.fit(training, progress=lambda share: progress(share / 2)).model_
    all_day = wear_all_day(lambda share: progress((1 + share) / 2))

    tests = _csv_files("test", testing)
    files: dict[str, str | bytes] = {"model.mgm": encode_model(model), "CREDIT.txt": credit()}
    files |= _csv_files("train", training) | tests
    files |= {f"c/{name}": text for name, text in c_files(model, "model").items()}
    files |= {f"gestures/{name}": content for name, content in all_day.files.items()}
    files |= _machine_files()
    write_files({folder / name: content for name, content in files.items()})

    cuts = [(each, start) for each in testing for start in range(0, len(each) - WINDOW + 1, WINDOW // 2)]
    windows = [each.samples[start : start + WINDOW] for each, start in cuts]
    accuracy = classifier.score(windows, [each.label for each, _ in cuts])
    verification = verify(model, [np.asarray(each) for each in testing], "emu://")
    all_day_verification = verify(all_day.model, [all_day.day], "emu://")
    return DemoResult(model, accuracy, len(windows), verification, min(tests), all_day, all_day_verification)


def _machine_files() -> dict[str, str]:
    """Takes of a made-up washing machine's states, and a day on which it goes through them and then loses balance."""
    files, takes = {"machine/day.csv": plain_csv(example_stream("machine"))}, Counter[str | None]()
    for take in example_takes("machine"):
        takes[take.label] += 1
        files[f"machine/takes/{take.label}.{takes[take.label]:03}.csv"] = plain_csv(take)
    return files


def _csv_files(part: str, recordings: list[Recording]) -> dict[str, str]:
    takes: Counter[str] = Counter()
    files = {}
    for recording in recordings:
        stem = f"{part}/{recording.label}/person{recording.subject}"
        takes[stem] += 1
        files[f"{stem}-{takes[stem]}.csv"] = plain_csv(recording)
    return files
