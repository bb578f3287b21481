/* Finds a gesture's start and end as the samples arrive, so that a lesson by the buttons covers just the gesture. */
#ifndef TINYMGM_APP_GESTURE_H
#define TINYMGM_APP_GESTURE_H

#include <stdbool.h>
#include <stdint.h>

void app_gesture_reset(void);
/* Takes the next sample, and returns whether a gesture is under way. One lasts from the first sample that moves until
 * the wrist has been calm for 0.8 s. */
bool app_gesture_goes_on(const int16_t *sample);

#endif
