"""Runs the demo: trains on real exercises and on made-up gestures, exports C, and verifies both models on emu://."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tinymgm.bridge import verify
from tinymgm.demo import credit, excerpt
from tinymgm.demo.examples import example_stream, example_takes
from tinymgm.demo.gestures import GESTURES, RATE_HZ, as_recorded, gesture, pause, take
from tinymgm.estimator.classifier import Classifier
from tinymgm.evaluation.scores import Scores, scores_of
from tinymgm.evaluation.trial import try_model
from tinymgm.reading.plain import plain_csv
from tinymgm.signals.bursts import ENOUGH_REPETITIONS
from tinymgm.signals.recording import Recording
from tinymgm.training import everyday
from tinymgm_codegen.build.desktop import desktop_compiler
from tinymgm_codegen.errors import InputError, TinymgmError
from tinymgm_codegen.files import write_files
from tinymgm_codegen.model import Model
from tinymgm_codegen.model.arrays import to_int16
from tinymgm_codegen.model.file import encode_model
from tinymgm_codegen.targets.c import c_files

WINDOW = 128
_NEW_GESTURES = 12
_COUNTDOWN_SECONDS, _STILL_SECONDS = 3, 11
_GESTURES_CREDIT = "The gestures are made up. The everyday motion in day.csv comes from tinymgm's excerpt:\n\n"


class Showcase(NamedTuple):
    model: Model
    scores: Scores
    identical: int  # how many decisions the C scorer and the reference both made
    files: dict[str, str | bytes]


def run_demo(folder: Path, progress: Callable[[float], None]) -> tuple[Showcase, Showcase]:
    """Fill the folder. Returns how it went with the exercises, and with the gestures."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is in use; give -o a new or empty folder")
    desktop_compiler()  # This raises if there is no C compiler, before time is spent on training.
    exercises = _exercises(lambda share: progress(share / 2))
    gestures = _gestures(lambda share: progress((1 + share) / 2))
    files = exercises.files | {f"gestures/{name}": content for name, content in gestures.files.items()}
    # On this day the washing machine goes through its states, and then loses its balance.
    files["machine/day.csv"] = plain_csv(example_stream("machine"))
    files |= _csv_files("machine/takes/{label}.{number:03}.csv", example_takes("machine"))
    write_files({folder / name: content for name, content in files.items()})
    return exercises, gestures


def _exercises(progress: Callable[[float], None]) -> Showcase:
    training, testing = ([each for each in excerpt() if int(str(each.subject)) % 2 == odd] for odd in (1, 0))
    model = Classifier(window=WINDOW).fit(training, progress=progress).model_
    files = {"CREDIT.txt": credit()} | {f"c/{name}": text for name, text in c_files(model, "model").items()}
    files |= _csv_files("train/{label}/person{subject}-{number}.csv", training)
    files |= _csv_files("test/{label}/person{subject}-{number}.csv", testing)
    return _tried(model, testing, [each.samples for each in testing], files)


def _gestures(progress: Callable[[float], None]) -> Showcase:
    rng = np.random.default_rng(0)
    takes = [_take_for_emu(label, rng) for label in GESTURES]
    model = Classifier().fit(takes, progress=progress).model_
    labels = np.resize(model.labels, _NEW_GESTURES).tolist()
    testing = [as_recorded([gesture(label, rng)], label, rng) for label in labels]
    made = [each.samples for each in testing]
    scenes = everyday.scenes(everyday.Everyday(model.signal, made, held_out=True), made, 0.5, rng)
    day = to_int16(np.concatenate([scene.samples for scene in scenes]))
    files = _csv_files("takes/{label}.{number:03}.csv", takes) | {"day.csv": plain_csv(replace(takes[0], samples=day))}
    files["CREDIT.txt"] = _GESTURES_CREDIT + (resources.files(everyday) / "CREDIT.txt").read_text(encoding="utf-8")
    return _tried(model, testing, [day], files)


def _tried(model: Model, testing: list[Recording], streams: list[np.ndarray], files: dict[str, str]) -> Showcase:
    """Score the model on `testing`, as `evaluate` would, and verify it on `streams`."""
    checked = verify(model, streams, "emu://")
    if not checked.passed:
        raise TinymgmError(f"the C scorer differs from the reference: {checked.difference}; please report this")
    scores = scores_of(try_model(model, testing))
    return Showcase(model, scores, checked.decisions, {**files, "model.mgm": encode_model(model)})


def _take_for_emu(label: str, rng: np.random.Generator) -> Recording:
    """A take of one gesture for the sensor of emu://, with stillness before and after the repetitions.

    The stillness makes the samples last through the countdown and the whole take of `tinymgm record`. emu:// plays
    them in a loop, so with less stillness some repetitions would be recorded twice.
    """
    repeated, still = take(label, ENOUGH_REPETITIONS, rng), as_recorded([pause(_STILL_SECONDS)], label, rng).samples
    countdown = round(_COUNTDOWN_SECONDS * RATE_HZ)
    return replace(repeated, samples=np.concatenate([still[:countdown], repeated.samples, still[countdown:]]))


def _csv_files(path: str, recordings: list[Recording]) -> dict[str, str]:
    """The text of each recording, under `path` with its label, its subject and its number among theirs filled in."""
    files, takes = {}, Counter[tuple]()
    for each in recordings:
        takes[each.label, each.subject] += 1
        files[path.format(**vars(each), number=takes[each.label, each.subject])] = plain_csv(each)
    return files
