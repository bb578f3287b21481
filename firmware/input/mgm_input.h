/* From a sensor's readings to the samples that a model takes, in integers. Part of tinymgm (MIT licence). */
#ifndef MGM_INPUT_H
#define MGM_INPUT_H

#include <stdbool.h>
#include <stdint.h>

/* The `full_scale` that mgm_scale_counts needs for an accelerometer. `counts` is the raw reading at 1 g, from the data
 * sheet. It must be a constant, and 2 or more. */
#define MGM_COUNTS_PER_G(counts) ((uint32_t)(32768000.0 / (counts) + 0.5))
/* The `full_scale` for a gyroscope. `counts` is the raw reading at one degree a second, and must be a constant. */
#define MGM_COUNTS_PER_DPS(counts) ((uint32_t)(571909.5 / (counts) + 0.5))

/* Turns a raw reading, `counts`, into milli-g or milli-rad/s, rounded, and held within the range of an int16_t.
 * `full_scale` is what a raw reading of 32768 would mean in that unit. */
static inline int16_t mgm_scale_counts(int16_t counts, uint32_t full_scale)
{
    /* The scale is split in two so that no product overflows. 32768 is added to the reading, and its effect taken off
     * again, so that no negative number is shifted. */
    const int32_t whole = (int32_t)(full_scale >> 15);
    const uint32_t part = full_scale & 0x7FFFu, lifted = (uint32_t)((int32_t)counts + 32768);
    const int32_t value = counts * whole + (int32_t)((lifted * part + 0x4000u) >> 15) - (int32_t)part;
    return (int16_t)(value > 32767 ? 32767 : value < -32768 ? -32768 : value);
}

/* Turns readings at the sensor's rate, `from`, into samples at the model's rate, `to`. Each sample is the mean of the
 * readings over that sample's period. The fields are private. Times are in a unit chosen so that a reading lasts `to`
 * of them and a sample lasts `from`, which keeps both whole. */
typedef struct {
    uint32_t from, to;
    uint32_t unspent; /* the time that is left of the current reading */
    uint32_t filled;  /* the time that the unfinished sample covers so far */
    int32_t weighed;  /* `filled` as a weight, out of MGM_RESAMPLER_WHOLE */
    int32_t *sums;
    uint8_t channels;
    bool has_reading;
} mgm_resampler_t;

#define MGM_RESAMPLER_WHOLE 1024 /* the weights of one sample's readings add up to this */

/* Starts a resampler. `sums` is working memory, with one value for each channel. Both rates must be above zero. */
static inline void mgm_resampler_init(mgm_resampler_t *resampler, int32_t *sums, uint8_t channels,
                                      uint32_t sensor_millihz, uint32_t model_millihz)
{
    /* Halves both rates until the sensor's, times MGM_RESAMPLER_WHOLE, fits in 32 bits, as mgm_resampler_add needs. */
    while (sensor_millihz > UINT32_MAX / MGM_RESAMPLER_WHOLE) {
        sensor_millihz >>= 1;
        model_millihz = (model_millihz + 1) >> 1;
    }
    resampler->from = sensor_millihz;
    resampler->to = model_millihz;
    resampler->unspent = resampler->filled = 0;
    resampler->weighed = 0;
    resampler->sums = sums;
    resampler->channels = channels;
    resampler->has_reading = false;
    while (channels--) sums[channels] = 0;
}

/* Adds as much of the reading as belongs to the unfinished sample. True if that finishes the sample. */
static inline bool mgm_resampler_add(mgm_resampler_t *resampler, const int16_t *reading)
{
    const uint32_t room = resampler->from - resampler->filled;
    const bool finished = resampler->unspent >= room;
    const uint32_t spent = finished ? room : resampler->unspent;
    resampler->unspent -= spent;
    resampler->filled = finished ? 0 : resampler->filled + spent;

    const int32_t weighed = (int32_t)(resampler->filled * MGM_RESAMPLER_WHOLE / resampler->from);
    const int32_t weight = (finished ? MGM_RESAMPLER_WHOLE : weighed) - resampler->weighed;
    resampler->weighed = weighed;
    for (uint8_t channel = 0; channel < resampler->channels; channel++)
        resampler->sums[channel] += weight * reading[channel];
    return finished;
}

/* Turns one reading into any number of samples. Call it with the same reading until it returns false.
 * Each time that it returns true, it has written a sample:
 *
 *     while (mgm_resample(&resampler, reading, sample)) NAME_push(&state, sample);
 */
static inline bool mgm_resample(mgm_resampler_t *resampler, const int16_t *reading, int16_t *sample)
{
    if (resampler->from == resampler->to) {
        resampler->has_reading = !resampler->has_reading;
        if (!resampler->has_reading) return false;
        for (uint8_t channel = 0; channel < resampler->channels; channel++) sample[channel] = reading[channel];
        return true;
    }
    if (!resampler->has_reading) resampler->unspent = resampler->to;
    resampler->has_reading = resampler->unspent && mgm_resampler_add(resampler, reading);
    if (!resampler->has_reading) return false;
    for (uint8_t channel = 0; channel < resampler->channels; channel++) {
        const int32_t sum = resampler->sums[channel], half = MGM_RESAMPLER_WHOLE / 2;
        sample[channel] = (int16_t)((sum + (sum < 0 ? -half : half)) / MGM_RESAMPLER_WHOLE);
        resampler->sums[channel] = 0;
    }
    return true;
}

#endif
