"""The model loader. The checksum is made right, or it would hide all that lies behind it."""

import hashlib
from pathlib import Path

import numpy as np

from tests.firmware.scorer.test_lessons import learner
from tests.models import random_machine, random_model, random_samples, with_invariants, with_modes
from tinymgm.reference import Stream
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.file import decode_model, encode_model

VERSION_1 = Path(__file__).parents[1] / "codegen" / "version-1"
SAMPLES = random_samples(0, 96, 1)


def seeds():
    plain = random_model(0, classes=2, views=1)
    models = [plain, with_invariants(plain), with_modes(plain), random_model(2, views=1), learner(3, kept=1)]
    models.append(random_machine(0, classes=2, channels=1, modes=3))
    files = [*(path.read_bytes() for path in sorted(VERSION_1.glob("*.mgm"))), *map(encode_model, models)]
    return [file[:-32] for file in files]


def fuzz(data):
    try:
        model = decode_model(data + hashlib.sha256(data).digest(), "fuzzed")
    except InputError:
        return
    assert decode_model(encode_model(model), "saved again").hash == model.hash
    assert min(footprint(model)) >= 0
    stream, samples = Stream(model), np.repeat(SAMPLES, len(model.signal.channels), axis=1)
    stream.push(samples)
    if model.learns:
        stream.learn(samples, model.slots - 1)
    assert len(stream.finish().scores) == model.slots
