#include "arduino_link.h"

#include "app.h"
#include "board.h"
#include "mgm_protocol.h"

static const uint32_t HOST_GONE_MS = 1000;

static Stream *port;
static tinymgm::Sensor fitted;
static void (*display)(const char *text);
static void (*action)(int index, const char *label, int confidence);
static bool reads_gyroscope;

void tinymgm::begin(Stream &serial, const Sensor &sensor, void (*show)(const char *text))
{
    port = &serial;
    fitted = sensor;
    display = show;
    app_start();
}

void tinymgm::run() { app_step(); }

void tinymgm::on_event(void (*act)(int index, const char *label, int confidence)) { action = act; }

void tinymgm::answer_verify(Stream &serial)
{
    if (!serial.available()) return;
    if (!port) begin(serial, Sensor(), nullptr);
    for (uint32_t heard_at = millis(); millis() - heard_at < HOST_GONE_MS; app_step())
        if (serial.available()) heard_at = millis();
}

bool board_serial_read(uint8_t *byte)
{
    if (!port->available()) return false;
    *byte = (uint8_t)port->read();
    return true;
}

// Bytes go out a frame at a time, because on native USB each write is a packet of its own.
void board_serial_write(uint8_t byte)
{
    static uint8_t frame[MGM_LINK_MAX_FRAME], size;
    frame[size++] = byte;
    if (byte && size < sizeof frame) return;
    port->write(frame, size);
    size = 0;
}

uint32_t board_millis() { return millis(); }

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    reads_gyroscope = fitted.read_gyroscope && wanted->channels == 6;
    native->channels = reads_gyroscope ? 6 : 3;
    native->keeping = BOARD_ASK_ANY_TIME;
    native->rate_millihz = (uint32_t)(fitted.rate_hz * 1000 + 0.5f);
    native->range_mg = (uint16_t)(min(fitted.range_g, 32.0f) * 1000);
    return fitted.read && native->rate_millihz;
}

static int16_t thousandths(float value) { return (int16_t)lround(constrain(value, -32.767f, 32.767f) * 1000); }

board_reading_t board_sensor_read(int16_t *sample)
{
    static float dps[3];  // a gyroscope with nothing new keeps its latest values
    float g[3];
    if (!fitted.read(g[0], g[1], g[2])) return BOARD_NO_SAMPLE;
    for (int axis = 0; axis < 3; axis++) sample[axis] = thousandths(g[axis]);
    if (reads_gyroscope) {
        fitted.read_gyroscope(dps[0], dps[1], dps[2]);
        for (int axis = 0; axis < 3; axis++) sample[3 + axis] = thousandths(dps[axis] * (float)DEG_TO_RAD);
    }
    return BOARD_SAMPLE;
}

void board_show(const char *text, bool)
{
    if (display) display(text);
}

void board_event(uint8_t index, const char *label, uint8_t confidence)
{
    if (action) action(index, label, confidence);
}

// Does not sleep, because the sketch's own loop() must go on running. Any sleeping is left to the sketch.
void board_sleep(uint16_t) { yield(); }
