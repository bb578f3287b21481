/* Embed: samples to ticks, ticks to 2-bit symbols in delay lines, symbols to cells. Part of tinymgm (MIT licence). */
#ifndef MGM_BANK_EMBED_H
#define MGM_BANK_EMBED_H

#include "mgm_evidence.h"

MGM_INLINE bool mgm_gather(mgm_state_t *state, const int16_t *sample)
{
#define MGM_GATHER(channel) state->sums[channel] += sample[channel];
    MGM_EACH_CHANNEL(MGM_GATHER)
    return --state->samples_left == 0;
}

/* The kinds of source, in terms of mgm_embed's variables. */
#define MGM_SOURCE_mean(a, b) ((int32_t)state->means[a])
#define MGM_SOURCE_detail(a, b) (sample[a] - MGM_SOURCE_mean(a, a))
#define MGM_SOURCE_sum(a, b) (MGM_SOURCE_mean(a, a) + state->means[b])
#define MGM_SOURCE_difference(a, b) (MGM_SOURCE_mean(a, a) - state->means[b])
#define MGM_SOURCE_size(a, b) MGM_LENGTH(MGM_SOURCE_mean, a)
#define MGM_SOURCE_roughness(a, b) MGM_LENGTH(MGM_SOURCE_detail, a)
#define MGM_SOURCE_motion(a, b) motion
#define MGM_LENGTH(of, a) (mgm_abs(of(a, a)) + mgm_abs(of(a + 1, a)) + mgm_abs(of(a + 2, a)))

MGM_INLINE void mgm_shift_in(uint32_t *line, int32_t value, int32_t low, int32_t middle, int32_t high)
{
    uint32_t symbols = *line << 2;
    if (value > middle) symbols += value > high ? 3U : 2U;
    else if (value > low) symbols += 1U;
    *line = symbols;
}

/* A history is at most 8 deep, newest first. Written out, or the compiler would call the C library's memmove. */
MGM_INLINE void mgm_remember(int32_t *history, int depth, int32_t value)
{
    if (depth > 4) history[7] = history[6], history[6] = history[5], history[5] = history[4], history[4] = history[3];
    if (depth > 2) history[3] = history[2], history[2] = history[1];
    if (depth > 1) history[1] = history[0];
    if (depth > 0) history[0] = value;
}

static MGM_NOINLINE void mgm_fill(int32_t *history, int depth, int32_t value)
{
    while (depth) history[--depth] = value;
}

/* Ends the tick whose last sample is `sample`, and returns its motion. All history before the first tick equals it. */
MGM_INLINE int32_t mgm_embed(mgm_state_t *state, const int16_t *sample)
{
    int32_t change = 0;
#define MGM_AVERAGE(channel)                                                                 \
    {                                                                                        \
        const int32_t mean = state->sums[channel] >> MGM_TICK_SHIFT;                         \
        if (channel < MGM_MOTION_CHANNELS) change += mgm_abs(mean - state->means[channel]); \
        state->means[channel] = (int16_t)mean;                                               \
        state->sums[channel] = 0;                                                            \
    }
    MGM_EACH_CHANNEL(MGM_AVERAGE)
    int32_t motion = mgm_motion_of(change);
    state->samples_left = MGM_TICK;
    (void)sample;

#define MGM_FILL(source, kind, a, b, start, depth) \
    if (depth) mgm_fill(state->history + start, depth, MGM_SOURCE_##kind(a, b));
    if (!state->started) {
        motion = 0;
        MGM_EACH_SOURCE(MGM_FILL)
    }

    int32_t sources[MGM_SOURCE_COUNT];
#define MGM_READ_SOURCE(source, kind, a, b, start, depth) sources[source] = MGM_SOURCE_##kind(a, b);
#define MGM_QUANTISE(stream, source, start, span, ...) \
    mgm_shift_in(&state->lines[stream], sources[source] - (span ? state->history[start + span - !!span] : 0), __VA_ARGS__);
#define MGM_REMEMBER(source, kind, a, b, start, depth) mgm_remember(state->history + start, depth, sources[source]);
    MGM_EACH_SOURCE(MGM_READ_SOURCE)
    MGM_EACH_STREAM(MGM_QUANTISE)
    MGM_EACH_SOURCE(MGM_REMEMBER)

    if (!state->started) {
        for (int stream = 0; stream < MGM_STREAM_COUNT; stream++) state->lines[stream] *= UINT32_C(0x55555555);
        state->started = true;
    }
    return motion;
}

MGM_INLINE unsigned mgm_symbol(const mgm_state_t *state, int stream, int lag)
{
    return (unsigned)(state->lines[stream] >> 2 * lag) & 3U;
}

MGM_INLINE unsigned mgm_cell(const mgm_state_t *state, int a, int a_lag, int b, int b_lag, int c, int c_lag)
{
    return mgm_symbol(state, a, a_lag) | mgm_symbol(state, b, b_lag) << 2 | mgm_symbol(state, c, c_lag) << 4;
}

#endif
