/* Finds the sensor that this micro:bit was built with, and turns its axes into the board's. */
#include "lsm303agr.h"
#include "mma8653.h"
#include "nrf5.h"

typedef struct {
    bool (*start)(const board_sensor_t *wanted, board_sensor_t *native);
    board_reading_t (*read)(int16_t sample[3]);
    int8_t signs[3];
} fitting_t;

static const fitting_t fittings[] = {
    {lsm303agr_start, lsm303agr_read, {1, -1, 1}},
    {mma8653_start, mma8653_read, {-1, -1, 1}},
};

static const fitting_t *fitted;
/* Asking the sensor keeps the core awake, so it is asked once a tick, and not until a sample is nearly due. */
static uint32_t asked_at_tick, ticks_to_wait, ticks_after_sample;

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    fitted = 0;
    for (uint8_t i = 0; i < SENSOR_COUNT(fittings) && !fitted; i++)
        if (fittings[i].start(wanted, native)) fitted = &fittings[i];
    if (!fitted) return false;
    int16_t stale[3]; /* the sensor runs on through a reset, perhaps in another range */
    fitted->read(stale);

    uint32_t quarter_period_us = 250000000 / native->rate_millihz;
    uint32_t tick_us = quarter_period_us < LONGEST_TICK_US ? quarter_period_us : LONGEST_TICK_US;
    clock_set_tick(tick_us);
    ticks_after_sample = 3 * quarter_period_us / tick_us;
    ticks_to_wait = 0;
    return true;
}

board_reading_t board_sensor_read(int16_t sample[3])
{
    if (!fitted || clock_ticks() - asked_at_tick < ticks_to_wait) return BOARD_NO_SAMPLE;
    asked_at_tick = clock_ticks();
    board_reading_t reading = fitted->read(sample);
    ticks_to_wait = reading == BOARD_NO_SAMPLE ? 1 : ticks_after_sample;
    if (reading != BOARD_NO_SAMPLE)
        for (int axis = 0; axis < 3; axis++) sample[axis] = (int16_t)(sample[axis] * fitted->signs[axis]);
    return reading;
}
