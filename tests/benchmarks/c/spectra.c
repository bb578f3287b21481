/* The rival's features for a machine, by emlearn's FFT: for each axis the log power in 17 bands, spread, skew and
 * kurtosis, over half-overlapping windows of 1,024 samples. It has the interface of features.c.
 *
 * To be cheap, it keeps sums in place of a window's samples, its segments do not overlap, and x and y share one FFT.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "eml_fft.h"

enum { SEGMENT = 32, BANDS = SEGMENT / 2 + 1, HOP = 512, EACH = BANDS + 3, FEATURES_COUNT = 3 * EACH };

typedef struct {
    int16_t segment[3][SEGMENT], values[FEATURES_COUNT];
    /* For each hop and axis: the power in each band, and the sums of the swing's second, third and fourth powers. */
    float sums[2][3][EACH];
    float sines[SEGMENT / 2], cosines[SEGMENT / 2], taper[SEGMENT];
    unsigned taken;
} features_state;

static void features_init(features_state *state)
{
    memset(state, 0, sizeof *state);
    eml_fft_fill((EmlFFT){SEGMENT / 2, state->sines, state->cosines}, SEGMENT);
    for (int at = 0; at < SEGMENT / 2; at++) {
        state->taper[at] = (1 - state->cosines[at]) / 2;
        state->taper[at + SEGMENT / 2] = (1 + state->cosines[at]) / 2;
    }
}

static void prepare(const features_state *state, const int16_t *samples, float *tapered, float *moments)
{
    int32_t sum = 0;
    for (int at = 0; at < SEGMENT; at++) sum += samples[at];
    for (int at = 0; at < SEGMENT; at++) {
        const float swing = (float)(samples[at] - sum / SEGMENT), square = swing * swing;
        tapered[at] = swing * state->taper[at];
        moments[0] += square;
        moments[1] += square * swing;
        moments[2] += square * square;
    }
}

static void add_segment(features_state *state, float (*sums)[EACH])
{
    const EmlFFT fft = {SEGMENT / 2, state->sines, state->cosines};
    float real[SEGMENT], imag[SEGMENT];
    prepare(state, state->segment[0], real, sums[0] + BANDS);
    prepare(state, state->segment[1], imag, sums[1] + BANDS);
    eml_fft_forward(fft, real, imag, SEGMENT);
    for (int band = 0; band < BANDS; band++) {
        const int twin = (SEGMENT - band) % SEGMENT;
        const float x_real = real[band] + real[twin], x_imag = imag[band] - imag[twin];
        const float y_real = imag[band] + imag[twin], y_imag = real[band] - real[twin];
        sums[0][band] += x_real * x_real + x_imag * x_imag;
        sums[1][band] += y_real * y_real + y_imag * y_imag;
    }
    prepare(state, state->segment[2], real, sums[2] + BANDS);
    memset(imag, 0, sizeof imag);
    eml_fft_forward(fft, real, imag, SEGMENT);
    for (int band = 0; band < BANDS; band++) sums[2][band] += real[band] * real[band] + imag[band] * imag[band];
}

static void describe(features_state *state)
{
    for (int axis = 0; axis < 3; axis++) {
        float sums[EACH];
        int16_t *const values = state->values + axis * EACH;
        for (int at = 0; at < EACH; at++) sums[at] = state->sums[0][axis][at] + state->sums[1][axis][at] + 1;
        for (int at = 0; at <= BANDS; at++) values[at] = (int16_t)(256 * logf(sums[at]));
        const float variance = sums[BANDS] / (2 * HOP);
        values[BANDS + 1] = (int16_t)(256 * sums[BANDS + 1] / sums[BANDS] / sqrtf(variance));
        values[BANDS + 2] = (int16_t)(16 * sums[BANDS + 2] / sums[BANDS] / variance);
    }
}

static bool features_push(features_state *state, const int16_t *sample)
{
    float (*const sums)[EACH] = state->sums[state->taken / HOP % 2];
    if (state->taken % HOP == 0) memset(sums, 0, sizeof state->sums[0]);
    for (int axis = 0; axis < 3; axis++) state->segment[axis][state->taken % SEGMENT] = sample[axis];
    if (++state->taken % SEGMENT) return false;
    add_segment(state, sums);
    if (state->taken % HOP || state->taken == HOP) return false;
    describe(state);
    return true;
}

static bool features_push_block(features_state *state, const int16_t *samples, size_t *count)
{
    for (size_t taken = 0; taken < *count; samples += 3) {
        taken++;
        if (features_push(state, samples)) {
            *count = taken;
            return true;
        }
    }
    return false;
}
