/* The driver of ST's LSM303AGR, an accelerometer of up to 16 g, whose FIFO keeps the latest 32 readings. It runs in its
 * 10-bit mode, because the 12-bit one filters out all frequencies above a ninth of the sample rate. */
#ifndef TINYMGM_LSM303AGR_H
#define TINYMGM_LSM303AGR_H

#include "sensor.h"

enum {
    LSM303AGR_ADDRESS = 0x19,
    LSM303AGR_WHO_AM_I = 0x0F,
    LSM303AGR_CTRL_REG1 = 0x20,
    LSM303AGR_CTRL_REG3 = 0x22,
    LSM303AGR_CTRL_REG4 = 0x23,
    LSM303AGR_CTRL_REG5 = 0x24,
    LSM303AGR_STATUS = 0x27,
    LSM303AGR_OUT_X_L = 0x28,
    LSM303AGR_FIFO_CTRL = 0x2E,
    LSM303AGR_FIFO_SRC = 0x2F,
    LSM303AGR_AUTO_INCREMENT = 0x80,
    LSM303AGR_IDENTITY = 0x33,
    LSM303AGR_ALL_AXES = 0x07,
    LSM303AGR_BLOCK_UPDATE = 0x80,
    LSM303AGR_FIFO_ENABLE = 0x40,
    LSM303AGR_BYPASS_MODE = 0x00,
    LSM303AGR_STREAM_MODE = 0x80,
    LSM303AGR_FIFO_LEVEL = 0x1F,
    LSM303AGR_FIFO_EMPTY = 0x20,
    LSM303AGR_FIFO_OVERRUN = 0x40,
    LSM303AGR_READY = 0x08,
    LSM303AGR_OVERRUN = 0x80
};
/* The magnetometer in the same package. */
enum { LSM303AGR_ADDRESS_M = 0x1E, LSM303AGR_CFG_REG_A_M = 0x60, LSM303AGR_CFG_REG_C_M = 0x62, LSM303AGR_IDLE_M = 0x03 };

static struct {
    uint16_t full_scale_mg;
    uint8_t waiting; /* readings that are known to be in the FIFO */
    bool buffered, lost;
} lsm303agr;

/* Leaves the chip idle, with its FIFO empty and off, and its interrupt pins at rest. It keeps its settings while the
 * board resets or is flashed, so an earlier program may have left the magnetometer running and either pin in use. */
static bool lsm303agr_stop(void)
{
    i2c_write(LSM303AGR_ADDRESS_M, LSM303AGR_CFG_REG_A_M, LSM303AGR_IDLE_M);
    i2c_write(LSM303AGR_ADDRESS_M, LSM303AGR_CFG_REG_C_M, 0);
    return i2c_write(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG1, LSM303AGR_ALL_AXES) &&
           i2c_write(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG3, 0) &&
           i2c_write(LSM303AGR_ADDRESS, LSM303AGR_FIFO_CTRL, LSM303AGR_BYPASS_MODE) &&
           i2c_write(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG5, 0);
}

static bool lsm303agr_fetch(uint8_t data[6])
{
    return i2c_read(LSM303AGR_ADDRESS, LSM303AGR_OUT_X_L | LSM303AGR_AUTO_INCREMENT, data, 6);
}

/* It does without the FIFO if `wanted` says BOARD_KEEPS_ONE. */
static bool lsm303agr_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    /* The sample rates in millihertz, which the codes 2 to 7 in CTRL_REG1 choose. */
    static const uint32_t rates[] = {10000, 25000, 50000, 100000, 200000, 400000};
    static const uint32_t ranges[] = {2000, 4000, 8000, 16000};
    /* Each range's full scale in milli-g, which is 512 steps of 3.9, 7.82, 15.63 or 46.9 mg. The last step really is
     * three times the one before, not twice. */
    static const uint16_t full_scales[] = {1997, 4004, 8003, 24013};
    uint8_t rate = sensor_choose(rates, SENSOR_COUNT(rates), wanted->rate_millihz);
    uint8_t range = sensor_choose(ranges, SENSOR_COUNT(ranges), wanted->range_mg);
    uint8_t stale[6];

    lsm303agr.buffered = wanted->keeping != BOARD_KEEPS_ONE;
    *native = (board_sensor_t){rates[rate], (uint16_t)ranges[range], 3, BOARD_KEEPS_ONE};
    if (lsm303agr.buffered) native->keeping = BOARD_KEEPS_MANY;
    lsm303agr.full_scale_mg = full_scales[range];
    lsm303agr.waiting = 0;
    lsm303agr.lost = false;
    return sensor_holds(LSM303AGR_ADDRESS, LSM303AGR_WHO_AM_I, LSM303AGR_IDENTITY) && lsm303agr_stop() &&
           sensor_set(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG4, (uint8_t)(LSM303AGR_BLOCK_UPDATE | range << 4)) &&
           (lsm303agr.buffered ? sensor_set(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG5, LSM303AGR_FIFO_ENABLE) &&
                                     sensor_set(LSM303AGR_ADDRESS, LSM303AGR_FIFO_CTRL, LSM303AGR_STREAM_MODE)
                               : lsm303agr_fetch(stale)) &&
           sensor_set(LSM303AGR_ADDRESS, LSM303AGR_CTRL_REG1, (uint8_t)((rate + 2) << 4 | LSM303AGR_ALL_AXES));
}

static bool lsm303agr_has_reading(void)
{
    uint8_t status;
    if (lsm303agr.waiting) return true;
    const uint8_t source = lsm303agr.buffered ? LSM303AGR_FIFO_SRC : LSM303AGR_STATUS;
    const uint8_t overrun = lsm303agr.buffered ? LSM303AGR_FIFO_OVERRUN : LSM303AGR_OVERRUN;
    if (!i2c_read(LSM303AGR_ADDRESS, source, &status, 1)) return false;
    if (!lsm303agr.buffered) lsm303agr.waiting = !!(status & LSM303AGR_READY);
    else if (!(status & LSM303AGR_FIFO_EMPTY)) lsm303agr.waiting = status & LSM303AGR_FIFO_LEVEL;
    if (lsm303agr.waiting && status & overrun) lsm303agr.lost = true;
    return lsm303agr.waiting;
}

static board_reading_t lsm303agr_read(int16_t *sample)
{
    uint8_t data[6];
    if (!lsm303agr_has_reading()) return BOARD_NO_SAMPLE;
    if (!lsm303agr_fetch(data)) {
        lsm303agr.waiting = 0;
        lsm303agr.lost = true; /* the reading may have left the FIFO before the bus failed */
        return BOARD_NO_SAMPLE;
    }
    for (int axis = 0; axis < 3; axis++)
        sample[axis] = sensor_value(data[2 * axis + 1], data[2 * axis], lsm303agr.full_scale_mg);
    const bool lost = lsm303agr.lost;
    lsm303agr.waiting--;
    lsm303agr.lost = false;
    return lost ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

#endif
