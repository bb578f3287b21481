import json
import os
import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

from tests.models import random_model
from tests.tools import require
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import desktop_compiler, run_compiler
from tinymgm_codegen.targets.export import write_package

MODEL = random_model(3, views=6)
SAWTOOTH = (80 * (np.arange(1, 201) % 25) - 1000).astype(np.int16)[:, None].repeat(3, axis=1)

# Stand-ins for the few calls that the packages make of each SDK, which itself is not at hand.
ZEPHYR = """
file(STRINGS ${CMAKE_SOURCE_DIR}/prj.conf setting)
string(REPLACE "=y" "" setting ${setting})
set(${setting} ON)
enable_language(C)
add_executable(app)
macro(zephyr_library_named name)
endmacro()
macro(zephyr_library_sources)
  target_sources(app PRIVATE ${ARGN})
endmacro()
macro(zephyr_include_directories)
  target_include_directories(app PRIVATE ${ARGN})
endmacro()
add_subdirectory(${ZEPHYR_EXTRA_MODULES}/zephyr module)
"""
ESP_IDF = """
enable_language(C)
file(WRITE ${CMAKE_BINARY_DIR}/start.c "void app_main(void); int main(void) { app_main(); }")
add_executable(app ${CMAKE_BINARY_DIR}/start.c)
function(idf_component_register)
  cmake_parse_arguments(GIVEN "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  target_sources(app PRIVATE ${GIVEN_SRCS})
  target_include_directories(app PRIVATE ${GIVEN_INCLUDE_DIRS})
endfunction()
add_subdirectory(${EXTRA_COMPONENT_DIRS} component)
add_subdirectory(main)
"""


def assert_prints_the_references_labels(program, model):
    stream = Stream(model)
    decisions = stream.push(SAWTOOTH[: 2 * (model.window or 100)]) + ([] if model.window else [stream.finish()])
    printed = subprocess.run([program], capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.splitlines() == [decision.label or "unknown" for decision in decisions]


@pytest.mark.parametrize("window", [32, None])
def test_the_platformio_example_runs(tmp_path, window):
    model = random_model(3, window=window)
    model = replace(model, labels=('*/ "x"', "%s", "走路"), signal=replace(model.signal, channels=("*/", "y\n", "??/")))
    write_package(model, "wave", "platformio", tmp_path)
    assert json.loads((tmp_path / "library.json").read_text())["headers"] == "wave.h"
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-Isrc", "-o", "app.exe"]
    run_compiler([*desktop_compiler(), *flags, "src/wave.c", "examples/classify/src/main.c"], tmp_path)
    assert_prints_the_references_labels(tmp_path / "app.exe", model)


@pytest.mark.parametrize(
    ("layout", "example", "sdk_file", "sdk"),
    [
        ("zephyr", "samples/classify", "ZephyrConfig.cmake", ZEPHYR),
        ("esp-idf", "examples/classify", "tools/cmake/project.cmake", ESP_IDF),
    ],
    ids=["zephyr", "esp-idf"],
)
def test_the_cmake_examples_run_on_stand_ins_for_their_sdks(tmp_path, layout, example, sdk_file, sdk):
    require("cmake", "make", "cc")
    write_package(MODEL, "wave", layout, tmp_path / "wave")
    (tmp_path / "sdk" / sdk_file).parent.mkdir(parents=True)
    (tmp_path / "sdk" / sdk_file).write_text(sdk)
    environment = os.environ | dict.fromkeys(("ZEPHYR_BASE", "IDF_PATH"), f"{tmp_path}/sdk")
    for arguments in (["-S", f"wave/{example}", "-B", "build"], ["--build", "build"]):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, env=environment, check=True)
    assert_prints_the_references_labels(tmp_path / "build/app", MODEL)
