/* From samples to the transitions of the published method (docs/paper.md). Part of tinymgm (MIT licence).
 *
 * A derivative is a channel's change over MGM_TAU samples, scaled to a byte. The channels form groups: one of them all,
 * or one for each. A group is in one cell of a grid, whose coordinates are the MGM_DIMENSION latest derivatives of each
 * of its channels, taken MGM_DELAY samples apart. A transition is the move from one sample's cell to the next's.
 */
#ifndef MGM_PAPER_EMBED_H
#define MGM_PAPER_EMBED_H

#include "mgm_stream.h"

#define MGM_ORIGIN 128
#define MGM_DEPTH ((MGM_DIMENSION - 1) * MGM_DELAY + 2)
#define MGM_GROUP_CHANNELS (MGM_CHANNELS / MGM_GROUPS)

/* Wraps an index round a ring buffer of `size` entries. `place` must be less than twice `size`. */
MGM_INLINE uint16_t mgm_wrap(unsigned place, unsigned size)
{
    return (uint16_t)(place >= size ? place - size : place);
}

MGM_INLINE uint8_t mgm_byte(int32_t value)
{
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* Stores a sample and its derivatives in their ring buffers, and returns the sample's motion. */
MGM_STEP uint32_t mgm_paper_embed(mgm_paper_t *state, const int16_t *sample)
{
    const int16_t *const latest = state->samples[mgm_wrap(state->oldest_sample + MGM_TAU - 1, MGM_TAU)];
    int16_t *const oldest = state->samples[state->oldest_sample];
    uint32_t change = 0;
    for (int channel = 0; channel < MGM_CHANNELS; channel++) {
        const uint16_t shift = MGM_READ(mgm_scales[2 * channel + 1]);
        const int32_t scaled = ((int32_t)sample[channel] - oldest[channel]) * MGM_READ(mgm_scales[2 * channel]);
        const int32_t cell = ((scaled + (INT32_C(1) << (shift - 1))) >> shift) + MGM_ORIGIN;
        state->derivatives[state->oldest_derivative][channel] = mgm_byte(cell);
        if (state->seen && channel < MGM_MOTION_CHANNELS) change += mgm_abs((uint32_t)((int32_t)sample[channel] - latest[channel]));
        oldest[channel] = sample[channel];
    }
    state->oldest_sample = mgm_wrap(state->oldest_sample + 1U, MGM_TAU);
    state->oldest_derivative = mgm_wrap(state->oldest_derivative + 1U, MGM_DEPTH);
    if (state->seen < MGM_TAU + MGM_DEPTH) state->seen++;
    return mgm_capped(change >> MGM_FIXED_HEADER.motion_shift);
}

MGM_INLINE bool mgm_has_transition(const mgm_paper_t *state)
{
    return state->seen == MGM_TAU + MGM_DEPTH;
}

/* Writes a group's latest transition to `cells`: the cell that it has just left, and then the one that it entered. */
MGM_INLINE void mgm_transition(const mgm_paper_t *state, unsigned group, uint8_t *cells)
{
    for (unsigned step = 0; step < 2; step++) {
        for (unsigned k = 0; k < MGM_DIMENSION; k++) {
            const uint8_t *row = state->derivatives[mgm_wrap(state->oldest_derivative + step + k * MGM_DELAY, MGM_DEPTH)];
            /* Volatile, or the compiler would call the C library's memcpy. */
            for (unsigned i = 0; i < MGM_GROUP_CHANNELS; i++) *(volatile uint8_t *)cells++ = row[group + i];
        }
    }
}

/* Rounds each coordinate of a transition to a coarser grid, whose points are 2 * MGM_RADIUS + 1 cells apart. Similar
 * transitions then share one count, which saves room. */
MGM_INLINE void mgm_pool(uint8_t *cells)
{
    for (unsigned i = 0; i < 2 * MGM_WIDTH; i++) {
        int point = MGM_ORIGIN;
        while (point + MGM_RADIUS < cells[i]) point += 2 * MGM_RADIUS + 1;
        while (point - MGM_RADIUS > cells[i]) point -= 2 * MGM_RADIUS + 1;
        cells[i] = mgm_byte(point);
    }
}

#endif
