/* What the sensor drivers share. A driver is one header with NAME_start and NAME_read, which keep the promises of
 * board_sensor_start and board_sensor_read, in the chip's own axes. */
#ifndef TINYMGM_SENSOR_H
#define TINYMGM_SENSOR_H

#include "board.h"
#include "mgm_input.h"

/* The board's I2C bus. Addresses have 7 bits. False if the chip does not answer. */
bool i2c_write(uint8_t address, uint8_t reg, uint8_t value);
bool i2c_read(uint8_t address, uint8_t reg, uint8_t *bytes, uint8_t count);

#define SENSOR_COUNT(table) ((uint8_t)(sizeof(table) / sizeof((table)[0])))

static inline bool sensor_holds(uint8_t address, uint8_t reg, uint8_t expected)
{
    uint8_t value;
    return i2c_read(address, reg, &value, 1) && value == expected;
}

/* Writes a register, and returns whether it reads back the same. That tells a sensor from a bus that acknowledges
 * everything, as QEMU's does. */
static inline bool sensor_set(uint8_t address, uint8_t reg, uint8_t value)
{
    return i2c_write(address, reg, value) && sensor_holds(address, reg, value);
}

/* The index of the first of the rising choices that reaches the wanted value, or else of the last. */
static inline uint8_t sensor_choose(const uint32_t *choices, uint8_t count, uint32_t wanted)
{
    uint8_t index = 0;
    while (index + 1 < count && choices[index] < wanted) index++;
    return index;
}

/* Turns the two bytes of a left-justified reading into milli-g or milli-rad/s. `full_scale` is what a reading of 32768
 * would mean in that unit. */
static inline int16_t sensor_value(uint8_t high, uint8_t low, uint16_t full_scale)
{
    return mgm_scale_counts((int16_t)((uint16_t)high << 8 | low), full_scale);
}

#endif
