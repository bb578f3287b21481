/* InvenSense MPU-6050 with AD0 low: 16 bits, up to 16 g. It answers 100 ms after power-up. */
#ifndef TINYMGM_MPU6050_H
#define TINYMGM_MPU6050_H

#include "sensor.h"

enum {
    MPU6050_ADDRESS = 0x68,
    MPU6050_SMPLRT_DIV = 0x19,
    MPU6050_CONFIG = 0x1A,
    MPU6050_ACCEL_CONFIG = 0x1C,
    MPU6050_INT_ENABLE = 0x38,
    MPU6050_INT_STATUS = 0x3A,
    MPU6050_ACCEL_XOUT_H = 0x3B,
    MPU6050_PWR_MGMT_1 = 0x6B,
    MPU6050_WHO_AM_I = 0x75,
    MPU6050_IDENTITY = 0x68,
    MPU6050_AWAKE_ON_GYRO_CLOCK = 0x01,
    MPU6050_READY = 0x01
};

static uint16_t mpu6050_full_scale_mg, mpu6050_period_ms;
static uint32_t mpu6050_read_at_ms;
static bool mpu6050_has_read;

static bool mpu6050_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    static const uint32_t ranges[] = {2000, 4000, 8000, 16000};
    /* The longest period that each of the filters 1 to 6 (184, 94, 44, 21, 10 and 5 Hz) keeps free of aliases. */
    static const uint32_t filters[] = {2, 5, 11, 23, 50, 100};
    uint32_t period = 1000000UL / wanted->rate_millihz;
    uint8_t range = sensor_choose(ranges, SENSOR_COUNT(ranges), wanted->range_mg);

    mpu6050_period_ms = (uint16_t)(period < 3 ? 3 : period > 100 ? 100 : period);
    mpu6050_has_read = false;
    native->rate_millihz = 1000000UL / mpu6050_period_ms;
    native->range_mg = mpu6050_full_scale_mg = (uint16_t)ranges[range];
    uint8_t stale, filter = (uint8_t)(1 + sensor_choose(filters, SENSOR_COUNT(filters), mpu6050_period_ms));
    return sensor_holds(MPU6050_ADDRESS, MPU6050_WHO_AM_I, MPU6050_IDENTITY) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_PWR_MGMT_1, MPU6050_AWAKE_ON_GYRO_CLOCK) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_CONFIG, filter) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_SMPLRT_DIV, (uint8_t)(mpu6050_period_ms - 1)) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_ACCEL_CONFIG, (uint8_t)(range << 3)) &&
           sensor_set(MPU6050_ADDRESS, MPU6050_INT_ENABLE, MPU6050_READY) &&
           i2c_read(MPU6050_ADDRESS, MPU6050_INT_STATUS, &stale, 1); /* drops a sample taken in another range */
}

static board_reading_t mpu6050_read(int16_t sample[3])
{
    uint8_t status, data[6];
    if (!i2c_read(MPU6050_ADDRESS, MPU6050_INT_STATUS, &status, 1) || !(status & MPU6050_READY) ||
        !i2c_read(MPU6050_ADDRESS, MPU6050_ACCEL_XOUT_H, data, sizeof data))
        return BOARD_NO_SAMPLE;
    for (int axis = 0; axis < 3; axis++)
        sample[axis] = sensor_milli_g(data[2 * axis], data[2 * axis + 1], mpu6050_full_scale_mg);

    /* The chip has no overrun flag, so the clock tells. */
    uint32_t now = board_millis();
    bool late = mpu6050_has_read && now - mpu6050_read_at_ms >= 2UL * mpu6050_period_ms;
    mpu6050_read_at_ms = now;
    mpu6050_has_read = true;
    return late ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

#endif
