/* From samples to ticks, ticks to levels, and levels to symbols in a history. Part of tinymgm (MIT licence).
 *
 * The history holds past levels (two bytes each) and past symbols (one byte each). Its start slides down by two bytes
 * on every scored tick, which ages all its entries at once: what lay at offset k then lies at k + 2. So reading a
 * delayed value takes one load.
 */
#ifndef MGM_BANK_EMBED_H
#define MGM_BANK_EMBED_H

#include "mgm_invariants.h"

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

MGM_INLINE mgm_levels_t *mgm_levels(const mgm_state_t *state, bool usual)
{
    const size_t at = mgm_levels_at(MGM_SHAPE(state, usual, channels), MGM_SHAPE(state, usual, parts));
    return (mgm_levels_t *)mgm_memory(state, at);
}

/* Sets each channel's previous mean to that of the first tick, so that the first tick has no motion. */
MGM_RARE void mgm_start_channels(mgm_state_t *state)
{
    mgm_channel_t *channel = mgm_channel(state, 0);
    MGM_EACH_CHANNEL(state, false, channel, left) {
        channel->mean = (uint32_t)((int32_t)channel->sum >> MGM_FIELD(state, tick_shift));
        if (mgm_measures_input(state, false)) mgm_start_hop(channel);
    }
}

/* Sets each channel's mean, and returns the motion. This much is done on every tick, even at rest. */
MGM_INLINE uint32_t mgm_average(mgm_state_t *state, bool usual)
{
    mgm_channel_t *channel = mgm_channel(state, 0);
    uint32_t motion = 0, zero = 0;
    MGM_HOLD(zero);
    MGM_UNROLL
    MGM_EACH_CHANNEL(state, usual, channel, left) {
        const uint32_t mean = (uint32_t)((int32_t)channel->sum >> MGM_FIELD(state, tick_shift));
        const uint32_t change = mgm_abs(mean - channel->mean);
        channel->mean = mean;
        channel->sum = zero;
        if (left > MGM_SHAPE(state, usual, other_channels)) motion += change;
        if (mgm_measures_input(state, usual)) mgm_measure_mean(state, channel, mean, change);
        MGM_HOLD(motion);
    }
    return mgm_capped(motion >> MGM_SHAPE(state, usual, motion_shift));
}

/* Stores each channel's detail in its `sum`. Sets the roughness, which is the sum of the details' magnitudes, and adds
 * the jitter, which is the roughness scaled, to the total. */
MGM_INLINE void mgm_find_details(mgm_state_t *state, bool usual, const int16_t *sample)
{
    mgm_channel_t *channel = mgm_channel(state, 0);
    uint32_t roughness = 0, middle = MGM_MIDDLE;
    MGM_HOLD(middle);
    MGM_UNROLL
    MGM_EACH_CHANNEL(state, usual, channel, left) {
        uint32_t mean = channel->mean;
        channel->sum = mgm_widen(*sample++) - mean;
        const uint32_t size = mgm_abs(channel->sum);
        if (left > MGM_SHAPE(state, usual, other_channels)) roughness += size;
        MGM_HOLD(roughness);
        if (mgm_measures_input(state, usual)) {
            channel->hop[MGM_DETAIL] = (uint16_t)(channel->hop[MGM_DETAIL] + size);
            mean += middle;
            MGM_BARRIER(mean);
            mgm_measure_extremes(channel, mean);
        }
    }
    mgm_levels(state, usual)->roughness = roughness;
    const uint32_t jitter = roughness * MGM_FIELD(state, jitter_scale) >> 8 >> MGM_SHAPE(state, usual, motion_shift);
    mgm_total(state)[MGM_FIELD(state, columns) - 1U] += mgm_capped(jitter);
}

MGM_STEP void mgm_find_any_details(mgm_state_t *state, const int16_t *sample) { mgm_find_details(state, false, sample); }
MGM_STEP void mgm_find_usual_details(mgm_state_t *state, const int16_t *sample) { mgm_find_details(state, true, sample); }

MGM_INLINE void mgm_combine_channels(mgm_state_t *state, bool usual)
{
    const mgm_source_t *source = (const mgm_source_t *)MGM_SECTION(state, MGM_SOURCES);
    MGM_UNROLL
    for (; (const void *)source != MGM_SECTION(state, MGM_SOURCES + 1); source++) {
        const uint8_t *level = (const uint8_t *)mgm_level(state, MGM_READ(source->first_at));
        uint32_t sum = 0;
        MGM_UNROLL_FIXED
        for (int axis = 0; axis < 3; axis++, level += mgm_channels_end(1, MGM_SHAPE(state, usual, parts))) {
            sum += mgm_abs(*(const uint32_t *)(const void *)level);
        }
        *mgm_level(state, MGM_READ(source->result_at)) = sum >> MGM_READ(source->shift);
    }
}

