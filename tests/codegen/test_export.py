"""The exported C, as a firmware engineer builds it."""

import subprocess

import pytest
from msgspec.structs import replace

from tests.firmware.scorer.test_lessons import learner
from tests.models import random_machine, random_model, random_samples, with_invariants, with_modes
from tests.paper_models import random_paper_model
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import desktop_compiler
from tinymgm_codegen.errors import InputError
from tinymgm_codegen.model.counter import counter_for
from tinymgm_codegen.targets.c import c_files, loader_files

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror", "-O2", "-I."]
ARM_GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"]
LOADER = {
    "loader.c": '#include "mgm_load.h"\nmgm_t *load(void *at, size_t size) { return mgm_load(at, 99, at, size); }\n'
}
AWKWARD = ('*/ "x"', "10", "2", "Jumping up&down", "a\\\nb??/", "走路")
MODELS = {
    "fixed": random_model(0, classes=7, views=24),
    "small": random_model(1, classes=2, channels=1, window=None, views=1),
    "everything": replace(random_model(2, classes=20, channels=6, learnable=True, views=18), counter=counter_for(50)),
    "lessons": learner(3),
    "machine": random_machine(4),
    "turned": with_modes(with_invariants(random_model(109, classes=4, views=8))),
}
PAPER_MODELS = {
    "separate": random_paper_model(0, classes=6, trained=60, capacity=200, pools=True),
    "joint": random_paper_model(1, window=None, joint=True, dimension=5, tau=3, trained=60),
    "narrow": random_paper_model(2, classes=1, channels=1, dimension=1, radius=0, capacity=200),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def run(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
@pytest.mark.parametrize("name", MODELS | PAPER_MODELS)
@pytest.mark.parametrize("compiler", [["gcc"], ["clang"], ["avr-gcc", "-mmcu=atmega328p"]])
def test_it_builds_without_a_warning(tmp_path, compiler, name, language):
    require(compiler[0])
    write(tmp_path, c_files((MODELS | PAPER_MODELS)[name], name))
    run(tmp_path, *compiler, *language, *STRICT, "-c", f"{name}.c")


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
@pytest.mark.parametrize("compiler", [["gcc"], ["clang"], ["avr-gcc", "-mmcu=atmega328p"], ARM_GCC])
def test_the_loader_builds_without_a_warning(tmp_path, compiler, language):
    require(compiler[0])
    write(tmp_path, loader_files() | LOADER)
    run(tmp_path, *compiler, *language, *STRICT, "-c", "loader.c")


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os", "-O3"])
def test_it_needs_no_library_so_no_heap_float_or_division(tmp_path, level):
    require("arm-none-eabi-gcc", "arm-none-eabi-nm")
    programs = {name: c_files(model, name) for name, model in MODELS.items()} | {"loader": loader_files() | LOADER}
    for name, files in programs.items():
        write(tmp_path, files)
        run(tmp_path, *ARM_GCC, *STRICT, level, "-c", f"{name}.c")
        assert run(tmp_path, "arm-none-eabi-nm", "--undefined-only", f"{name}.o") == b""


def test_two_models_interleave_in_one_program_of_c_and_cpp(tmp_path):
    first, second = random_model(3, learnable=True), random_model(4, classes=9, window=16)
    samples = random_samples(3, 400)
    both = '#include "one.h"\n#include "two.h"\n#include "one.h"\n'
    write(tmp_path, c_files(first, "one") | c_files(second, "two"))
    step = """extern "C" bool step_two(two_state_t *state, const int16_t *sample) { return two_push(state, sample); }"""
    main = """#include <stdio.h>
    bool step_two(two_state_t *state, const int16_t *sample);
    static const int16_t samples[] = {SAMPLES};
    void show(int at, int model, int label, long score) { printf("%d %d %d %ld\\n", at / 3 + 1, model, label, score); }
    int main(void) {
        one_state_t one; two_state_t two;
        one_init(&one); two_init(&two);
        for (int at = 0; at < 1200; at += 3) {
            if (one_push(&one, samples + at)) show(at, 1, one_label(&one), one_score(&one, 0));
            if (step_two(&two, samples + at)) show(at, 2, two_label(&two), two_score(&two, 0));
        }
    }""".replace("SAMPLES", ",".join(map(str, samples.ravel())))
    write(tmp_path, {"step.cpp": both + step, "main.c": both + main})
    run(tmp_path, *desktop_compiler(), "-O2", "-I.", "main.c", "step.cpp", "one.c", "two.c", "-o", "program.exe")
    printed = [tuple(map(int, line.split())) for line in run(tmp_path, tmp_path / "program.exe").splitlines()]
    decisions = [(number, each) for number, model in ((1, first), (2, second)) for each in Stream(model).push(samples)]
    assert printed == sorted((each.sample, number, each.index, each.scores[0]) for number, each in decisions)


def test_labels_stay_text_and_keep_their_order(tmp_path):
    main = """#include <stdio.h>
    #include "m.h"
    int main(void) { for (int index = 0; m_class_name(index); index++) printf("%s|", m_class_name(index)); }"""
    write(tmp_path, c_files(replace(random_model(5, classes=len(AWKWARD)), labels=AWKWARD), "m") | {"main.c": main})
    run(tmp_path, *desktop_compiler(), "-std=c99", "-O2", "-I.", "main.c", "m.c", "-o", "program.exe")
    assert tuple(run(tmp_path, tmp_path / "program.exe").decode().replace("\r", "").split("|")[:-1]) == AWKWARD


@pytest.mark.parametrize("name", ["", "2fast", "my model", "../up", "mgm", "MGM_bank", "stdint", "é"])
def test_a_name_that_would_not_compile_is_refused(name):
    with pytest.raises(InputError, match="--name"):
        c_files(MODELS["small"], name)
