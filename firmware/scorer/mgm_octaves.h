/* Measuring a machine's vibration in octaves, with additions and shifts alone. Part of tinymgm (MIT licence).
 *
 * A Walsh-Hadamard transform splits each block of eight samples into their sum and seven bands, which make up the top
 * three octaves. The sums go down a cascade: each lower octave is the change from one sum to the next, and passes on
 * the sums of pairs. A tick adds up the magnitudes in each, and owes nothing to the tick before.
 */
#ifndef MGM_OCTAVES_H
#define MGM_OCTAVES_H

#include "mgm_stream.h"

#define MGM_BLOCK 8U
#define MGM_MOST_LOW_OCTAVES 8U

/* The start of the section MGM_STATISTICS in a model of modes. The modes follow. */
typedef struct {
    uint8_t low_octaves;
    uint8_t limit;      /* the level of the distance at which unknown begins */
    uint16_t mode_size; /* in bytes */
} mgm_modes_t;

MGM_INLINE const mgm_modes_t *mgm_modes(const mgm_state_t *state)
{
    return (const mgm_modes_t *)MGM_SECTION(state, MGM_STATISTICS);
}

/* Working memory starts with the samples of an unfinished block. Each channel's sums follow: that of its samples, those
 * of its seven bands, and for each low octave a sum and the cascade's previous value. */
MGM_INLINE size_t mgm_sums_at(unsigned channels)
{
    return channels * MGM_BLOCK * sizeof(int16_t);
}

/* Replaces two values with their sum and their difference. */
MGM_INLINE void mgm_butterfly(uint32_t *first, uint32_t *second)
{
    uint32_t sum = *first + *second;
    MGM_HOLD(sum);
    *second = *first - *second;
    MGM_BARRIER(*second);
    *first = sum;
}

MGM_INLINE void mgm_add_magnitude(uint32_t *sum, uint32_t value)
{
    MGM_HOLD(value);
    value = mgm_abs(value);
    MGM_BARRIER(value);
    *sum += value;
}

/* Adds the block that starts at `sample` to one channel's bands, and returns the sum of its samples. The high bands are
 * made of the differences of neighbouring samples, and the low ones of their sums. */
MGM_INLINE uint32_t mgm_add_bands(uint32_t *sums, const int16_t *sample, unsigned channels)
{
    volatile uint32_t low[4]; /* kept in memory, as a small core has registers only for the differences */
    uint32_t a, b, c, d, sum;
#define MGM_PAIR(number, difference)                             \
    sum = mgm_widen(sample[2 * number * channels]);              \
    MGM_HOLD(sum);                                               \
    difference = mgm_widen(sample[(2 * number + 1) * channels]); \
    mgm_butterfly(&sum, &difference);                            \
    low[number] = sum;
    MGM_PAIR(0, a) MGM_PAIR(1, b) MGM_PAIR(2, c) MGM_PAIR(3, d)
    mgm_butterfly(&a, &b);
    mgm_butterfly(&c, &d);
    mgm_add_magnitude(sums + 4, b + d);
    mgm_add_magnitude(sums + 5, b - d);
    mgm_add_magnitude(sums + 6, a - c);
    mgm_add_magnitude(sums + 7, a + c);
    a = low[0], b = low[1], c = low[2], d = low[3];
    mgm_butterfly(&a, &b);
    mgm_butterfly(&c, &d);
    mgm_add_magnitude(sums + 3, b + d);
    mgm_add_magnitude(sums + 2, b - d);
    mgm_add_magnitude(sums + 1, a - c);
    return a + c;
}

/* Adds the block that starts at `sample` to one channel's sums, and returns where the next channel's start. `number`
 * counts the tick's blocks from 0. */
MGM_STEP uint32_t *mgm_add_octaves(uint32_t *sums, const int16_t *sample, unsigned number, const mgm_state_t *state)
{
    volatile unsigned kept = number; /* in memory, to free a register */
    uint32_t sum = mgm_add_bands(sums, sample, MGM_FIELD(state, channels));
    sums[0] += sum;
    sums += MGM_BLOCK;
    MGM_BARRIER(sums);
    uint32_t *const end = sums + 2 * MGM_READ(mgm_modes(state)->low_octaves);
    for (number = kept; sums != end; sums += 2, number >>= 1) {
        const uint32_t previous = sums[1];
        sums[1] = sum;
        if (number) mgm_add_magnitude(sums, sum - previous);
        if (!(number & 1)) break;
        sum += previous;
    }
    return end;
}

MGM_STEP void mgm_add_block(mgm_state_t *state, const int16_t *sample, unsigned number)
{
    uint32_t *sums = (uint32_t *)mgm_memory(state, mgm_sums_at(MGM_FIELD(state, channels)));
    for (const int16_t *const end = sample + MGM_FIELD(state, channels); sample != end; sample++) {
        sums = mgm_add_octaves(sums, sample, number, state);
    }
}

/* Keeps one sample until its block is whole. `taken` samples of the tick came before it. */
MGM_INLINE void mgm_keep_sample(mgm_state_t *state, const int16_t *sample, unsigned taken)
{
    const unsigned channels = MGM_FIELD(state, channels);
    int16_t *const block = (int16_t *)mgm_memory(state, 0);
    volatile uint16_t *copy = (uint16_t *)block + taken % MGM_BLOCK * channels; /* volatile: no call to memcpy */
    MGM_HOLD(copy);
    for (unsigned channel = 0; channel < channels; channel++) copy[channel] = ((const uint16_t *)sample)[channel];
    if (taken % MGM_BLOCK == MGM_BLOCK - 1) mgm_add_block(state, block, taken / MGM_BLOCK);
}

/* Takes `count` samples, for which `samples_left` has already been lowered. Only a broken block is copied. */
MGM_INLINE void mgm_gather_octaves(mgm_state_t *state, const int16_t *sample, unsigned count)
{
    const unsigned end = (unsigned)mgm_tick_samples(state) - state->samples_left;
    for (unsigned taken = end - count, step; taken != end; taken += step, sample += step * MGM_FIELD(state, channels)) {
        step = taken % MGM_BLOCK || end - taken < MGM_BLOCK ? 1 : MGM_BLOCK;
        if (step == 1) mgm_keep_sample(state, sample, taken);
        else mgm_add_block(state, sample, taken / MGM_BLOCK);
    }
}

#endif
