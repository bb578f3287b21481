/* The board's side of the conversation with a computer. */
#ifndef TINYMGM_APP_HOST_H
#define TINYMGM_APP_HOST_H

#include <stdbool.h>

#include "app_sensor.h"

void app_host_start(void);
/* Answers at most one request. True if any byte came. */
bool app_host_step(void);
/* While the host feeds the model, the sensor and the buttons must leave it alone. */
bool app_host_feeds(void);
/* Passes a sample, and the decision that it led to, to a host that listens. */
void app_host_report(const app_sample_t *sample, bool decided);

#endif
