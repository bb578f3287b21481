#include "arduino_link.h"

#include "app.h"
#include "board.h"

static const uint32_t HOST_GONE_MS = 1000;

static Stream *port;
static tinymgm::Sensor fitted;
static void (*display)(const char *text);

void tinymgm::begin(Stream &serial, const Sensor &sensor, void (*show)(const char *text))
{
    port = &serial;
    fitted = sensor;
    display = show;
    app_start();
}

void tinymgm::run() { app_step(); }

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

// A frame at a time: on native USB each write is a packet of its own.
void board_serial_write(uint8_t byte)
{
    static uint8_t frame[63], size;
    frame[size++] = byte;
    if (byte && size < sizeof frame) return;
    port->write(frame, size);
    size = 0;
}

uint32_t board_millis() { return millis(); }

bool board_sensor_start(const board_sensor_t *, board_sensor_t *native)
{
    native->rate_millihz = (uint32_t)(fitted.rate_hz * 1000 + 0.5f);
    native->range_mg = (uint16_t)(min(fitted.range_g, 32.0f) * 1000);
    return fitted.read && native->rate_millihz;
}

board_reading_t board_sensor_read(int16_t sample[3])
{
    float g[3];
    if (!fitted.read(g[0], g[1], g[2])) return BOARD_NO_SAMPLE;
    for (int axis = 0; axis < 3; axis++) sample[axis] = (int16_t)lround(constrain(g[axis], -32.0f, 32.0f) * 1000);
    return BOARD_SAMPLE;
}

void board_show(const char *text)
{
    if (display) display(text);
}

void board_sleep() { yield(); }
