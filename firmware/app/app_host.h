/* The link, joined to the board's serial port, sensor and classes. */
#ifndef TINYMGM_APP_HOST_H
#define TINYMGM_APP_HOST_H

#include <stdbool.h>

#include "app_sensor.h"

void app_host_start(void);
/* Answers at most one request. True if any byte came. */
bool app_host_step(void);
/* Whether the host is feeding the model. The sensor and the buttons must leave the model alone meanwhile. */
bool app_host_feeds(void);
bool app_host_listens(void);
/* Sends a listening host `count` samples of the block, from index `first`, and then, if `decided`, the decision. */
void app_host_report(const app_block_t *block, uint8_t first, uint8_t count, bool decided);
void app_host_report_near_miss(int index, int confidence);

#endif
