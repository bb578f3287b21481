"""mgm_load: one program that runs any bank from its bytes, and refuses bytes that are no sound model."""

import zlib
from functools import cache

import cffi
import numpy as np
import pytest
from msgspec.structs import replace

from tests.benchmarks import avr, cortex
from tests.models import random_model, random_samples, random_statistics, with_invariants, with_modes
from tests.paper_models import random_paper_model
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import compile_library
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.targets.c import loader_files

OK, NOT_A_MODEL, NEWER, WRONG_SIZE, DAMAGED, INVALID, TOO_LITTLE_MEMORY = range(7)
FUNCTIONS = {
    "int check(const void *bytes, size_t size)": "return mgm_check(bytes, size);",
    "int check_load(size_t room, const void *bytes, size_t size)": "return mgm_check_load(room, bytes, size);",
    "int near_miss(void *m)": "return mgm_near_miss(m);",
    "int near_confidence(void *m)": "return mgm_near_confidence(m);",
    "const uint8_t *stamped(void *m)": "return mgm_counts(m);",
    "size_t stamped_size(void *m)": "return mgm_counts_size(m);",
    "bool restored(void *m)": "return mgm_counts_restored(m);",
    "int restore(void *m, const char *saved, size_t size)": "return mgm_restore_counts(m, saved, size);",
    "bool adopt(void *m, const char *saved, size_t size)": "return mgm_adopt_counts(m, saved, size);",
    "bool lesson_ended(void *m)": "return mgm_lesson_ended(m);",
    "size_t needs(const void *bytes, size_t size)": "return mgm_memory_size(bytes, size);",
    "void *load(void *at, size_t room, const void *bytes, size_t size)": "return mgm_load(at, room, bytes, size);",
    "size_t learn(void *m, const int16_t *first, size_t count, int i)": "return mgm_learn_block(m, first, count, i);",
    "const char *name(void *m, int index)": "return mgm_class_name(m, index);",
    "const uint8_t *counts(void *m)": "return mgm_bare_counts(m);",
    "void tune(void *m, int level)": "mgm_set_sensitivity(m, level);",
    "bool decision(void *m, int32_t *row)": """
        *row++ = mgm_label(m), *row++ = mgm_event(m), *row++ = mgm_repetitions(m), *row++ = mgm_confidence(m);
        for (int slot = 0; slot < mgm_slots(m); slot++) *row++ = mgm_score(m, slot);
        return mgm_ready(m);""",
}
ffi = cffi.FFI()
ffi.cdef("".join(f"{head};" for head in FUNCTIONS))


@cache
def c():
    source = '#include "mgm_load.h"\n' + "\n".join(f"{head} {{ {body} }}" for head, body in FUNCTIONS.items())
    return ffi.dlopen(str(compile_library(loader_files() | {"loader.c": source})))


