"""mgm_load, under any bytes."""

from pathlib import Path

from msgspec.structs import replace

from tests.firmware.scorer.test_lessons import learner
from tests.models import random_machine, random_model, with_invariants, with_modes
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.model.decider import Spotting
from tinymgm_codegen.targets.c import loader_files

RUNS = 1000


def c_files():
    return loader_files() | {"loader_fuzzer.c": Path(__file__).with_suffix(".c").read_text("utf-8")}


def seeds():
    """Small models, so that a change is likely to hit a field and not a table."""
    models = []
    for seed in range(24):
        classes, channels = [1, 2, 9][seed // 8], [3, 3, 1, 6][seed % 4]
        model = random_model(seed, classes, channels, [4, 16, None][seed % 3], learnable=seed % 6 in (0, 1), views=1)
        if seed % 6 == 5:
            model = replace(model, decider=replace(model.decider, way=Spotting(2, 3)))
        models.append(replace(model, counter=counter_for(10)) if seed % 8 == 1 else model)
    models += [with_invariants(models[0]), with_invariants(models[9]), with_modes(models[16]), learner(0, kept=1)]
    models += [random_machine(0, 1, 1, 1, 0, 2), random_machine(1, 2, 3, 3, 2, 3)]
    models += [replace(random_machine(2, 30, 3, 1, 0), counter=counter_for(10))]
    return [model_bytes(model) for model in models]
