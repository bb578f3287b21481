// An Uno with an MPU-6050 on A4 (SDA) and A5 (SCL).
#include <Wire.h>
#include <avr/power.h>
#include <avr/sleep.h>

#include "app.h"
#include "mpu6050.h"

// The LED is lit for a few seconds after a motion is recognised. At an event it first goes dark for a moment.
static const uint16_t LIT_MS = 3000, BLINK_MS = 100;
static bool recognised;
static uint32_t changed_at;
static uint16_t lit_from, lit_until;  // when the LED goes on and off, in milliseconds after `changed_at`

static void update_led() {
    const uint32_t elapsed = millis() - changed_at;
    if (elapsed >= lit_until) lit_until = 0;
    digitalWrite(LED_BUILTIN, elapsed >= lit_from && lit_until);
}

static void light_led(uint16_t from, uint16_t until) {
    changed_at = millis();
    lit_from = from;
    lit_until = until;
    update_led();
}

void setup() {
    ADCSRA = 0;  // stops the analogue-to-digital converter, which must be done before its clock is cut
    power_adc_disable();
    power_spi_disable();
    power_timer1_disable();
    power_timer2_disable();
    pinMode(LED_BUILTIN, OUTPUT);
    Serial.begin(115200);
    Wire.begin();
    Wire.setClock(400000);
    Wire.setWireTimeout(3000, true);
    delay(100);  // the MPU-6050 does not answer until 100 ms after power-up
    app_start();
}

void loop() {
    app_step();
    update_led();
}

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

board_reading_t board_sensor_read(int16_t *sample) { return mpu6050_read(sample); }

void board_show(const char *text, bool) {
    recognised = *text && (text[1] || !strchr("?!", *text));
    light_led(0, recognised ? LIT_MS : 0);
}

void board_event(uint8_t, const char *, uint8_t) { light_led(BLINK_MS, recognised ? LIT_MS : 3 * BLINK_MS); }

// Any deeper sleep than idle would stop the UART, and the timer behind millis(), which wakes the chip every millisecond.
void board_sleep(uint16_t milliseconds) {
    set_sleep_mode(SLEEP_MODE_IDLE);
    for (const uint32_t start = millis(); millis() - start < milliseconds && !Serial.available();) sleep_mode();
}
