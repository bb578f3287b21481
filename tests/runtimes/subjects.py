"""The models and the samples that every runtime is tried on."""

import functools

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import wrist_model
from tests.commands import tinymgm
from tests.models import random_machine, random_model, random_samples
from tinymgm import Classifier
from tinymgm.demo import excerpt
from tinymgm.demo.gestures import GESTURES, take
from tinymgm.reading.convert import to_samples
from tinymgm_codegen.model.file import save_model

AWKWARD = ('say "hi" \\', "it's */ //% block=x", "走路 👋", "${x} `y` <b>&amp;", "a\n%{BKY_X}|*b*")


def awkward_model():
    return replace(random_model(2, classes=len(AWKWARD), views=3), labels=AWKWARD)


@functools.cache
def window_subject():
    """The default model, and three exercises by someone new."""
    model = wrist_model()
    takes = {each.label: each for each in excerpt() if each.subject not in ("1", "3")}
    return model, np.concatenate([to_samples(take, model.signal)[:256] for take in list(takes.values())[:3]])


def export(model, layout, folder, *options, name="wave"):
    if layout != "bin":
        pytest.importorskip("ziglang")
    folder.mkdir(exist_ok=True)
    (folder / "model.mgm").unlink(missing_ok=True)
    save_model(model, folder / "model.mgm")
    return tinymgm("export", folder / "model.mgm", "--format", layout, "-o", folder, "--name", name, *options)


@functools.cache
def gesture_subject():
    """The default model of three made-up gestures, and one of each."""
    rng = np.random.default_rng(0)
    classifier = Classifier(rate_hz=50, unit="mg", window=None)
    model = classifier.fit([take(label, 8, rng) for label in GESTURES], list(GESTURES)).model_
    return model, np.concatenate([take(label, 1, rng).samples for label in GESTURES])


def machine_subject():
    return random_machine(1, modes=20), random_samples(1, 600)


SUBJECTS = {"windows": window_subject, "gestures": gesture_subject, "machine": machine_subject}
