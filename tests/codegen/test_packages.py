import json
import os
import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

from tests.boards import require_emulator
from tests.commands import tinymgm
from tests.models import random_model, random_samples
from tests.simulated.host import Host
from tests.simulated.uno import Uno
from tests.tools import require
from tinymgm import bridge
from tinymgm.cli.commands.export import export
from tinymgm.emulators import emulate
from tinymgm.reference import Stream
from tinymgm_codegen.build.desktop import desktop_compiler, run_compiler
from tinymgm_codegen.build.images import intel_hex
from tinymgm_codegen.build.toolchains import compile_sketch
from tinymgm_codegen.model.file import save_model
from tinymgm_codegen.targets.c import c_files
from tinymgm_codegen.targets.packages import FORMATS, default_name, write_package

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
# A sensor that lies flat and is pushed ever harder, by a milli-g a millisecond.
MOTION = """
#include <Arduino.h>
static unsigned long sampled_at;
static bool is_due() { return micros() - sampled_at >= PERIOD_US && (sampled_at += PERIOD_US); }
"""
ARDUINO_IMU = """
struct Imu {
    int begin() { return 1; }
    int accelerationAvailable() { return is_due(); }
    int readAcceleration(float &x, float &y, float &z) { x = sampled_at / 1e6, y = 0, z = 1; return 1; }
} IMU;
"""
SEEED_IMU = """
enum status_t { IMU_SUCCESS };
enum { I2C_MODE, LSM6DS3_ACC_GYRO_STATUS_REG = 0x1E };
struct LSM6DS3 {
    LSM6DS3(uint8_t, uint8_t) {}
    struct { uint8_t gyroEnabled; uint16_t accelRange, accelSampleRate; } settings;
    status_t begin() { return IMU_SUCCESS; }
    status_t readRegister(uint8_t *value, uint8_t) { *value = is_due(); return IMU_SUCCESS; }
    float readFloatAccelX() { return sampled_at / 1e6; }
    float readFloatAccelY() { return 0; }
    float readFloatAccelZ() { return 1; }
};
"""


def run_export(tmp_path, *options, stem="model"):
    save_model(MODEL, tmp_path / f"{stem}.mgm")
    return tinymgm("export", f"{tmp_path}/{stem}.mgm", "-o", f"{tmp_path}/out", *options)


def assert_prints_the_references_labels(program, model):
    stream = Stream(model)
    decisions = stream.push(SAWTOOTH[: 2 * (model.window or 100)]) + ([] if model.window else [stream.finish()])
    printed = subprocess.run([program], capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.splitlines() == [decision.label or "unknown" for decision in decisions]


def test_format_c_is_the_flat_folder_named_after_the_file(tmp_path):
    assert run_export(tmp_path, stem="my wrist-2").exit_code == 0
    written = {path.name: path.read_text("utf-8") for path in (tmp_path / "out").iterdir()}
    assert written == c_files(MODEL, "my_wrist_2")


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("walk", "walk"),
        ("10k", "model_10k"),
        ("走路", "model"),
        ("café", "cafe"),
        ("mgm", "model_mgm"),
        ("x" * 99, "x" * 40),
    ],
)
def test_default_names_are_valid(stem, name):
    assert default_name(stem) == name


def test_the_command_offers_every_format():
    assert list(next(each for each in export.params if each.name == "layout").type.choices) == list(FORMATS)


@pytest.mark.parametrize("options", [["--name", "../up"], ["--name", ""], ["--name", "board", "--format", "arduino"]])
def test_a_bad_name_writes_nothing(tmp_path, options):
    result = run_export(tmp_path, *options)
    assert result.exit_code == 1 and "--name" in result.output and not (tmp_path / "out").exists()


def test_an_edited_example_is_kept(tmp_path):
    run_export(tmp_path, "--format", "arduino")
    sketch = tmp_path / "out/examples/Classify/Classify.ino"
    sketch.write_text("mine")
    assert json.loads(run_export(tmp_path, "--format", "arduino", "--json").stdout)["kept"] == [str(sketch)]
    assert sketch.read_text() == "mine"


@pytest.mark.parametrize("layout", ["arduino", "platformio", "zephyr", "esp-idf"])
def test_a_library_does_not_overwrite_another_projects_files(tmp_path, layout):
    assert run_export(tmp_path, "--format", layout).exit_code == 0
    assert run_export(tmp_path, "--format", layout).exit_code == 0
    (tmp_path / "out/src/model.h").unlink()
    result = run_export(tmp_path, "--format", layout, "--name", "other")
    assert result.exit_code == 1 and "folder of its own" in result.output
    assert not (tmp_path / "out/src/other.h").exists()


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


def test_a_sketch_with_two_models_that_prints_answers_verify(tmp_path):
    require_emulator("uno")
    write_package(MODEL, "wave", "arduino", tmp_path / "libraries/wave")
    write_package(random_model(4, views=2), "other", "arduino", tmp_path / "libraries/other")
    sketch = tmp_path / "libraries/wave/examples/Classify/Classify.ino"
    second = "#include <other.h>\nother_state_t second;\nvoid setup() { other_init(&second);"
    sketch.write_text(sketch.read_text().replace("void setup() {", second))
    (tmp_path / "a.elf").write_bytes(compile_sketch("arduino:avr:uno", sketch, tmp_path / "libraries"))
    with emulate("uno", tmp_path / "a.elf") as port:
        with bridge.ports.open_port(port) as serial:
            serial.timeout = 20
            printed = serial.readline().decode().strip()
        assert printed == (Stream(MODEL).push(SAWTOOTH)[0].label or "unknown")
        assert bridge.verify(MODEL, [random_samples(0, 500)], port).passed


@pytest.mark.parametrize(
    ("example", "header", "text", "rate_hz"),
    [
        ("Nano33BLESense", "Arduino_LSM9DS1.h", ARDUINO_IMU, 119),
        ("Nano33BLESenseRev2", "Arduino_BMI270_BMM150.h", ARDUINO_IMU, 100),
        ("XiaoNRF52840Sense", "LSM6DS3.h", SEEED_IMU, 104),
    ],
    ids=["nano", "nano-rev2", "xiao"],
)
def test_the_wearable_sketches_run_on_an_avr_with_stand_in_sensors(tmp_path, example, header, text, rate_hz):
    require_emulator("uno")
    write_package(MODEL, "wave", "arduino", tmp_path / "wave")
    (tmp_path / "imu").mkdir()
    (tmp_path / "imu" / header).write_text(f"#define PERIOD_US {round(1e6 / rate_hz)}\n{MOTION}{text}")
    sketch = tmp_path / f"wave/examples/{example}/{example}.ino"
    (tmp_path / "a.hex").write_text(intel_hex(compile_sketch("arduino:avr:uno", sketch, tmp_path)))
    host = Host(Uno("uno", tmp_path / "a.hex", None))
    host.listen(1)
    x, y, z = host.samples().T
    assert abs(np.diff(x).mean() - 20) < 0.1 and set(y) == {0} and set(z) == {1000} and host.decisions()
