/* The board's sensor at the model's rate, watched for faults. */
#ifndef TINYMGM_APP_SENSOR_H
#define TINYMGM_APP_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    APP_SENSOR_WORKS,
    APP_SENSOR_MISSING,
    APP_SENSOR_SILENT,
    APP_SENSOR_STUCK,
    APP_SENSOR_UNSUITED /* the model does not take x, y and z in milli-g */
} app_sensor_state_t;

typedef struct {
    int16_t mg[3];
    uint32_t number;  /* samples since the start, this one included */
    uint32_t repeats; /* samples before this one since the sensor's value last changed */
    bool after_overrun;
} app_sample_t;

void app_sensor_start(void);
/* Call after not reading for a while, so that the pause is not taken for a fault. */
void app_sensor_resume(void);
/* The next sample, or null if there is none yet or the sensor is faulty. */
const app_sample_t *app_sensor_read(void);
app_sensor_state_t app_sensor_state(void);
uint16_t app_sensor_range_mg(void);

#endif
