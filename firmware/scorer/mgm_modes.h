/* Scoring a machine: each tick's levels are matched with the modes of every class. Part of tinymgm (MIT licence).
 *
 * The columns are the classes and the background, for a bank's readout. The best class gets the limit, and the
 * background the tick's distance from the cheapest mode, so the lead says how usual the tick is.
 */
#ifndef MGM_MODES_H
#define MGM_MODES_H

#include "mgm_bank.h"

#define MGM_LEVEL_MAX 255
#define MGM_VARIANCE 256U /* weights, distances and costs count 256ths of a variance */
#define MGM_GAP_SHIFT 6   /* offsets and evidence count quarters of a variance */
#define MGM_MOST_GAP (UINT32_C(256) << MGM_GAP_SHIFT) /* a class is at most this cost behind the best one */
#define MGM_MOST_COST (UINT32_C(1) << 25) /* any distance near this has the highest level */
#define MGM_POINT 64U /* the evidence that is worth one point of confidence */

/* The start of a mode. For each level there follow a middle and a weight, of one byte each, in groups of four levels. */
typedef struct {
    uint16_t slot, offset;
} mgm_mode_t;

/* Sixteen times the log to base 2 of a number that is not 0, plus a constant. Within an octave the steps are even. */
MGM_STEP int mgm_log(uint32_t value)
{
    int steps = 0;
    for (; value < 16; value <<= 1) steps -= 16;
    for (; value >> 8; value >>= 4) steps += 64;
    for (; value >> 5; value >>= 1) steps += 16;
    return steps + (int)value;
}

MGM_INLINE unsigned mgm_capped_level(int level)
{
    return level > MGM_LEVEL_MAX ? MGM_LEVEL_MAX : (unsigned)level;
}

/* Turns the tick's sums into levels, which overwrite the waiting samples, as none are left at the end of a tick. */
MGM_STEP void mgm_find_levels(mgm_state_t *state)
{
    const unsigned count = MGM_BLOCK + MGM_READ(mgm_modes(state)->low_octaves);
    const uint32_t *sum = (const uint32_t *)mgm_memory(state, mgm_sums_at(MGM_FIELD(state, channels)));
    uint8_t *level = (uint8_t *)mgm_memory(state, 0);
    /* A base is added before each log, so that the least vibrations, and the least shifts of the mean, count for little. */
    const uint32_t base = (uint32_t)mgm_tick_samples(state) >> 2;
    const int least = mgm_log(base);
    for (unsigned left = MGM_FIELD(state, channels); left; left--) {
        const int mean = mgm_log(mgm_abs(*sum) + (base << 10)) - least - 16 * 10;
        *level++ = (uint8_t)(*sum++ >> 31 ? 128 - mean : 128 + mean);
        for (unsigned number = 1; number < count; sum += number++ < MGM_BLOCK ? 1 : 2) {
            *level++ = (uint8_t)mgm_capped_level(mgm_log(*sum + base) - least);
        }
    }
}

MGM_INLINE const mgm_mode_t *mgm_next_mode(const mgm_state_t *state, const mgm_mode_t *mode)
{
    return (const mgm_mode_t *)(const void *)((const uint8_t *)mode + MGM_READ(mgm_modes(state)->mode_size));
}

/* The mode's offset plus its distance from the levels. Once that reaches `bound` it gives up, and returns `bound`. */
MGM_STEP uint32_t mgm_mode_cost(const mgm_state_t *state, const mgm_mode_t *mode, uint32_t bound)
{
    const uint8_t *level = (const uint8_t *)mgm_memory(state, 0);
    const uint8_t *pair = (const uint8_t *)(mode + 1), *const end = (const uint8_t *)mgm_next_mode(state, mode);
    uint32_t cost = (uint32_t)MGM_READ(mode->offset) << MGM_GAP_SHIFT;
    for (; cost < bound; level += 4, pair += 8) {
        if (pair == end) return cost;
#define MGM_ADD_LEVEL(at)                                                            \
    {                                                                                \
        const uint32_t away = (uint32_t)level[at] - (uint8_t)MGM_READ(pair[2 * at]); \
        cost += away * away * (uint8_t)MGM_READ(pair[2 * at + 1]);                   \
        MGM_BARRIER(cost);                                                           \
    }
        MGM_ADD_LEVEL(0) MGM_ADD_LEVEL(1) MGM_ADD_LEVEL(2) MGM_ADD_LEVEL(3)
    }
    return bound;
}

/* Each class's least cost overwrites the sums, once those have become levels. */
MGM_INLINE volatile uint32_t *mgm_class_costs(const mgm_state_t *state)
{
    return (volatile uint32_t *)mgm_memory(state, mgm_sums_at(MGM_FIELD(state, channels))); /* volatile: no memset */
}

/* How many bytes past the first mode the latest tick's cheapest one lies. This is the last word before the total. */
MGM_INLINE uint32_t *mgm_nearest(const mgm_state_t *state)
{
    return mgm_total(state) - 1;
}

MGM_INLINE const mgm_mode_t *mgm_mode_at(const mgm_state_t *state, uint32_t offset)
{
    return (const mgm_mode_t *)(const void *)((const uint8_t *)(mgm_modes(state) + 1) + (size_t)offset);
}

/* Finds each class's least cost, as far as it matters, and returns the least of all. */
MGM_STEP uint32_t mgm_match_modes(mgm_state_t *state)
{
    volatile uint32_t *const costs = mgm_class_costs(state);
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) costs[slot] = UINT32_MAX;
    /* The last tick's mode is most likely near again, and gives a bound at which most others are soon given up. */
    uint32_t least = mgm_mode_cost(state, mgm_mode_at(state, *mgm_nearest(state)), MGM_MOST_COST - 1) + 1;
    for (const mgm_mode_t *mode = mgm_mode_at(state, 0); (const void *)mode != MGM_SECTION(state, MGM_STATISTICS + 1);
         mode = mgm_next_mode(state, mode)) {
        volatile uint32_t *const own = costs + MGM_READ(mode->slot);
        uint32_t cost = *own;
        *own = cost = mgm_mode_cost(state, mode, cost < least + MGM_MOST_GAP ? cost : least + MGM_MOST_GAP);
        if (cost < least) {
            least = cost;
            *mgm_nearest(state) = (uint32_t)((const uint8_t *)mode - (const uint8_t *)mgm_mode_at(state, 0));
        }
    }
    return least;
}

/* Adds the tick that has just ended to the total, and returns its motion. That is 0, as the levels say it all. */
MGM_INLINE uint32_t mgm_score_modes(mgm_state_t *state)
{
    mgm_find_levels(state);
    const uint32_t least = mgm_match_modes(state);
    volatile uint32_t *costs = mgm_class_costs(state);
    uint32_t *column = mgm_total(state) + MGM_FIRST_COLUMN;
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        uint32_t gap = costs[slot] - least;
        if (gap > MGM_MOST_GAP) gap = MGM_MOST_GAP;
        *column++ += MGM_POINT * MGM_READ(mgm_modes(state)->limit) - (gap >> MGM_GAP_SHIFT);
    }
    const uint32_t distance = least - ((uint32_t)MGM_READ(mgm_mode_at(state, *mgm_nearest(state))->offset) << MGM_GAP_SHIFT);
    *column += MGM_POINT * mgm_capped_level(mgm_log(distance + MGM_VARIANCE) - mgm_log(MGM_VARIANCE));
    while (costs != mgm_nearest(state)) *costs++ = 0;
    return 0;
}

#endif
