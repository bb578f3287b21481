/* Taking in samples, one or a block at a time, until a tick is complete. Part of tinymgm (MIT licence). */
#ifndef MGM_FEED_H
#define MGM_FEED_H

#include "mgm_counter.h"
#include "mgm_octaves.h"
#include "mgm_ways.h"

/* Ends the tick whose last sample is `sample`, and teaches the tick to the slot `taught` unless that is MGM_UNKNOWN.
 * True if a decision is ready. */
typedef bool mgm_tick_t(mgm_state_t *state, const int16_t *sample, int taught);

/* One channel's record. A bank's working memory starts with one for each channel. The mean and the sum are signed. */
typedef struct {
    uint32_t mean; /* the mean of the latest whole tick */
    uint32_t sum;  /* the sum of this tick's samples so far; borrowed for other values while a tick is ended */
    uint16_t hop[MGM_RANGE], last_hop[MGM_RANGE]; /* for statistics only: this hop's measures, and the last's */
} mgm_channel_t;

#define MGM_INVARIANTS 6U
#define MGM_PAST_TICKS 16U

/* The x, y and z means of the latest ticks, and their sums, for mgm_invariants.h. In working memory this follows the
 * invariants' records. */
typedef struct {
    uint32_t sums[3];
    int16_t means[MGM_PAST_TICKS][3];
} mgm_past_t;

/* The bytes that this many channels' records take. Without statistics, a record stops short of `hop`. */
MGM_INLINE size_t mgm_channels_end(unsigned channels, unsigned parts)
{
    return channels * (parts & MGM_HAS_STATISTICS ? sizeof(mgm_channel_t) : offsetof(mgm_channel_t, hop));
}

/* The offset in working memory of the levels that belong to no one channel, such as the motion. They follow the
 * channels' records and, in a bank with invariants, the invariants' records and the mgm_past_t. */
MGM_INLINE size_t mgm_levels_at(unsigned channels, unsigned parts)
{
    if (parts & MGM_HAS_INVARIANTS) return mgm_channels_end(channels + MGM_INVARIANTS, parts) + sizeof(mgm_past_t);
    return mgm_channels_end(channels, parts);
}

MGM_INLINE mgm_channel_t *mgm_channel_of(const mgm_state_t *state, bool usual, unsigned number)
{
    return (mgm_channel_t *)mgm_memory(state, mgm_channels_end(number, MGM_SHAPE(state, usual, parts)));
}

MGM_INLINE mgm_channel_t *mgm_channel(const mgm_state_t *state, unsigned number)
{
    return mgm_channel_of(state, false, number);
}

MGM_INLINE mgm_past_t *mgm_past(const mgm_state_t *state)
{
    return (mgm_past_t *)(void *)mgm_channel(state, MGM_FIELD(state, channels) + MGM_INVARIANTS);
}

/* Whether statistics are taken of the input channels. A bank with invariants takes them of the invariants instead. */
MGM_INLINE bool mgm_measures_input(const mgm_state_t *state, bool usual)
{
    return (MGM_SHAPE(state, usual, parts) & (MGM_HAS_STATISTICS | MGM_HAS_INVARIANTS)) == MGM_HAS_STATISTICS;
}

MGM_INLINE mgm_channel_t *mgm_next_channel(const mgm_state_t *state, bool usual, mgm_channel_t *channel)
{
    channel = (mgm_channel_t *)(void *)((uint8_t *)channel + mgm_channels_end(1, MGM_SHAPE(state, usual, parts)));
    MGM_BARRIER(channel);
    return channel;
}

/* Steps the variable `channel` through all the input channels. `left` counts down to 1. */
#define MGM_EACH_CHANNEL(state, usual, channel, left) \
    for (unsigned left = MGM_SHAPE(state, usual, channels); left; left--, channel = mgm_next_channel(state, usual, channel))

#define MGM_MIDDLE 32768U /* adding this turns a mean into a number from 0 to 65,535 */

/* Clears what a channel measures for the statistics, at the start of a hop. The sum of means starts from MGM_MIDDLE, so
 * that a negative sum fits the unsigned field. */
MGM_INLINE void mgm_start_hop(mgm_channel_t *channel)
{
    volatile uint16_t *const hop = channel->hop; /* volatile: no call to memset */
    hop[MGM_MEAN] = MGM_MIDDLE;
    hop[MGM_CHANGE] = 0;
    hop[MGM_DETAIL] = 0;
    hop[MGM_LEAST] = UINT16_MAX;
    hop[MGM_MOST] = 0;
}

MGM_INLINE void mgm_measure_mean(const mgm_state_t *state, mgm_channel_t *channel, uint32_t mean, uint32_t change)
{
    channel->hop[MGM_CHANGE] = (uint16_t)(channel->hop[MGM_CHANGE] + change);
    channel->hop[MGM_MEAN] = (uint16_t)(channel->hop[MGM_MEAN] + (mean >> MGM_FIELD(state, mean_shift)));
}