def aligned(content):
    buffer = ffi.new("uint32_t[]", len(content) // 4 + 1)
    ffi.memmove(buffer, content, len(content))
    return buffer


def check(content):
    return c().check(aligned(content), len(content))


def signed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


class Loaded:
    def __init__(self, model, content=None):
        content = content or model_bytes(model)
        self.bytes, self.row = aligned(content), ffi.new("int32_t[]", 4 + model.slots)
        self.room = c().needs(self.bytes, len(content))
        self.memory = ffi.new("uint8_t[]", b"\xa5" * (self.room + 64))
        assert c().load(self.memory + 1, self.room - 1, self.bytes, len(content)) == ffi.NULL
        assert c().check_load(self.room - 1, self.bytes, len(content)) == TOO_LITTLE_MEMORY
        assert c().check_load(self.room, self.bytes, len(content)) == OK
        self.handle = c().load(self.memory + 1, self.room, self.bytes, len(content))
        assert self.handle != ffi.NULL

    def push(self, samples, slot=-1, block=37):
        rows, done = [], 0
        while len(some := samples[done : done + block]):
            done += c().learn(self.handle, ffi.from_buffer("int16_t[]", some), len(some), slot)
            if c().decision(self.handle, self.row):
                rows.append([done, *self.row])
        assert bytes(self.memory[self.room + 1 : self.room + 64]) == b"\xa5" * 63
        return rows


def rows_of(decisions):
    return [[d.sample, d.index, d.event_index, d.repetitions, d.confidence, *d.scores] for d in decisions]


@pytest.mark.parametrize("seed", range(40))
def test_a_loaded_model_answers_as_the_reference_does(seed):
    classes, channels = [1, 2, 7, 8, 21][seed % 5], [3, 1, 6, 3, 20, 2, 3][seed % 7]
    model = random_model(seed, classes, channels, [32, None, 2, 128][seed % 4], learnable=seed % 3 == 0)
    if channels >= 3 and seed % 8 < 3:
        model = with_invariants(model, seed)
    if seed % 10 > 6 and not model.learns:
        model = with_modes(model)
    if channels >= 3 and seed % 2:
        model = replace(model, counter=counter_for(50))
    samples, sensitivity = random_samples(seed, 4000, channels), [50, 0, 100, 35, 70, 50][seed % 6]
    slot = model.slots - 1 if model.learns else None
    if seed % 4:
        reference, loaded = Stream(model, sensitivity), Loaded(model)
        c().tune(loaded.handle, sensitivity)
    else:
        eager = model.with_sensitivity(sensitivity)
        reference, loaded = Stream(eager), Loaded(eager)
        assert (eager.hash, reference.sensitivity) == (model.hash, sensitivity)
    expected = rows_of(reference.push_block(samples, slot).listed(model.all_labels))
    assert loaded.push(samples, -1 if slot is None else slot, block=seed + 1) == expected


def test_the_bytes_carry_the_labels_and_what_was_taught():
    model, samples = random_model(3, learnable=True).with_labels(['手首 "*/']), random_samples(3, 900)
    teacher = Stream(model)
    teacher.learn(samples, 3)
    model = model.with_taught(model.taught_labels, teacher.counts())
    loaded = Loaded(model)
    assert [ffi.string(c().name(loaded.handle, index)).decode() for index in range(4)] == list(model.all_labels)
    assert c().name(loaded.handle, 4) == c().name(loaded.handle, -1) == ffi.NULL
    assert bytes(c().counts(loaded.handle)[0 : len(model.counts)]) == model.counts
    assert loaded.push(samples) == rows_of(Stream(model).push(samples))


def test_cut_damaged_and_oversized_bytes_are_refused():
    content = model_bytes(random_model(1, views=2))
    assert check(content) == OK
    for place in range(len(content)):
        changed = bytearray(content)
        changed[place] ^= 1 << place % 8
        assert check(bytes(changed)) != OK
        assert check(content[:place]) == WRONG_SIZE
    assert check(content + bytes(4)) == check(content + b"\xff") == WRONG_SIZE
    assert check(content[:-5] + b"?" + content[-4:]) == DAMAGED
    assert check(signed(content[:4] + b"\3" + content[5:-4])) == NEWER
    assert check(np.random.default_rng(0).bytes(1000)) == NOT_A_MODEL
    assert check(signed(content[:8] + b"\xff" + content[9:-4])) == INVALID  # more channels than its memory holds


def test_a_paper_model_has_no_bytes():
    with pytest.raises(InputError, match="--format c"):
        model_bytes(random_paper_model(0))


def test_on_an_avr_a_loaded_model_decides_and_gives_its_labels_from_program_memory():
    require("avr-gcc")
    require("simavr")
    model, samples = replace(random_model(0, views=2), labels=("a", "bcd", "ef")), random_samples(0, 200)
    files = cortex.loading_harness(model, "MGM_HAS_BANK | MGM_HAS_STATISTICS")
    answers = avr.measure(files, samples).answers
    assert [each for each in answers if each != -2] == Stream(model).push_block(samples).index.tolist()

    letter = "int step(const int16_t *sample) { return mgm_name_byte(model, mgm_class_name(model, *sample)); }"
    files["harness.c"] = files["harness.c"].replace("int step(", "int unused(") + letter
    assert bytes(avr.measure(files, np.arange(3).repeat(3).reshape(3, 3)).answers) == b"abe"


@pytest.mark.parametrize("seed", range(4))
def test_the_quicker_code_for_the_usual_model_agrees_and_stays_near_a_compiled_one(seed):
    require("arm-none-eabi-gcc")
    model, samples = random_model(seed, classes=7, window=128, views=13), random_samples(seed, 2000)
    statistics = random_statistics(np.random.default_rng(seed), 7, 3, model.decider.way.hop)
    model = replace(model, scorer=replace(model.scorer, statistics=statistics))
    compiled, loaded = (
        cortex.measure(each(model), samples, block=32) for each in (cortex.harness, cortex.loading_harness)
    )
    assert loaded.answers == compiled.answers and loaded.mean < 1.7 * compiled.mean
    assert loaded.profile["mgm_usual_push"][0] > 0
    model = replace(model, counter=counter_for(50)) if seed % 2 else model
    assert Loaded(model).push(samples) == rows_of(Stream(model).push(samples))
