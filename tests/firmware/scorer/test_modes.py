"""A machine's model in C, compiled and loaded, against the reference."""

from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from tests.benchmarks import avr, cortex
from tests.firmware.test_load import INVALID, OK, Loaded, check, rows_of, signed
from tests.firmware.test_scorer import assert_same
from tests.models import random_machine, random_samples
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm.reference.modes import level_of, levels_of
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.model.layout import HEADER

# classes, channels, blocks in a tick, low octaves
SHAPES = [(1, 1, 1, 0), (3, 3, 12, 3), (13, 3, 7, 5), (120, 2, 2, 1), (2, 20, 4, 2), (4, 6, 64, 8), (2, 128, 1, 8)]


def test_levels_are_logarithms_and_a_tone_lands_in_its_band():
    assert level_of(np.array([0, 1, 3, 9, 45, 2**30]), 3).tolist() == [0, 8, 16, 32, 64, 255]
    for band in range(1, 8):
        tone = np.rint(1000 * np.sin(np.pi * (band + 0.5) / 8 * np.arange(512)))
        assert levels_of(tone.reshape(1, -1, 1), 0)[0, 0, 1:].argmax() + 1 == band


@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)), ids=str)
def test_compiled_and_loaded_models_agree(seed, shape):
    model, samples = random_machine(seed, *shape), random_samples(seed, 8000, shape[1])
    if shape[1] == 3:
        model = replace(model, counter=counter_for(50))
    if seed < 5:
        assert_same(model, samples, seed)
    for block in (1, 13, 5000):
        assert Loaded(model).push(samples, block=block) == rows_of(Stream(model).push(samples))


def test_agreement_covers_unknown_windows_and_classes_that_are_close():
    decisions = assert_same(random_machine(1, modes=60), random_samples(1, 20_000))
    assert {decision.index for decision in decisions} == {-1, 0, 1, 2}
    assert len({decision.scores for decision in decisions}) > 30


def test_the_longest_tick_of_the_largest_samples_overflows_nothing():
    model = random_machine(0, channels=1, blocks=4096, low_octaves=8, modes=3)
    squares = [np.where(np.arange(32768) >> shift & 1, 32767, -32768) for shift in (0, 3, 10, 15)]
    samples = np.concatenate(squares).astype(np.int16)[:, None]
    middles = levels_of(samples.reshape(4, -1, 1)[1:], 8).astype(np.uint8)
    model = replace(model, scorer=replace(model.scorer, middles=middles, weights=np.full_like(middles, 255)))
    assert Loaded(model).push(samples, block=1000) == rows_of(Stream(model).push(samples))


def test_bytes_that_would_reach_outside_their_memory_are_refused():
    content = model_bytes(random_machine(0))
    modes = HEADER.unpack_from(content)[-7]
    assert check(content) == OK and content[4] == 2  # so that a loader without modes says that they are newer
    # The parts, the way, the channels, the tick, the low octaves, a mode's size, and the first mode's class.
    for place, value in [(5, 65), (6, 1), (8, 4), (20, 30), (21, 128), (modes, 3), (modes + 2, 0), (modes + 4, 3)]:
        assert check(signed(content[:place] + bytes([value]) + content[place + 1 : -4])) == INVALID


@pytest.mark.parametrize("harness", [cortex.harness, partial(cortex.loading_harness, parts="MGM_HAS_MODES")])
def test_it_agrees_where_an_int_has_16_bits(harness):
    require("avr-gcc")
    require("simavr")
    model, samples = random_machine(4, modes=12), random_samples(4, 1200)
    files, expected = harness(model), Stream(model).push(samples)
    # The harness answers with the label, so the confidence and a score are made to stand in for it.
    for prefix, stream in (("mgm", "model"), ("model", "&state")):
        told = f"({prefix}_confidence({stream}) + {prefix}_score({stream}, 1) / 16) % 101"
        files["harness.c"] = files["harness.c"].replace(f"{prefix}_label({stream})", told)
    answers = [each for each in avr.measure(files, samples, 32).answers if each != -2]
    assert answers == [(each.confidence + each.scores[1] // 16) % 101 for each in expected]
