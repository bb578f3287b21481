"""The model loader. The checksum is made right, or it would hide all that lies behind it."""

import hashlib

import numpy as np

from tests.models import random_model, random_samples
from tinymgm.reference import Stream
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model_file import decode_model, encode_model
from tinymgm_codegen.sizes import footprint

SAMPLES = random_samples(0, 96, 1)


def seeds():
    models = [
        random_model(seed, 2, window=window, learnable=not window, views=1) for seed, window in enumerate([8, None])
    ]
    return [encode_model(model)[:-32] for model in models]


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
