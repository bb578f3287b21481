/* Embed: samples to ticks, ticks to levels, and levels to symbols in a history. Part of tinymgm (MIT licence).
 *
 * The history holds past levels (two bytes each) and past symbols (one byte each). Its start slides down by two
 * bytes on every scored tick, which ages all its entries at once: what lay at offset k then lies at k + 2. So
 * reading a delayed value takes one load.
 */
#ifndef MGM_BANK_EMBED_H
#define MGM_BANK_EMBED_H

#include "mgm_feed.h"

/* The levels that every bank has. They follow the channels in working memory. */
typedef struct {
    uint32_t motion, roughness;
} mgm_levels_t;

MGM_INLINE uint8_t *mgm_history(const mgm_state_t *state)
{
    return (uint8_t *)mgm_memory(state, MGM_FIELD(state, history_at)) + state->newest;
}

MGM_INLINE uint32_t *mgm_level(const mgm_state_t *state, size_t at)
{
    return (uint32_t *)mgm_memory(state, at);
}

MGM_INLINE mgm_levels_t *mgm_levels(const mgm_state_t *state)
{
    return (mgm_levels_t *)(void *)mgm_channel(state, MGM_FIELD(state, channels));
}

MGM_INLINE bool mgm_counts_as_motion(const mgm_state_t *state, const mgm_channel_t *channel)
{
    const unsigned others = MGM_FIELD(state, other_channels);
    return !others || channel < mgm_channel(state, MGM_FIELD(state, channels) - others);
}

/* Before the first tick the means were what they are on it, so it has no motion. */
MGM_RARE void mgm_start_means(mgm_state_t *state)
{
    MGM_EACH_CHANNEL(state, channel) channel->mean = (uint32_t)((int32_t)channel->sum >> MGM_FIELD(state, tick_shift));
}

/* Sets each channel's mean, and returns the motion. This much is done on every tick, even at rest. */
MGM_STEP uint32_t mgm_average(mgm_state_t *state)
{
    uint32_t motion = 0;
    MGM_EACH_CHANNEL(state, channel) {
        MGM_HOLD(channel);
        const uint32_t mean = (uint32_t)((int32_t)channel->sum >> MGM_FIELD(state, tick_shift));
        const uint32_t change = mgm_abs(mean - channel->mean);
        channel->mean = mean;
        channel->sum = 0;
        if (mgm_counts_as_motion(state, channel)) motion += change;
        if (MGM_FIELD(state, parts) & MGM_HAS_STATISTICS) {
            channel->hop[MGM_CHANGE] = (uint16_t)(channel->hop[MGM_CHANGE] + change);
            channel->hop[MGM_MEAN] = (uint16_t)(channel->hop[MGM_MEAN] + ((mean + 32768U) >> MGM_FIELD(state, mean_shift)));
        }
    }
    return mgm_capped(motion >> MGM_FIELD(state, motion_shift));
}

/* Puts each channel's detail in the place of its sum. Sets the roughness, and adds the jitter to the total. */
MGM_STEP void mgm_find_details(mgm_state_t *state, const int16_t *sample)
{
    uint32_t roughness = 0;
    MGM_EACH_CHANNEL(state, channel) {
        MGM_HOLD(channel);
        const uint32_t mean = channel->mean;
        channel->sum = mgm_widen(*sample++) - mean;
        const uint32_t size = mgm_abs(channel->sum);
        if (mgm_counts_as_motion(state, channel)) roughness += size;
        if (MGM_FIELD(state, parts) & MGM_HAS_STATISTICS) {
            channel->hop[MGM_DETAIL] = (uint16_t)(channel->hop[MGM_DETAIL] + size);
            MGM_HOLD(roughness);
            const uint32_t most = mean + 32768U;
            if (most > channel->hop[MGM_MOST]) channel->hop[MGM_MOST] = (uint16_t)most;
            const uint32_t least = (uint16_t)~most; /* upside down, so that both start from 0 and only grow */
            if (least > channel->hop[MGM_LEAST]) channel->hop[MGM_LEAST] = (uint16_t)least;
        }
    }
    mgm_levels(state)->roughness = roughness;
    const uint32_t jitter = roughness * MGM_FIELD(state, jitter_scale) >> 8 >> MGM_FIELD(state, motion_shift);
    mgm_total(state)[MGM_FIELD(state, columns) - 1U] += mgm_capped(jitter);
}