/* Updates the least and the greatest mean of this hop. `raised` is a mean plus MGM_MIDDLE. */
MGM_INLINE void mgm_measure_extremes(mgm_channel_t *channel, uint32_t raised)
{
    if (raised < channel->hop[MGM_LEAST]) channel->hop[MGM_LEAST] = (uint16_t)raised;
    if (raised > channel->hop[MGM_MOST]) channel->hop[MGM_MOST] = (uint16_t)raised;
}

typedef struct {
    uint16_t tick_samples;
    uint8_t shift, steady;
    uint32_t dead_band;
} mgm_counter_settings_t;

/* The counter of repetitions comes after the working memory. */
MGM_INLINE mgm_counter_t *mgm_counter_of(const mgm_state_t *state)
{
    return (mgm_counter_t *)mgm_memory(state, (size_t)MGM_FIELD(state, memory_size));
}

/* Each slot's repetitions come after the counter. */
MGM_INLINE uint32_t *mgm_class_repetitions(const mgm_state_t *state)
{
    return (uint32_t *)(void *)(mgm_counter_of(state) + 1);
}

MGM_INLINE const mgm_counter_settings_t *mgm_counter_settings(const mgm_state_t *state)
{
    return (const mgm_counter_settings_t *)MGM_SECTION(state, MGM_COUNTER);
}

/* Whether repetitions are found from the turns of the motion, and not from the events of the way to decide. */
MGM_INLINE bool mgm_counts_turns(const mgm_state_t *state)
{
#define MGM_OR_COUNTS_EVENTS(number, name, counts_events) || (counts_events && MGM_FIELD(state, way) == number)
    return MGM_FIELD(state, parts) & MGM_HAS_COUNTER && !(false MGM_EACH_WAY(MGM_OR_COUNTS_EVENTS));
}

/* Call last in a tick. Returns whether a decision is ready. If one is, the repetition counter (if any) is told its
 * label, so that the latest repetitions can be credited to a class. */
MGM_INLINE bool mgm_end_tick(mgm_state_t *state)
{
    if (MGM_FIELD(state, parts) & MGM_HAS_COUNTER && state->decided) {
        const int steady = MGM_READ(mgm_counter_settings(state)->steady);
        if (!mgm_counts_turns(state)) mgm_counter_credit(mgm_counter_of(state), state->label, mgm_class_repetitions(state));
        else if (steady) mgm_counter_settle(mgm_counter_of(state), state->label, steady, mgm_class_repetitions(state));
    }
    return state->decided;
}

/* The repetitions of all classes together. If the counter's setting `steady` is 0, labels are ignored, and whatever the
 * wearer repeats is counted. */
MGM_INLINE uint32_t mgm_state_repetitions(const mgm_state_t *state)
{
    if (!(MGM_FIELD(state, parts) & MGM_HAS_COUNTER)) return 0;
    const mgm_counter_t *const counter = mgm_counter_of(state);
    return MGM_READ(mgm_counter_settings(state)->steady) ? counter->credited : counter->total;
}

MGM_INLINE uint32_t mgm_state_repetitions_of(const mgm_state_t *state, int index)
{
    return MGM_FIELD(state, parts) & MGM_HAS_COUNTER && mgm_is_slot(state, index) ? mgm_class_repetitions(state)[index] : 0;
}

MGM_STEP void mgm_count_repetitions(mgm_state_t *state, const int16_t *sample, const int16_t *end)
{
    const mgm_counter_settings_t *const settings = mgm_counter_settings(state);
    for (; sample != end; sample += MGM_FIELD(state, channels)) {
        mgm_counter_push(mgm_counter_of(state), sample, (uint16_t)MGM_READ(settings->tick_samples),
                         (uint8_t)MGM_READ(settings->shift), (int32_t)MGM_READ(settings->dead_band));
    }
}

MGM_INLINE uint32_t mgm_int16_at(const void *start, ptrdiff_t offset)
{
    return mgm_widen(*(const int16_t *)(const void *)((const uint8_t *)start + offset));
}

MGM_INLINE void mgm_gather_one(mgm_state_t *state, const int16_t *sample)
{
    MGM_UNROLL
    for (unsigned number = 0; number < (unsigned)MGM_FIELD(state, channels); number++) {
        mgm_channel(state, number)->sum += mgm_widen(sample[number]);
    }
}

/* Adds the samples from `sample` up to `end`, of which there is at least one, to the sums of a model's three channels.
 * Those fit in registers. A Cortex-M0 needs the byte offsets of y and z in registers too. */
