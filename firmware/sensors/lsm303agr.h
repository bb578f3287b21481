/* ST LSM303AGR, up to 16 g. It runs in its 10-bit mode: the 12-bit one filters out all above a ninth of the rate. */
#ifndef TINYMGM_LSM303AGR_H
#define TINYMGM_LSM303AGR_H

#include "sensor.h"

enum {
    LSM303AGR_ADDRESS = 0x19,
    LSM303AGR_WHO_AM_I = 0x0F,
    LSM303AGR_CTRL_REG1 = 0x20,
    LSM303AGR_CTRL_REG4 = 0x23,
    LSM303AGR_STATUS = 0x27,
    LSM303AGR_OUT_X_L = 0x28,
    LSM303AGR_AUTO_INCREMENT = 0x80,
    LSM303AGR_IDENTITY = 0x33,
    LSM303AGR_ALL_AXES = 0x07,
    LSM303AGR_BLOCK_UPDATE = 0x80,
    LSM303AGR_READY = 0x08,
    LSM303AGR_OVERRUN = 0x80
};

static uint16_t lsm303agr_full_scale_mg;

static bool lsm303agr_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    static const uint32_t rates[] = {10000, 25000, 50000, 100000, 200000, 400000}; /* codes 2 to 7 */
    static const uint32_t ranges[] = {2000, 4000, 8000, 16000};
    /* 512 steps of 3.9, 7.82, 15.63 and 46.9 mg: the last is three times the one before, not twice. */
    static const uint16_t full_scales[] = {1997, 4004, 8003, 24013};
    uint8_t rate = sensor_choose(rates, SENSOR_COUNT(rates), wanted->rate_millihz);
    uint8_t range = sensor_choose(ranges, SENSOR_COUNT(ranges), wanted->range_mg);

    native->rate_millihz = rates[rate];
    native->range_mg = (uint16_t)ranges[range];
    lsm303agr_full_scale_mg = full_scales[range];
    return sensor_holds(LSM303AGR_ADDRESS, LSM303AGR_WHO_AM_I, LSM303AGR_IDENTITY) &&
           sensor_set(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG4, (uint8_t)(LSM303AGR_BLOCK_UPDATE | range << 4)) &&
           sensor_set(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG1, (uint8_t)((rate + 2) << 4 | LSM303AGR_ALL_AXES));
}

static board_reading_t lsm303agr_read(int16_t sample[3])
{
    uint8_t status, data[6];
    if (!i2c_read(LSM303AGR_ADDRESS, LSM303AGR_STATUS, &status, 1) || !(status & LSM303AGR_READY) ||
        !i2c_read(LSM303AGR_ADDRESS, LSM303AGR_OUT_X_L | LSM303AGR_AUTO_INCREMENT, data, sizeof data))
        return BOARD_NO_SAMPLE;
    for (int axis = 0; axis < 3; axis++)
        sample[axis] = sensor_milli_g(data[2 * axis + 1], data[2 * axis], lsm303agr_full_scale_mg);
    return status & LSM303AGR_OVERRUN ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

#endif
