/* The driver of InvenSense's MPU-6050, a 16-bit gyroscope and accelerometer of up to 16 g. Its address pin, AD0, must
 * be low, and the board must wait 100 ms after power-up before starting it. Many modules that are sold under that name
 * carry a later chip of the family, with the same registers. */
#ifndef TINYMGM_MPU6050_H
#define TINYMGM_MPU6050_H

#include "sensor.h"

enum {
    MPU6050_ADDRESS = 0x68,
    MPU6050_SMPLRT_DIV = 0x19,
    MPU6050_CONFIG = 0x1A,
    MPU6050_GYRO_CONFIG = 0x1B,
    MPU6050_ACCEL_CONFIG = 0x1C,
    MPU6050_ACCEL_CONFIG_2 = 0x1D, /* only on the later chips */
    MPU6050_FIFO_EN = 0x23,
    MPU6050_USER_CTRL = 0x6A,
    MPU6050_PWR_MGMT_1 = 0x6B,
    MPU6050_FIFO_COUNT_H = 0x72,
    MPU6050_FIFO_R_W = 0x74,
    MPU6050_WHO_AM_I = 0x75,
    MPU6050_IDENTITY = 0x68,
    MPU6050_AWAKE_ON_GYRO_CLOCK = 0x01,
    MPU6050_2000_DPS = 0x18,
    MPU6050_ACCEL_TO_FIFO = 0x08,
    MPU6050_GYRO_TO_FIFO = 0x70,
    MPU6050_FIFO_ON = 0x40,
    MPU6050_FIFO_RESET = 0x04,
    MPU6050_SMALLEST_FIFO = 512 /* in bytes; the MPU-6050 itself has 1024 */
};

static struct {
    uint16_t full_scale_mg;
    uint8_t reading_size; /* in bytes */
    uint8_t waiting;      /* readings that are known to be in the FIFO */
    bool misaligned;      /* the next byte in the FIFO may not be the first of a reading */
    bool lost;
} mpu6050;

static bool mpu6050_empty_fifo(void)
{
    mpu6050.waiting = 0;
    mpu6050.misaligned = !(i2c_write(MPU6050_ADDRESS, MPU6050_USER_CTRL, 0) &&
                           i2c_write(MPU6050_ADDRESS, MPU6050_USER_CTRL, MPU6050_FIFO_RESET) &&
                           i2c_write(MPU6050_ADDRESS, MPU6050_USER_CTRL, MPU6050_FIFO_ON));
    return !mpu6050.misaligned;
}

static bool mpu6050_is_known(uint8_t identity)
{
    return identity == MPU6050_IDENTITY || identity == 0x70 || identity == 0x72 || identity == 0x98;
}

static bool mpu6050_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    static const uint32_t ranges[] = {2000, 4000, 8000, 16000};
    /* For each of the chip's low-pass filters 1 to 6 (184, 94, 44, 21, 10 and 5 Hz), the longest time between readings,
     * in milliseconds, that it keeps free of aliases. */
    static const uint32_t filters[] = {2, 5, 11, 23, 50, 100};
    const uint32_t wanted_ms = 1000000UL / wanted->rate_millihz;
    const uint8_t period_ms = (uint8_t)(wanted_ms < 3 ? 3 : wanted_ms > 100 ? 100 : wanted_ms);
    const uint8_t filter = (uint8_t)(1 + sensor_choose(filters, SENSOR_COUNT(filters), period_ms));
    const uint8_t range = sensor_choose(ranges, SENSOR_COUNT(ranges), wanted->range_mg);
    const uint8_t sources = MPU6050_ACCEL_TO_FIFO | (wanted->channels == 6 ? MPU6050_GYRO_TO_FIFO : 0);
    uint8_t identity;

    native->rate_millihz = 1000000UL / period_ms;
    native->range_mg = mpu6050.full_scale_mg = (uint16_t)ranges[range];
    native->channels = wanted->channels;
    native->keeping = BOARD_KEEPS_MANY;
    mpu6050.reading_size = (uint8_t)(2 * wanted->channels);
    mpu6050.lost = false;
    return i2c_read(MPU6050_ADDRESS, MPU6050_WHO_AM_I, &identity, 1) && mpu6050_is_known(identity) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_PWR_MGMT_1, MPU6050_AWAKE_ON_GYRO_CLOCK) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_CONFIG, filter) &&
           (identity == MPU6050_IDENTITY || i2c_write(MPU6050_ADDRESS, MPU6050_ACCEL_CONFIG_2, filter)) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_SMPLRT_DIV, (uint8_t)(period_ms - 1)) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_GYRO_CONFIG, MPU6050_2000_DPS) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_ACCEL_CONFIG, (uint8_t)(range << 3)) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_FIFO_EN, sources) && mpu6050_empty_fifo();
}

static bool mpu6050_has_reading(void)
{
    uint8_t count[2];
    if (!mpu6050.waiting && i2c_read(MPU6050_ADDRESS, MPU6050_FIFO_COUNT_H, count, sizeof count)) {
        const uint16_t size = (uint16_t)((uint16_t)count[0] << 8 | count[1]);
        /* A full FIFO drops its oldest bytes, and not whole readings, so one that may have filled is emptied. */
        if (mpu6050.misaligned || size > MPU6050_SMALLEST_FIFO - 2 * mpu6050.reading_size) {
            mpu6050.lost = true;
            mpu6050_empty_fifo();
        } else {
            mpu6050.waiting = (uint8_t)(size / mpu6050.reading_size);
        }
    }
    return mpu6050.waiting;
}

static board_reading_t mpu6050_read(int16_t *sample)
{
    uint8_t data[12];
    if (!mpu6050_has_reading()) return BOARD_NO_SAMPLE;
    if (!i2c_read(MPU6050_ADDRESS, MPU6050_FIFO_R_W, data, mpu6050.reading_size)) {
        mpu6050.waiting = 0;
        mpu6050.misaligned = true;
        return BOARD_NO_SAMPLE;
    }
    for (uint8_t channel = 0; 2 * channel < mpu6050.reading_size; channel++) {
        const uint16_t full_scale = channel < 3 ? mpu6050.full_scale_mg : (uint16_t)MGM_COUNTS_PER_DPS(16.4);
        sample[channel] = sensor_value(data[2 * channel], data[2 * channel + 1], full_scale);
    }
    const bool lost = mpu6050.lost;
    mpu6050.waiting--;
    mpu6050.lost = false;
    return lost ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

#endif
