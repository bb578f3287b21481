import numpy as np
import pytest

from tests.boards import require_emulator
from tests.models import random_model, random_samples
from tests.simulated.host import Host
from tests.simulated.uno import Uno
from tinymgm import bridge
from tinymgm.device.ports import open_port
from tinymgm.emulators import emulate
from tinymgm.reference import Stream
from tinymgm_codegen.build.images import intel_hex
from tinymgm_codegen.build.toolchains import compile_sketch
from tinymgm_codegen.targets.export import write_package

MODEL = random_model(3, views=6)
SAWTOOTH = (80 * (np.arange(1, 201) % 25) - 1000).astype(np.int16)[:, None].repeat(3, axis=1)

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


def test_a_sketch_with_two_models_that_prints_answers_verify(tmp_path):
    require_emulator("uno")
    write_package(MODEL, "wave", "arduino", tmp_path / "libraries/wave")
    write_package(random_model(4, views=2), "other", "arduino", tmp_path / "libraries/other")
    sketch = tmp_path / "libraries/wave/examples/Classify/Classify.ino"
    second = "#include <other.h>\nother_state_t second;\nvoid setup() { other_init(&second);"
    sketch.write_text(sketch.read_text().replace("void setup() {", second))
    (tmp_path / "a.elf").write_bytes(compile_sketch("arduino:avr:uno", sketch, tmp_path / "libraries"))
    with emulate("uno", tmp_path / "a.elf") as port:
        with open_port(port) as serial:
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
