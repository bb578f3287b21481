/* Invariants: six numbers that stay the same however the sensor is turned. Part of tinymgm (MIT licence).
 *
 * They are dot products of five vectors: the tick's mean, its change since the tick before, its detail, "down" (the
 * average of the previous 16 ticks' means), and the tilt (the cross product of the mean with down). Each invariant is
 * kept as the `mean` of an extra mgm_channel_t, so symbol streams and statistics read it as they read a channel.
 */
#ifndef MGM_INVARIANTS_H
#define MGM_INVARIANTS_H

#include "mgm_feed.h"

MGM_INLINE uint32_t mgm_shift_down(uint32_t value, unsigned bits)
{
    return (uint32_t)((int32_t)value >> bits);
}

MGM_INLINE uint32_t mgm_dot(const uint32_t *a, const uint32_t *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Squeezes a signed value onto a roughly logarithmic scale, and keeps its sign. Magnitudes under 128 stay as they are,
 * and each doubling after that adds 64. */
MGM_STEP uint32_t mgm_compress(uint32_t value)
{
    uint32_t size = mgm_abs(value), doublings = 0;
#define MGM_TRY_SHIFT(bits) \
    if (size >> (6 + bits)) size >>= bits, doublings += bits
    MGM_TRY_SHIFT(16);
    MGM_TRY_SHIFT(8);
    MGM_TRY_SHIFT(4);
    MGM_TRY_SHIFT(2);
    MGM_TRY_SHIFT(1);
    size += doublings << 6;
    return value >> 31 ? 0 - size : size;
}

MGM_INLINE void mgm_set_invariant(const mgm_state_t *state, unsigned number, uint32_t level)
{
    mgm_channel_t *channel = mgm_channel(state, MGM_FIELD(state, channels) + number);
    MGM_HOLD(channel);
    if (MGM_FIELD(state, parts) & MGM_HAS_STATISTICS) {
        mgm_measure_mean(state, channel, level, mgm_abs(level - channel->mean));
        mgm_measure_extremes(channel, level + MGM_MIDDLE);
    }
    channel->mean = level;
}

/* Fills the record of past means with the first tick's, as if the sensor had lain still until then. */
MGM_RARE void mgm_fill_past(mgm_state_t *state)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint32_t mean = mgm_channel(state, axis)->mean;
        mgm_past(state)->sums[axis] = mean * MGM_PAST_TICKS;
        for (unsigned tick = 0; tick < MGM_PAST_TICKS; tick++) mgm_past(state)->means[tick][axis] = (int16_t)mean;
    }
}

/* Restarts the invariants' statistics and measures the first tick again. The first measuring took each invariant's jump
 * from its initial 0 for a real change. */
MGM_RARE void mgm_start_invariants(mgm_state_t *state)
{
    for (unsigned number = 0; number < MGM_INVARIANTS; number++) {
        mgm_start_hop(mgm_channel(state, MGM_FIELD(state, channels) + number));
        mgm_set_invariant(state, number, mgm_channel(state, MGM_FIELD(state, channels) + number)->mean);
    }
}

/* Sets the six invariants. Call on every tick, even at rest, once the channels' means are set. `sample` is the last
 * sample of the tick. */
MGM_STEP void mgm_find_invariants(mgm_state_t *state, const int16_t *sample)
{
    if (!state->started) mgm_fill_past(state);
    mgm_past_t *const past = mgm_past(state);
    int16_t *const oldest = past->means[state->ticks % MGM_PAST_TICKS];
    const int16_t *const latest = past->means[(state->ticks - 1U) % MGM_PAST_TICKS];
    uint32_t mean[3], change[3], detail[3], down[3], tilt[3];
    MGM_UNROLL
    for (unsigned axis = 0; axis < 3; axis++) {
        mean[axis] = mgm_channel(state, axis)->mean;
        change[axis] = mean[axis] - mgm_widen(latest[axis]);
        detail[axis] = mgm_widen(sample[axis]) - mean[axis];
        down[axis] = mgm_shift_down(past->sums[axis], 4);
        past->sums[axis] += mean[axis] - mgm_widen(oldest[axis]);
        oldest[axis] = (int16_t)mean[axis];
    }
    tilt[0] = mgm_shift_down(mean[1] * down[2] - mean[2] * down[1], 10);
    tilt[1] = mgm_shift_down(mean[2] * down[0] - mean[0] * down[2], 10);
    tilt[2] = mgm_shift_down(mean[0] * down[1] - mean[1] * down[0], 10);
    mgm_set_invariant(state, 0, mgm_widen((int16_t)(mgm_dot(mean, mean) >> 12)));
    mgm_set_invariant(state, 1, mgm_widen((int16_t)(mgm_dot(mean, down) >> 12)));
    mgm_set_invariant(state, 2, mgm_compress(mgm_dot(tilt, tilt)));
    mgm_set_invariant(state, 3, mgm_compress(mgm_dot(tilt, change)));
    mgm_set_invariant(state, 4, mgm_compress(mgm_dot(detail, change)));
    mgm_set_invariant(state, 5, mgm_compress(mgm_dot(detail, detail)));
    if (MGM_FIELD(state, parts) & MGM_HAS_STATISTICS && !state->started) mgm_start_invariants(state);
}

#endif
