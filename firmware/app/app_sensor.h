/* Reads the board's sensor, resamples its readings to the model's rate, and watches it for faults. */
#ifndef TINYMGM_APP_SENSOR_H
#define TINYMGM_APP_SENSOR_H

#include "app_config.h"
#include "board.h"
#include "mgm_protocol.h"

#define APP_BLOCK_SAMPLES 8

typedef struct {
    uint8_t count, channels;
    bool after_overrun; /* whether samples were lost just before this block */
    uint32_t millis;    /* when the block's last sample was fetched, by board_millis */
    int16_t values[APP_BLOCK_SAMPLES * APP_SENSOR_CHANNELS];
} app_block_t;

static inline const int16_t *app_block_sample(const app_block_t *block, uint8_t index)
{
    return block->values + index * block->channels;
}

void app_sensor_start(void);
/* Has the samples come at this rate, if the sensor can measure so often. A rate of 0 asks for the model's again. */
void app_sensor_set_rate(uint32_t millihz);
uint32_t app_sensor_rate_millihz(void);
/* The next samples, or null if there are none yet. The sensor is asked only when a reading is likely to be there. A
 * sensor with a FIFO is left to gather several, which saves power, unless `promptly` is true. */
const app_block_t *app_sensor_read(bool promptly);
/* How many milliseconds the board may sleep before it next calls app_sensor_read with the same `promptly`. */
uint16_t app_sensor_wait_ms(bool promptly);
/* Whether the latest call of app_sensor_read fetched a reading that the sensor had only just made. */
bool app_sensor_has_just_measured(void);
mgm_link_sensor_t app_sensor_state(void);
const board_sensor_t *app_sensor_native(void);

#endif
