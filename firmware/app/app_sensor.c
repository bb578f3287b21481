/* A sensor is judged by whether it goes on announcing readings, and never by their values: one that lies still may
 * well repeat the same reading for hours. */
#include "app_sensor.h"

#include <stddef.h>

#include "mgm_input.h"

#define SILENT_MS 1000u
#define SILENT_PERIODS 3u
#define RETRY_MS 3000u
#define LONGEST_WAIT_MS 500u
/* A sensor's FIFO is left to gather readings for GATHER_MS, which delays an event by as much. At high rates the wait
 * ends sooner, after GATHER_PERIODS readings, so that the FIFO is never more than half full. */
#define GATHER_MS 140u
#define GATHER_PERIODS 16u

static struct {
    board_sensor_t native;
    mgm_link_sensor_t state;
    uint32_t rate_millihz; /* of the samples */
    uint32_t heard_at, started_at, asked_at;
    uint16_t period_ms, gather_ms;
    bool had_reading;  /* whether the sensor had a reading when it was last asked */
    bool reading_left; /* whether the resampler has yet to use up `reading` */
    bool overran, just_measured;
    int16_t reading[APP_SENSOR_CHANNELS];
    int32_t sums[APP_SENSOR_CHANNELS];
    mgm_resampler_t resampler;
    app_block_t block;
} sensor;

static uint16_t at_most(uint32_t value, uint16_t limit) { return value < limit ? (uint16_t)value : limit; }

static bool gives_readings(void) { return sensor.state == MGM_SENSOR_WORKS || sensor.state == MGM_SENSOR_SILENT; }

static void start_chip(void)
{
    const board_sensor_t wanted = {sensor.rate_millihz, APP_RANGE_MG, APP_SENSOR_CHANNELS, BOARD_ASK_ANY_TIME};
    if (!board_sensor_start(&wanted, &sensor.native)) sensor.state = MGM_SENSOR_MISSING;
    else if (sensor.native.channels < APP_CHANNELS) sensor.state = MGM_SENSOR_UNSUITED;
    else if (sensor.state == MGM_SENSOR_MISSING) sensor.state = MGM_SENSOR_SILENT;
    sensor.heard_at = sensor.started_at = sensor.asked_at = board_millis();
    sensor.had_reading = sensor.reading_left = false;
    if (!gives_readings()) return;
    sensor.period_ms = at_most(1000000UL / sensor.native.rate_millihz, UINT16_MAX);
    sensor.gather_ms = at_most(GATHER_PERIODS * 1000000UL / sensor.native.rate_millihz, GATHER_MS);
    sensor.block.channels = sensor.native.channels;
    mgm_resampler_init(&sensor.resampler, sensor.sums, sensor.native.channels, sensor.native.rate_millihz,
                       sensor.rate_millihz);
}

void app_sensor_start(void)
{
    sensor.state = APP_TAKES_MOTION ? MGM_SENSOR_WORKS : MGM_SENSOR_UNSUITED;
    sensor.overran = false;
    sensor.rate_millihz = APP_RATE_MILLIHZ;
    if (APP_TAKES_MOTION) start_chip();
}

void app_sensor_set_rate(uint32_t millihz)
{
    const uint32_t wanted = millihz ? millihz : APP_RATE_MILLIHZ;
    if (!APP_TAKES_MOTION || wanted == sensor.rate_millihz) return;
    sensor.rate_millihz = wanted;
    start_chip();
    if (!millihz || sensor.native.rate_millihz >= millihz - millihz / 64) return;
    sensor.rate_millihz = APP_RATE_MILLIHZ; /* The samples would only repeat the sensor's readings. */
    start_chip();
}

uint32_t app_sensor_rate_millihz(void) { return sensor.rate_millihz; }

/* How long to wait before asking the sensor again. Asking keeps the bus and the core busy, so the sensor is left alone
 * until a reading is likely to be there. */
static uint16_t pause_ms(bool promptly)
{
    if (sensor.native.keeping == BOARD_ASK_ANY_TIME) return 0;
    if (sensor.native.keeping == BOARD_KEEPS_MANY && sensor.had_reading) return 0;
    if (sensor.native.keeping == BOARD_KEEPS_MANY && !promptly) return sensor.gather_ms;
    /* After a reading, the pause is a little under the sensor's period, because the sensor's clock may be fast and
     * board_millis gives only whole milliseconds. If there was no reading, it is a quarter of the period. */
    return (uint16_t)(sensor.had_reading ? sensor.period_ms - sensor.period_ms / 8u - 1u : sensor.period_ms / 4u);
}

uint16_t app_sensor_wait_ms(bool promptly)
{
    if (!gives_readings()) return LONGEST_WAIT_MS;
    const uint32_t waited = board_millis() - sensor.asked_at, pause = pause_ms(promptly);
    return sensor.reading_left || waited >= pause ? 0 : at_most(pause - waited, LONGEST_WAIT_MS);
}

static bool fetch_reading(uint32_t now, bool promptly)
{
    if (!gives_readings() || now - sensor.asked_at < pause_ms(promptly)) return false;
    const board_reading_t reading = board_sensor_read(sensor.reading);
    if (reading == BOARD_START_AGAIN) {
        start_chip();
        sensor.overran = true;
        return false;
    }
    sensor.asked_at = now;
    sensor.just_measured = !sensor.had_reading && reading != BOARD_NO_SAMPLE;
    sensor.had_reading = reading != BOARD_NO_SAMPLE;
    if (reading == BOARD_SAMPLE_AFTER_OVERRUN) sensor.overran = true;
    if (sensor.had_reading) {
        sensor.state = MGM_SENSOR_WORKS;
        sensor.heard_at = now;
    }
    return sensor.had_reading;
}

static void watch_for_faults(void)
{
    if (sensor.state == MGM_SENSOR_WORKS) {
        const uint32_t quiet = sensor.asked_at - sensor.heard_at;
        if (quiet > SILENT_MS && quiet > SILENT_PERIODS * (uint32_t)sensor.period_ms) sensor.state = MGM_SENSOR_SILENT;
        sensor.started_at = sensor.asked_at;
    } else if (sensor.state != MGM_SENSOR_UNSUITED && board_millis() - sensor.started_at > RETRY_MS) {
        start_chip();
    }
}

const app_block_t *app_sensor_read(bool promptly)
{
    app_block_t *const block = &sensor.block;
    if (!APP_TAKES_MOTION) return NULL;
    const uint32_t now = board_millis();
    block->count = 0;
    sensor.just_measured = false;
    while (block->count < APP_BLOCK_SAMPLES && (sensor.reading_left || fetch_reading(now, promptly))) {
        int16_t *const sample = block->values + block->count * block->channels;
        sensor.reading_left = mgm_resample(&sensor.resampler, sensor.reading, sample);
        if (sensor.reading_left) block->count++;
    }
    watch_for_faults();
    if (!block->count) return NULL;
    block->millis = sensor.heard_at;
    block->after_overrun = sensor.overran;
    sensor.overran = false;
    return block;
}

bool app_sensor_has_just_measured(void) { return sensor.just_measured; }

mgm_link_sensor_t app_sensor_state(void) { return sensor.state; }

const board_sensor_t *app_sensor_native(void) { return &sensor.native; }
