#include "app_sensor.h"

#include <stddef.h>

#include "app_config.h"
#include "board.h"

#define SILENT_MS 1000u
#define SILENT_PERIODS 3u
#define RETRY_MS 3000u
#define STUCK_SECONDS 2u
#define STUCK_LEAST_SAMPLES 32u
#define WHOLE 1024 /* the weights of one resampled value add up to this */

static struct {
    board_sensor_t native;
    app_sensor_state_t state;
    uint32_t heard_at, started_at;
    int16_t latest[3];
    uint16_t unchanged; /* native samples equal to the one before */
    bool changed, overran;
    /* Time is counted so that a native sample lasts APP_RATE_MILLIHZ, and a resampled one native.rate_millihz. */
    uint32_t unspent, filled;
    int32_t sums[3];
    app_sample_t sample;
} sensor;

void app_sensor_resume(void)
{
    sensor.heard_at = board_millis();
    sensor.unspent = sensor.filled = 0;
    for (uint8_t axis = 0; axis < 3; axis++) sensor.sums[axis] = 0;
}

static void start_chip(void)
{
    const board_sensor_t wanted = {APP_RATE_MILLIHZ, APP_PEAK_MG};
    if (!board_sensor_start(&wanted, &sensor.native)) sensor.state = APP_SENSOR_MISSING;
    else if (sensor.state == APP_SENSOR_MISSING) sensor.state = APP_SENSOR_SILENT;
    app_sensor_resume();
    sensor.started_at = sensor.heard_at;
}

void app_sensor_start(void)
{
    sensor.state = APP_TAKES_ACCELERATION ? APP_SENSOR_WORKS : APP_SENSOR_UNSUITED;
    sensor.unchanged = 0;
    sensor.sample.number = sensor.sample.repeats = 0;
    if (APP_TAKES_ACCELERATION) start_chip();
}

static void accept(const int16_t mg[3])
{
    bool changed = false;
    for (uint8_t axis = 0; axis < 3; axis++) {
        if (mg[axis] != sensor.latest[axis]) changed = true;
        sensor.latest[axis] = mg[axis];
    }
    if (changed) {
        sensor.changed = true;
        sensor.unchanged = 0;
    } else if (sensor.unchanged < UINT16_MAX) {
        sensor.unchanged++;
    }
    bool stuck = sensor.unchanged >= STUCK_LEAST_SAMPLES &&
                 sensor.unchanged * UINT32_C(1000) >= STUCK_SECONDS * sensor.native.rate_millihz;
    sensor.state = stuck ? APP_SENSOR_STUCK : APP_SENSOR_WORKS;
    sensor.unspent = stuck ? 0 : APP_RATE_MILLIHZ;
    sensor.heard_at = board_millis();
}

/* True if the chip had a sample. */
static bool poll_chip(void)
{
    int16_t mg[3];
    board_reading_t reading = sensor.state == APP_SENSOR_MISSING ? BOARD_NO_SAMPLE : board_sensor_read(mg);
    if (reading != BOARD_NO_SAMPLE) accept(mg);
    if (reading == BOARD_SAMPLE_AFTER_OVERRUN) sensor.overran = true;
    uint32_t now = board_millis();
    if (sensor.state == APP_SENSOR_WORKS) {
        uint32_t quiet = now - sensor.heard_at;
        if (quiet > SILENT_MS && quiet > SILENT_PERIODS * UINT32_C(1000000) / sensor.native.rate_millihz)
            sensor.state = APP_SENSOR_SILENT;
        sensor.started_at = now;
    } else if (now - sensor.started_at > RETRY_MS) {
        start_chip();
    }
    return reading != BOARD_NO_SAMPLE;
}

static int32_t weight_up_to(uint32_t time) { return (int32_t)(time * WHOLE / sensor.native.rate_millihz); }

/* Each resampled value is the mean of the native ones over its period; at equal rates, the native one itself. */
static bool resample(void)
{
    uint32_t room = sensor.native.rate_millihz - sensor.filled;
    uint32_t spent = sensor.unspent < room ? sensor.unspent : room;
    int32_t weight = weight_up_to(sensor.filled + spent) - weight_up_to(sensor.filled);
    for (uint8_t axis = 0; axis < 3; axis++) sensor.sums[axis] += weight * sensor.latest[axis];
    sensor.unspent -= spent;
    sensor.filled += spent;
    if (spent < room) return false;
    sensor.filled = 0;
    for (uint8_t axis = 0; axis < 3; axis++) {
        int32_t sum = sensor.sums[axis];
        sensor.sample.mg[axis] = (int16_t)((sum + (sum < 0 ? -WHOLE / 2 : WHOLE / 2)) / WHOLE);
        sensor.sums[axis] = 0;
    }
    return true;
}

const app_sample_t *app_sensor_read(void)
{
    if (!APP_TAKES_ACCELERATION) return NULL;
    if (!sensor.unspent && !poll_chip()) return NULL;
    if (!sensor.unspent || !resample()) return NULL;
    sensor.sample.repeats = sensor.changed || !sensor.sample.number ? 0 : sensor.sample.repeats + 1;
    sensor.sample.number++;
    sensor.sample.after_overrun = sensor.overran;
    sensor.changed = sensor.overran = false;
    return &sensor.sample;
}

app_sensor_state_t app_sensor_state(void) { return sensor.state; }

uint16_t app_sensor_range_mg(void) { return sensor.native.range_mg; }
