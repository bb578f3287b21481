/* Finds the sensor that this micro:bit was built with, and turns its axes into the board's. */
#include "lsm303agr.h"
#include "mma8653.h"
#include "nrf5.h"

#define UNBUFFERED_MILLIHZ 50000u

typedef struct {
    bool (*start)(const board_sensor_t *wanted, board_sensor_t *native);
    board_reading_t (*read)(int16_t *sample);
    int8_t signs[3];
} fitting_t;

static const fitting_t fittings[] = {
    {lsm303agr_start, lsm303agr_read, {1, -1, 1}},
    {mma8653_start, mma8653_read, {-1, -1, 1}},
};

static const fitting_t *fitted;
static board_sensor_t settings;

/* An LSM303AGR keeps its settings through a reflash, and MakeCode and MicroPython never switch its FIFO off. A reflash
 * needs USB, where power is no concern, so there the FIFO is used only for rates that cannot do without it. */
static board_keeping_t keeping(void)
{
    const bool can_do_without = settings.rate_millihz <= UNBUFFERED_MILLIHZ;
    return can_do_without && power_from_usb() ? BOARD_KEEPS_ONE : BOARD_KEEPS_MANY;
}

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    settings = *wanted;
    settings.keeping = keeping();
    fitted = 0;
    for (uint8_t i = 0; i < SENSOR_COUNT(fittings) && !fitted; i++)
        if (fittings[i].start(&settings, native)) fitted = &fittings[i];
    return fitted;
}

board_reading_t board_sensor_read(int16_t *sample)
{
    if (fitted && fitted->start == lsm303agr_start && keeping() != settings.keeping) return BOARD_START_AGAIN;
    const board_reading_t reading = fitted ? fitted->read(sample) : BOARD_NO_SAMPLE;
    if (reading != BOARD_NO_SAMPLE)
        for (int axis = 0; axis < 3; axis++) sample[axis] = (int16_t)(sample[axis] * fitted->signs[axis]);
    return reading;
}

/* Stops the sensor before the board switches off. Only a micro:bit v2 does that, and every v2 has an LSM303AGR. */
void accelerometer_stop(void) { lsm303agr_stop(); }
