import numpy as np
import pytest

from tests.boards import require_emulator
from tests.models import random_model, random_samples
from tests.simulated.bench import shake_model, with_gyroscope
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
SIX_CHANNELS = with_gyroscope(random_model(3, channels=6, views=6))
SAWTOOTH = (80 * (np.arange(1, 201) % 25) - 1000).astype(np.int16)[:, None].repeat(3, axis=1)

# A sensor that lies flat and is pushed ever harder, by a milli-g a millisecond.
MOTION = """
#include <Arduino.h>
static unsigned long sampled_at;
static bool is_due() { return micros() - sampled_at >= PERIOD_US && (sampled_at += PERIOD_US); }
"""
# As in Arduino's BMI270 library, asking for one flag clears both. The gyroscope's is raised between two accelerations.
ARDUINO_IMU = """
struct Imu {
    int begin() { return 1; }
    int accelerationAvailable() { return is_due(); }
    int readAcceleration(float &x, float &y, float &z) { x = sampled_at / 1e6, y = 0, z = 1; return 1; }
    int gyroscopeAvailable() { return 0; }
    int readGyroscope(float &x, float &y, float &z) { x = 90, y = 0, z = -2000; return 1; }
} IMU;
"""
SEEED_IMU = """
enum status_t { IMU_SUCCESS };
enum { I2C_MODE, LSM6DS3_ACC_GYRO_STATUS_REG = 0x1E };
struct LSM6DS3 {
    LSM6DS3(uint8_t, uint8_t) {}
    struct { uint8_t gyroEnabled; uint16_t accelRange, accelSampleRate, gyroRange, gyroSampleRate; } settings;
    status_t begin() { return IMU_SUCCESS; }
    status_t readRegister(uint8_t *value, uint8_t) { *value = is_due(); return IMU_SUCCESS; }
    float readFloatAccelX() { return sampled_at / 1e6; }
    float readFloatAccelY() { return 0; }
    float readFloatAccelZ() { return 1; }
    float readFloatGyroX() { return 90 * settings.gyroEnabled; }
    float readFloatGyroY() { return 0; }
    float readFloatGyroZ() { return -2000; }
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
    ("example", "header", "text", "rate_hz", "model"),
    [
        ("Nano33BLESense", "Arduino_LSM9DS1.h", ARDUINO_IMU, 119, MODEL),
        ("Nano33BLESenseRev2", "Arduino_BMI270_BMM150.h", ARDUINO_IMU, 100, SIX_CHANNELS),
        ("XiaoNRF52840Sense", "LSM6DS3.h", SEEED_IMU, 104, SIX_CHANNELS),
    ],
    ids=["nano", "nano-rev2", "xiao"],
)
def test_the_wearable_sketches_run_on_an_avr_with_stand_in_sensors(tmp_path, example, header, text, rate_hz, model):
    require_emulator("uno")
    write_package(model, "wave", "arduino", tmp_path / "wave")
    (tmp_path / "imu").mkdir()
    (tmp_path / "imu" / header).write_text(f"#define PERIOD_US {round(1e6 / rate_hz)}\n{MOTION}{text}")
    sketch = tmp_path / f"wave/examples/{example}/{example}.ino"
    (tmp_path / "a.hex").write_text(intel_hex(compile_sketch("arduino:avr:uno", sketch, tmp_path)))
    host = Host(Uno("uno", tmp_path / "a.hex", None))
    host.listen(1)
    x, y, z, *turning = host.samples().T
    assert [set(axis) for axis in turning] == ([] if model is MODEL else [{1571}, {0}, {-32767}])
    assert abs(np.diff(x).mean() - 20) < 0.1 and set(y) == {0} and set(z) == {1000} and host.decisions()


SHAKEN_TWELVE_TIMES = """
#include <wave_link.h>
bool read_sensor(float &x, float &y, float &z) {
    static int count;
    x = count / 60 < 12 && count % 60 >= 20 && count % 60 < 40 ? sin(count * 0.55) : 0, y = 0, z = 1;
    return count < 800 && ++count;
}
void act(int index, const char *label, int confidence) {
    Serial.println(String(index) + ' ' + label + ' ' + confidence);
}
void setup() {
    Serial.begin(115200);
    tinymgm::on_event(act);
    tinymgm::begin(Serial, {50, 4, read_sensor}, nullptr);
}
void loop() { tinymgm::run(); }
"""


def test_twelve_gestures_of_one_class_give_twelve_callbacks(tmp_path):
    require_emulator("uno")
    write_package(shake_model(), "wave", "arduino", tmp_path / "wave")
    sketch = tmp_path / "wave/examples/Classify/Classify.ino"
    sketch.write_text(SHAKEN_TWELVE_TIMES)
    (tmp_path / "a.hex").write_text(intel_hex(compile_sketch("arduino:avr:uno", sketch, tmp_path)))
    board = Uno("uno", tmp_path / "a.hex", None)
    board.run(1.5)
    count = np.arange(800)
    x = np.where((count < 720) & (count % 60 >= 20) & (count % 60 < 40), np.sin(count * 0.55), 0)
    samples = np.rint(1000 * np.column_stack([x, 0 * x, 0 * x + 1])).astype(np.int16)
    expected = [f"0 class000 {each.confidence}" for each in Stream(shake_model()).push(samples) if each.event]
    assert len(expected) == 12 and board.output.decode().splitlines() == expected


def test_a_sketch_links_on_a_core_that_keeps_serial_in_the_tinyusb_library(tmp_path):
    """The tools link a library only if one of its headers is included."""
    require_emulator("uno")
    write_package(MODEL, "wave", "arduino", tmp_path / "wave")
    (tmp_path / "usb").mkdir()
    (tmp_path / "usb/Adafruit_TinyUSB.h").write_text("")
    (tmp_path / "usb/usb.cpp").write_text("#include <Arduino.h>\nHardwareSerial &UsbSerial = Serial;\n")
    core = "#include <Arduino.h>\n#define USE_TINYUSB\nextern HardwareSerial &UsbSerial;\n#define Serial UsbSerial\n"
    sketch = tmp_path / "wave/examples/Classify/Classify.ino"
    sketch.write_text(core + sketch.read_text())
    assert compile_sketch("arduino:avr:uno", sketch, tmp_path)
