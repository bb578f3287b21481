"""The C scorer, under any samples, calls and stored counts: one program with a model of each kind."""

from pathlib import Path

from msgspec.structs import replace

from tests.models import random_model, random_samples
from tests.paper_models import random_paper_model
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.targets import c as export


def c_files():
    models = {
        "windows": replace(random_model(1, classes=9, window=4, learnable=True, views=20), counter=counter_for(10)),
        "gestures": random_model(2, classes=2, window=None, learnable=True, views=2),
        "paper": random_paper_model(3, channels=3),
    }
    files = {"scorer_fuzzer.c": Path(__file__).with_suffix(".c").read_text("utf-8")}
    for name, model in models.items():
        files |= export.c_files(model, name)
    return files


def seeds():
    return [b"".join(bytes([call, 9]) + row.tobytes() for row in random_samples(call, 60)) for call in range(8)]
