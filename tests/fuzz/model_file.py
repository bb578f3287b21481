"""The model loader. The checksum is made right, or it would hide all that lies behind it."""

import hashlib
from pathlib import Path

import numpy as np

from tests.models import random_samples
from tinymgm.reference import Stream
from tinymgm_codegen.build.sizes import footprint
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.file import decode_model, encode_model

VERSION_1 = Path(__file__).parents[1] / "codegen" / "version-1"
SAMPLES = random_samples(0, 96, 1)


def seeds():
    return [path.read_bytes()[:-32] for path in sorted(VERSION_1.glob("*.mgm"))]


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
