/* The driver of NXP's MMA8653, a 10-bit accelerometer of up to 8 g. It has no FIFO. */
#ifndef TINYMGM_MMA8653_H
#define TINYMGM_MMA8653_H

#include "sensor.h"

enum {
    MMA8653_ADDRESS = 0x1D,
    MMA8653_STATUS = 0x00,
    MMA8653_OUT_X_MSB = 0x01,
    MMA8653_WHO_AM_I = 0x0D,
    MMA8653_XYZ_DATA_CFG = 0x0E,
    MMA8653_CTRL_REG1 = 0x2A,
    MMA8653_IDENTITY = 0x5A,
    MMA8653_ACTIVE = 0x01,
    MMA8653_READY = 0x08,
    MMA8653_OVERRUN = 0x80
};

static uint16_t mma8653_full_scale_mg;

static bool mma8653_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    /* The sample rates in millihertz, which the codes 6 down to 1 in CTRL_REG1 choose. Code 0, for 800 Hz, is left out
     * because a 100 kHz bus cannot keep up with it. */
    static const uint32_t rates[] = {6250, 12500, 50000, 100000, 200000, 400000};
    static const uint32_t ranges[] = {2000, 4000, 8000};
    uint8_t rate = sensor_choose(rates, SENSOR_COUNT(rates), wanted->rate_millihz);
    uint8_t range = sensor_choose(ranges, SENSOR_COUNT(ranges), wanted->range_mg);
    uint8_t stale[6];

    *native = (board_sensor_t){rates[rate], (uint16_t)ranges[range], 3, BOARD_KEEPS_ONE};
    mma8653_full_scale_mg = native->range_mg;
    return sensor_holds(MMA8653_ADDRESS, MMA8653_WHO_AM_I, MMA8653_IDENTITY) &&
           i2c_write(MMA8653_ADDRESS, MMA8653_CTRL_REG1, 0) && /* enters standby, so that settings can change */
           sensor_set(MMA8653_ADDRESS, MMA8653_XYZ_DATA_CFG, range) &&
           i2c_read(MMA8653_ADDRESS, MMA8653_OUT_X_MSB, stale, sizeof stale) && /* drops a reading from before the reset */
           sensor_set(MMA8653_ADDRESS, MMA8653_CTRL_REG1, (uint8_t)((6 - rate) << 3 | MMA8653_ACTIVE));
}

static board_reading_t mma8653_read(int16_t *sample)
{
    uint8_t status, data[6];
    if (!i2c_read(MMA8653_ADDRESS, MMA8653_STATUS, &status, 1) || !(status & MMA8653_READY) ||
        !i2c_read(MMA8653_ADDRESS, MMA8653_OUT_X_MSB, data, sizeof data))
        return BOARD_NO_SAMPLE;
    for (int axis = 0; axis < 3; axis++)
        sample[axis] = sensor_value(data[2 * axis], data[2 * axis + 1], mma8653_full_scale_mg);
    return status & MMA8653_OVERRUN ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

#endif
