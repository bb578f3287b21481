/* Embed: samples to ticks, ticks to 2-bit symbols in delay lines, symbols to cells. Part of tinymgm (MIT licence). */
#ifndef MGM_BANK_EMBED_H
#define MGM_BANK_EMBED_H

#include "mgm_evidence.h"

#define MGM_JITTER (MGM_COLUMNS - 1)

MGM_INLINE bool mgm_gather(mgm_state_t *state, const int16_t *sample)
{
#define MGM_GATHER(channel) state->sums[channel] += sample[channel];
    MGM_EACH_CHANNEL(MGM_GATHER)
    return --state->samples_left == 0;
}

/* The kinds of source, in terms of the variables `means`, `sample` and `motion`. */
#define MGM_SOURCE_mean(channel) ((int32_t)means[channel])
#define MGM_SOURCE_detail(channel) (sample[channel] - MGM_SOURCE_mean(channel))
#define MGM_SOURCE_size(channel) (MGM_LENGTH(MGM_SOURCE_mean, channel) >> 2) /* so that it fits a history */
#define MGM_SOURCE_roughness(channel) MGM_LENGTH(MGM_SOURCE_detail, channel)
#define MGM_SOURCE_motion(channel) motion
#define MGM_LENGTH(of, x) (mgm_abs(of(x)) + mgm_abs(of(x + 1)) + mgm_abs(of(x + 2)))

/* A delay line keeps its newest symbol in bits 2 and 3, so that cells come out as the offsets of 4-byte words. */
#define MGM_NEWEST 12U

/* Each cut that the value does not pass takes one off the symbol 3. There are no branches to mispredict. */
MGM_INLINE void mgm_shift_in(uint32_t *line, int32_t value, int32_t low, int32_t middle, int32_t high)
{
    uint32_t symbols = *line + 3U;
    value -= low + 1;
    symbols -= (uint32_t)value >> 31;
    MGM_HOLD(value);
    MGM_HOLD(symbols);
    value -= middle - low;
    symbols -= (uint32_t)value >> 31;
    MGM_HOLD(value);
    MGM_HOLD(symbols);
    value -= high - middle;
    *line = (symbols - ((uint32_t)value >> 31)) << 2;
}

/* A history is at most 8 deep, newest first. Written out, or the compiler would call the C library's memmove. */
MGM_INLINE void mgm_remember(int16_t *history, int depth, int32_t value)
{
    if (depth > 1) MGM_HOLD(history);
    if (depth > 4) history[7] = history[6], history[6] = history[5], history[5] = history[4], history[4] = history[3];
    if (depth > 2) history[3] = history[2], history[2] = history[1];
    if (depth > 1) history[1] = history[0];
    if (depth > 0) history[0] = (int16_t)value;
}

/* All history before the first tick equals it. */
static MGM_NOINLINE void mgm_start_history(mgm_state_t *state, const int16_t *sample)
{
    int16_t *const means = state->means;
    const int32_t motion = 0;
    for (int channel = 0; channel < MGM_CHANNELS; channel++) {
        means[channel] = (int16_t)(state->sums[channel] >> MGM_TICK_SHIFT);
    }
#define MGM_FILL(kind, channel, start, depth, EACH_STREAM) \
    for (int age = 0; age < depth; age++) state->history[start + age] = (int16_t)MGM_SOURCE_##kind(channel);
    MGM_EACH_SOURCE(MGM_FILL)
    (void)sample, (void)motion;
}

static MGM_NOINLINE void mgm_start_lines(mgm_state_t *state)
{
    for (int stream = 0; stream < MGM_STREAM_COUNT; stream++) state->lines[stream] *= UINT32_C(0x55555555);
    state->started = true;
}

/* Ends the tick whose last sample is `sample`, and returns its motion. */
static MGM_NOINLINE int32_t mgm_embed(mgm_state_t *state, const int16_t *sample)
{
    if (!state->started) mgm_start_history(state, sample);
    state->samples_left = MGM_TICK;

    int16_t *const means = state->means;
    int32_t change = 0, jitter = 0;
#define MGM_AVERAGE(channel)                                         \
    {                                                                \
        const int32_t mean = state->sums[channel] >> MGM_TICK_SHIFT; \
        if (channel < MGM_MOTION_CHANNELS) {                         \
            change += mgm_abs(mean - means[channel]);                \
            jitter += mgm_abs(sample[channel] - mean);               \
        }                                                            \
        means[channel] = (int16_t)mean;                              \
        state->sums[channel] = 0;                                    \
        MGM_HOLD(jitter);                                            \
        MGM_SETTLE(change);                                          \
    }
    MGM_EACH_CHANNEL(MGM_AVERAGE)
    const int32_t motion = mgm_motion_of(change);
    state->total[MGM_JITTER] += (uint32_t)mgm_motion_of((int32_t)((uint32_t)jitter * MGM_JITTER_SCALE >> 8));

#define MGM_QUANTISE(stream, span, ...) \
    mgm_shift_in(&state->lines[stream], span ? level - history[span - !!span] : level, __VA_ARGS__);
#define MGM_EMBED_SOURCE(kind, channel, start, depth, EACH_STREAM) \
    {                                                              \
        int16_t *const history = state->history + start;           \
        int32_t level = MGM_SOURCE_##kind(channel);                \
        MGM_SETTLE(level);                                         \
        EACH_STREAM(MGM_QUANTISE)                                  \
        mgm_remember(history, depth, level);                       \
    }
    MGM_EACH_SOURCE(MGM_EMBED_SOURCE)

    if (!state->started) mgm_start_lines(state);
    return motion;
}

/* Four times the number of the cell that a view is in, counting on from the 64 of each view before it. */
MGM_INLINE size_t mgm_cell(const uint32_t *lines, size_t view, int a, int a_lag, int b, int b_lag, int c, int c_lag)
{
    size_t cell = (size_t)(lines[c] >> 2 * c_lag & MGM_NEWEST) + (view << 4);
    MGM_HOLD(cell);
    cell = (cell << 2) + (size_t)(lines[b] >> 2 * b_lag & MGM_NEWEST);
    MGM_HOLD(cell);
    return (cell << 2) + (size_t)(lines[a] >> 2 * a_lag & MGM_NEWEST);
}

#endif
