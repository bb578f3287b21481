/* Finds where a gesture starts and ends while it is made, so that a lesson by the buttons lasts as long as it does. */
#ifndef TINYMGM_APP_GESTURE_H
#define TINYMGM_APP_GESTURE_H

#include <stdbool.h>
#include <stdint.h>

void app_gesture_reset(void);
/* Takes the next sample. True from the first one that moves until the wrist has been calm for 0.8 s. */
bool app_gesture_goes_on(const int16_t *sample);

#endif