MGM_INLINE void mgm_gather_three(mgm_state_t *state, bool usual, const int16_t *sample, const int16_t *end)
{
    uint32_t x = mgm_channel_of(state, usual, 0)->sum, y = mgm_channel_of(state, usual, 1)->sum;
    uint32_t z = mgm_channel_of(state, usual, 2)->sum;
    ptrdiff_t y_offset = 2, z_offset = 4;
    MGM_HOLD(y_offset);
    MGM_HOLD(z_offset);
    do {
        uint32_t bits = (uint16_t)*sample;
        MGM_HOLD(bits);
        x += mgm_widen((int16_t)bits);
        MGM_HOLD(x);
        y += mgm_int16_at(sample, y_offset);
        MGM_HOLD(y);
        z += mgm_int16_at(sample, z_offset);
        sample += 3;
        MGM_HOLD(sample);
    } while (sample != end);
    mgm_channel_of(state, usual, 0)->sum = x;
    mgm_channel_of(state, usual, 1)->sum = y;
    mgm_channel_of(state, usual, 2)->sum = z;
}

MGM_STEP void mgm_gather(mgm_state_t *state, const int16_t *sample, const int16_t *end)
{
    const unsigned channels = MGM_FIELD(state, channels);
    if (channels == 3) mgm_gather_three(state, false, sample, end);
    else for (; sample != end; sample += channels) mgm_gather_one(state, sample);
}

MGM_STEP void mgm_gather_usual(mgm_state_t *state, const int16_t *sample, const int16_t *end)
{
    mgm_gather_three(state, true, sample, end);
}

#define MGM_MOST_UNROLLED_SAMPLES 8U

/* Does what mgm_gather does, for one whole tick, in an export whose loops are unrolled. Such an export always has three
 * channels, and at the start of a tick their sums are 0. */
MGM_STEP void mgm_gather_tick(mgm_state_t *state, const int16_t *sample)
{
    uint32_t x = 0, y = 0, z = 0;
    ptrdiff_t first = 0, second = 2; /* a Cortex-M0 loads a signed value only at an offset that is in a register */
    MGM_HOLD(first);
    MGM_HOLD(second);
    MGM_UNROLL
    for (unsigned value = 0; value < 3U * mgm_tick_samples(state); value++) {
        uint32_t sum = x + mgm_int16_at(sample, value & 1 ? second : first);
        MGM_HOLD(sum);
        if (value & 1) sample += 2;
        MGM_HOLD(sample);
        x = y; /* the three sums take turns, and are back in their places after each sample */
        y = z;
        z = sum;
    }
    mgm_channel(state, 0)->sum = x;
    mgm_channel(state, 1)->sum = y;
    mgm_channel(state, 2)->sum = z;
}

MGM_INLINE bool mgm_feed(mgm_state_t *state, const int16_t *sample, int taught, mgm_tick_t *tick)
{
    const unsigned channels = MGM_FIELD(state, channels);
    if (mgm_counts_turns(state)) mgm_count_repetitions(state, sample, sample + channels);
    if (MGM_FIELD(state, parts) & MGM_HAS_BANK) mgm_gather_one(state, sample);
    if (MGM_FIELD(state, parts) & MGM_HAS_MODES) {
        mgm_keep_sample(state, sample, (unsigned)mgm_tick_samples(state) - state->samples_left);
    }
    unsigned left = state->samples_left - 1U;
    MGM_HOLD(left);
    state->samples_left = (uint16_t)left;
    return !left && tick(state, sample, taught);
}

/* Takes up to `count` samples, stopping early at a decision, and returns how many it took. */
MGM_INLINE size_t mgm_feed_block(mgm_state_t *state, bool usual, const int16_t *sample, size_t count, int taught,
                                 mgm_tick_t *tick)
{
    const unsigned channels = MGM_SHAPE(state, usual, channels);
    size_t left = count;
    state->decided = false;
    while (left) {
        size_t taken = state->samples_left;
        if (taken > left) taken = left;
        state->samples_left = (uint16_t)(state->samples_left - taken);
        left -= taken;
        MGM_HOLD(left);
        const int16_t *const first = sample;
        sample += taken * channels;
        MGM_HOLD(sample);
        if (mgm_counts_turns(state)) mgm_count_repetitions(state, first, sample);
        if (usual) {
            mgm_gather_usual(state, first, sample);
        } else if (MGM_UNROLLED && taken == mgm_tick_samples(state) && taken <= MGM_MOST_UNROLLED_SAMPLES) {
            mgm_gather_tick(state, first);
        } else if (MGM_FIELD(state, parts) & MGM_HAS_BANK) {
            mgm_gather(state, first, sample);
        } else if (MGM_FIELD(state, parts) & MGM_HAS_MODES) {
            mgm_gather_octaves(state, first, (unsigned)taken);
        }
        MGM_BARRIER(state);
        if (state->samples_left || tick(state, sample - channels, taught)) break;
    }
    return count - left;
}

#endif
