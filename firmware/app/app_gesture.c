/* Finds a gesture by how much each sample moves. In this file, `motion` is the sample's distance from the running mean
 * of the last quarter of a second, in milli-g, summed over x, y and z. */
#include "app_gesture.h"

#include "app_config.h"

/* The motion that starts a gesture. It is well above a hand's tremor, and above what the coarsest sensor gives when all
 * three axes flicker by their smallest step. */
#define STARTING_MG 200
#define GOING_ON_MG 150
#define MEAN_SAMPLES ((int32_t)(APP_RATE_MILLIHZ / 4000 + 2))
#define CALM_SAMPLES (APP_RATE_MILLIHZ / 1250 + 1) /* 0.8 s of calm ends a gesture; less may be a pause within it */

static struct {
    bool has_mean;
    int32_t sums[3];       /* the running means, times MEAN_SAMPLES */
    uint32_t samples_left; /* calm samples that are still needed to end the gesture */
} gesture;

void app_gesture_reset(void)
{
    gesture.has_mean = false;
    gesture.samples_left = 0;
}

bool app_gesture_goes_on(const int16_t *sample)
{
    int32_t motion = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!gesture.has_mean) gesture.sums[axis] = sample[axis] * MEAN_SAMPLES;
        const int32_t distance = sample[axis] - gesture.sums[axis] / MEAN_SAMPLES;
        gesture.sums[axis] += distance;
        motion += distance < 0 ? -distance : distance;
    }
    gesture.has_mean = true;
    if (motion >= (gesture.samples_left ? GOING_ON_MG : STARTING_MG)) gesture.samples_left = CALM_SAMPLES;
    else if (gesture.samples_left) gesture.samples_left--;
    return gesture.samples_left;
}