/* Moves the history back up once it has slid as far down as it can, and returns its new start. The words are volatile,
 * or the compiler would call memmove. */
MGM_INLINE size_t mgm_move_back(mgm_state_t *state)
{
    typedef volatile uint32_t MGM_ANY_TYPE word_t;
    word_t *start = (word_t *)mgm_memory(state, MGM_FIELD(state, history_at));
    MGM_HOLD(start);
    MGM_UNROLL
    for (size_t word = (size_t)(MGM_FIELD(state, history_end) - MGM_FIELD(state, history_at) - MGM_SLIDE) >> 2; word--;) {
        start[word + MGM_SLIDE / 4] = start[word];
    }
    return MGM_SLIDE;
}

/* The value's symbol, which is the number of cuts under it, times four. A table's row has four bytes, so three such
 * symbols combine straight into the offset of a row. */
MGM_INLINE unsigned mgm_symbol(int32_t value, const mgm_stream_t *stream)
{
#define MGM_OVER_CUT(cut) (value > (int32_t)MGM_READ(stream->cuts[cut]))
#if defined(__thumb__) || defined(__AVR__)
    unsigned symbol = 0;
#define MGM_PASS_CUT(cut)                              \
    MGM_HOLD(symbol);                                  \
    if (!MGM_LIKELY(MGM_OVER_CUT(cut))) return symbol; \
    symbol += 4;
    MGM_PASS_CUT(0) MGM_PASS_CUT(1) MGM_PASS_CUT(2)
    return symbol;
#else /* a larger processor loses more by guessing a branch wrongly than by comparing with every cut */
    return (unsigned)(MGM_OVER_CUT(0) + MGM_OVER_CUT(1) + MGM_OVER_CUT(2)) << 2;
#endif
}

/* Ages the history by a tick, and stores the new symbol of each symbol stream in it. */
MGM_STEP void mgm_embed(mgm_state_t *state)
{
    size_t newest = state->newest;
    if (!newest) newest = mgm_move_back(state);
    state->newest = (uint8_t)(newest -= 2);
    uint8_t *history = (uint8_t *)mgm_memory(state, MGM_FIELD(state, history_at)) + newest;
    MGM_HOLD(history);
    const mgm_stream_t *stream = (const mgm_stream_t *)MGM_SECTION(state, MGM_STREAMS);
    MGM_UNROLL
    for (const void *const end = MGM_SECTION(state, MGM_STREAMS + 1); (const void *)stream != end; stream++) {
        if (!MGM_UNROLLED) MGM_HOLD(stream);
        uint32_t value = *mgm_level(state, MGM_READ(stream->level_at));
        if (MGM_READ(stream->before)) {
            *(int16_t *)(void *)(history + MGM_READ(stream->keep)) = (int16_t)value;
            value -= mgm_int16_at(history, (ptrdiff_t)MGM_READ(stream->before));
        }
        unsigned symbol = mgm_symbol((int32_t)value, stream);
        MGM_HOLD(symbol);
        history[MGM_READ(stream->symbol)] = (uint8_t)symbol;
        MGM_BARRIER(history);
    }
}

/* Fills the history by repeating the first tick, as if every tick before it had been the same. */
MGM_RARE void mgm_fill_history(mgm_state_t *state)
{
    for (unsigned ticks = 1; ticks < (unsigned)MGM_FIELD(state, depth); ticks++) mgm_embed(state);
    state->started = true;
}

/* The taps of a loaded model may point at bytes that are not symbols, so a mask keeps a row's offset within its table.
 * An exported model, which defines MGM_FIXED_HEADER, is trusted and needs no mask. */
#ifdef MGM_FIXED_HEADER
#define MGM_CELL_MASK (~(size_t)0)
#else
#define MGM_CELL_MASK 0xFCU
#endif

/* The offset in bytes of a view's present row: four times the number of the cell that its three symbols name. */
MGM_INLINE size_t mgm_cell(const uint8_t *history, const mgm_taps_t *taps)
{
    size_t cell = (size_t)history[MGM_READ(taps->third)] << 2 | history[MGM_READ(taps->second)];
    MGM_HOLD(cell);
    cell = cell << 2 | history[MGM_READ(taps->first)];
    MGM_HOLD(cell);
    return cell & MGM_CELL_MASK;
}

#endif