MGM_INLINE void mgm_combine_channels(mgm_state_t *state)
{
    const mgm_source_t *source = (const mgm_source_t *)MGM_SECTION(state, MGM_SOURCES);
    for (; (const void *)source != MGM_SECTION(state, MGM_SOURCES + 1); source++) {
        const uint8_t *level = (const uint8_t *)mgm_level(state, MGM_READ(source->first_at));
        uint32_t sum = 0;
        MGM_UNROLL_THREE
        for (int axis = 0; axis < 3; axis++, level += mgm_levels_at(1, MGM_FIELD(state, parts))) {
            sum += mgm_abs(*(const uint32_t *)(const void *)level);
        }
        *mgm_level(state, MGM_READ(source->result_at)) = sum >> MGM_READ(source->shift);
    }
}

/* Moves the history up to where it started, a word at a time. Volatile, or the compiler would call memmove. */
MGM_INLINE void mgm_move_back(mgm_state_t *state)
{
    typedef volatile uint32_t MGM_ANY_TYPE word_t;
    word_t *const start = (word_t *)mgm_memory(state, MGM_FIELD(state, history_at));
    word_t *word = (word_t *)mgm_memory(state, MGM_FIELD(state, history_end)) - MGM_SLIDE / 4;
    do {
        word--;
        word[MGM_SLIDE / 4] = *word;
        MGM_HOLD(word);
    } while (word != start);
    state->newest = MGM_SLIDE;
}

/* Adds each stream's symbol to the history. A symbol is kept as 0, 4, 8 or 12, so that three of them combine into
 * the offset of a table's row. The first entry of the history is always 0: it is what a plain level is taken from.
 */
MGM_STEP void mgm_embed(mgm_state_t *state)
{
    if (!state->newest) mgm_move_back(state);
    state->newest = (uint8_t)(state->newest - 2);
    const mgm_stream_t *stream = (const mgm_stream_t *)MGM_SECTION(state, MGM_STREAMS);
    const void *const end = MGM_SECTION(state, MGM_STREAMS + 1);
    uint8_t *history = mgm_history(state), *memory = (uint8_t *)mgm_memory(state, 0);
    MGM_HOLD(history);
    MGM_HOLD(memory);
    *(int16_t *)(void *)history = 0;
    do {
        uint32_t value = *(const uint32_t *)(const void *)(memory + MGM_READ(stream->level_at));
        *(int16_t *)(void *)(history + MGM_READ(stream->keep)) = (int16_t)value;
        value -= mgm_int16_at(history, MGM_READ(stream->before));
        /* The top bit of a cut less the value says whether the value is over that cut. This needs no branches. */
        const size_t upper = (size_t)((MGM_READ(stream->cuts[1]) - value) >> 31) << 3;
        const uint32_t cut = MGM_READ(*(const uint32_t *)(const void *)((const uint8_t *)stream->cuts + upper));
        history[MGM_READ(stream->symbol)] = (uint8_t)(upper + ((cut - value) >> 31 << 2));
        stream++;
        MGM_HOLD(stream);
    } while (stream != end);
}

/* All history before the first tick equals it, so that tick is embedded again until it fills the history. */
MGM_RARE void mgm_fill_history(mgm_state_t *state)
{
    for (unsigned ticks = 1; ticks < (unsigned)MGM_FIELD(state, depth); ticks++) mgm_embed(state);
    state->started = true;
}

/* A loaded model could tap any bytes at all, so a mask keeps its cells within the table. */
#ifdef MGM_FIXED_HEADER
#define MGM_CELL_MASK (~(size_t)0)
#else
#define MGM_CELL_MASK 0xFCU
#endif

/* Four times the number of the cell that three symbols name. */
MGM_INLINE size_t mgm_cell(const uint8_t *history, const mgm_taps_t *taps)
{
    size_t cell = (size_t)history[MGM_READ(taps->third)] << 2;
    MGM_HOLD(cell);
    cell += history[MGM_READ(taps->second)];
    MGM_HOLD(cell);
    return ((cell << 2) + history[MGM_READ(taps->first)]) & MGM_CELL_MASK;
}

#endif
