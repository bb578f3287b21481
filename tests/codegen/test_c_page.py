"""The programs in docs/c-api.md, built and run."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.codegen.test_export import run, write
from tests.codegen.test_model_file import VERSION_2
from tests.models import random_model, random_samples
from tests.test_docs import ROOT, blocks
from tinymgm.demo.gestures import as_recorded, gesture, pause
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import desktop_compiler
from tinymgm_codegen.model.block import model_bytes
from tinymgm_codegen.model.file import load_model
from tinymgm_codegen.targets.c import c_files, class_constants, loader_files

BY_SAMPLE, BY_FIFO, ENROL, UPDATE = blocks(ROOT / "docs/c-api.md", "c")
MODEL, SAMPLES = random_model(40, 4, window=16, views=6), random_samples(40, 3000)
START = f"""#include <stdio.h>
#include <stdint.h>
static const int16_t input[] = {{{",".join(map(str, SAMPLES.ravel()))}}};
static void show(const char *label) {{ puts(label); }}
"""


def printed(folder, files, source):
    write(folder, files | {"main.c": START + source})
    sources = [name for name in ("main.c", "wave.c") if (folder / name).exists()]
    run(folder, *desktop_compiler(), "-O2", "-I.", *sources, "-o", "program.exe")
    return run(folder, folder / "program.exe").decode().split()


def known_labels(model, sensitivity=50):
    return [decision.label for decision in Stream(model, sensitivity).push(SAMPLES) if decision.label]


@pytest.mark.parametrize("call", ["on_sample(input + 3 * at++)", "on_fifo(input + 3 * at, 30), at += 30"])
@pytest.mark.parametrize("sensitivity", [50, 0])
def test_samples_and_blocks_give_the_references_labels(tmp_path, call, sensitivity):
    main = f"""int main(void) {{
        setup();
        if ({sensitivity} != 50) wave_set_sensitivity(&state, {sensitivity});
        for (int at = 0; at < 3000;) {call};
    }}"""
    assert len(known_labels(MODEL, 0)) < len(known_labels(MODEL, 50))
    assert printed(tmp_path, c_files(MODEL, "wave"), BY_SAMPLE + BY_FIFO + main) == known_labels(MODEL, sensitivity)


def test_a_damaged_update_leaves_the_model_before_it_running(tmp_path):
    content = model_bytes(MODEL)
    words = ",".join(f"{word}U" for word in memoryview(content).cast("I"))
    main = f"""static const uint32_t bytes[] = {{{words}}};
    int main(void) {{
        if (!on_update(bytes, sizeof bytes)) return 1;
        for (size_t at = 0; at < 3000;) {{
            at += mgm_push_block(model, input + 3 * at, 3000 - at);
            if (mgm_ready(model) && mgm_label(model) != MGM_UNKNOWN) show(mgm_class_name(model, mgm_label(model)));
            if (on_update(bytes, sizeof bytes - 4)) return 1;
        }}
    }}"""
    assert printed(tmp_path, loader_files(), UPDATE + main) == known_labels(MODEL)


def test_each_class_has_a_constant_of_its_own(tmp_path):
    model = replace(MODEL, labels=("Wave", "café au lait", "wave", "走路"))
    assert class_constants(model.labels) == ["WAVE_0", "CAFE_AU_LAIT", "WAVE_2", "3"]
    main = """#include "wave.h"
    int main(void) { printf("%d %d %d", WAVE_CLASS_WAVE_2, WAVE_CLASS_CAFE_AU_LAIT, WAVE_CLASS_3); }"""
    assert printed(tmp_path, c_files(model, "wave"), main) == ["2", "1", "3"]


def test_an_enrolled_wearer_keeps_their_lessons_in_a_model_whose_classes_have_moved(tmp_path):
    model, rng = load_model(VERSION_2 / "lessons.mgm"), np.random.default_rng(0)
    model = model.with_taught((), bytes(len(model.counts)))
    parts = [part for label in model.labels for _ in range(3) for part in (gesture(label, rng), pause(2))]
    samples = np.rint(as_recorded([pause(2), *parts], None, rng).samples).astype(np.int16)
    wearer = f"""static const int16_t worn[] = {{{",".join(map(str, samples.ravel()))}}};
    static size_t next;
    static bool read_sample(int16_t *sample) {{
        for (int axis = 0; axis < 3 && next < {samples.size}; axis++) sample[axis] = worn[next++];
        return next < {samples.size};
    }}
    static void prompt(const char *label) {{ (void)label; }}
    static void save(const uint8_t *bytes, size_t size) {{ while (size--) printf("%d ", *bytes++); }}
    """
    program = BY_SAMPLE + wearer + ENROL
    saved = printed(tmp_path, c_files(model, "wave"), program + "int main(void) { enrol(); }")
    lengths = np.array(saved[-len(model.counts) :], int).reshape(model.slots, -1, 124)[..., 0]
    assert (lengths > 0).sum(axis=1).tolist() == [3, 3, 3, 0]

    moved = replace(model, labels=("punch", "twist", "circle"))
    main = f"""static const uint8_t stored[] = {{{",".join(saved)}}};
    int main(void) {{
        for (size_t at = 0; at < sizeof stored; at++) wave_counts()[at] = stored[at];
        if (wave_counts_restored()) return 1;
        on_boot(stored, sizeof stored);
        save(wave_counts(), WAVE_COUNTS_SIZE);
    }}"""
    before, after = (
        np.array(each[-len(model.counts) :]).reshape(model.slots, -1).tolist()
        for each in (saved, printed(tmp_path, c_files(moved, "wave"), program + main))
    )
    assert after == [before[1], before[2], before[0], before[3]]
