// An Uno with an MPU-6050 on A4 (SDA) and A5 (SCL).
#include <Wire.h>
#include <avr/sleep.h>

#include "app.h"
#include "mpu6050.h"

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    Serial.begin(115200);
    Wire.begin();
    Wire.setClock(400000);
    Wire.setWireTimeout(3000, true);
    delay(100);  // the sensor's start-up
    app_start();
}

void loop() { app_step(); }

bool board_serial_read(uint8_t *byte) {
    int next = Serial.read();
    *byte = (uint8_t)next;
    return next >= 0;
}

void board_serial_write(uint8_t byte) { Serial.write(byte); }

uint32_t board_millis() { return millis(); }

bool i2c_write(uint8_t address, uint8_t reg, uint8_t value) {
    Wire.beginTransmission(address);
    Wire.write(reg);
    Wire.write(value);
    return Wire.endTransmission() == 0;
}

bool i2c_read(uint8_t address, uint8_t reg, uint8_t *bytes, uint8_t count) {
    Wire.beginTransmission(address);
    Wire.write(reg);
    if (Wire.endTransmission(false) != 0 || Wire.requestFrom(address, count) != count) return false;
    while (count--) *bytes++ = (uint8_t)Wire.read();
    return true;
}

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native) { return mpu6050_start(wanted, native); }

board_reading_t board_sensor_read(int16_t sample[3]) { return mpu6050_read(sample); }

// The LED is lit while a motion is recognised.
void board_show(const char *text) { digitalWrite(LED_BUILTIN, *text && (text[1] || !strchr("?!", *text))); }

// The timer behind millis() wakes the chip every millisecond, and so does a serial byte.
void board_sleep() {
    set_sleep_mode(SLEEP_MODE_IDLE);
    if (!Serial.available()) sleep_mode();
}
