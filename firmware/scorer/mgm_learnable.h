/* A bank that learns: counts of where its wearer's signal went, scored through log tables.
 * Part of tinymgm (MIT licence).
 *
 * Each slot has its ticks (two bytes, low first), two unused bytes, and a byte for each cell of the first views.
 */
#ifndef MGM_LEARNABLE_H
#define MGM_LEARNABLE_H

#include "mgm_bank_embed.h"

#define MGM_SLOT_HEADER 4U
#define MGM_SLOT_CELLS (MGM_LEARNING_VIEWS * 64U)
#define MGM_LOG_STEPS 8
#define MGM_EVEN_ODDS (8 * MGM_LOG_STEPS)

MGM_INLINE uint8_t *mgm_slot(int slot)
{
    return mgm_counts + (size_t)slot * (MGM_SLOT_HEADER + MGM_SLOT_CELLS);
}

MGM_INLINE unsigned mgm_slot_ticks(const uint8_t *slot)
{
    return slot[0] | (unsigned)slot[1] << 8;
}

static void mgm_forget(int slot)
{
    mgm_clear(mgm_slot(slot), MGM_SLOT_HEADER + MGM_SLOT_CELLS);
}

/* Any bytes are safe to score. */
MGM_INLINE bool mgm_counts_valid(void)
{
    return true;
}

static MGM_NOINLINE uint32_t mgm_gain(const uint8_t *slot, const uint8_t *surprises, const uint16_t *places)
{
    int even = MGM_EVEN_ODDS;
    unsigned ticks = mgm_slot_ticks(slot);
    for (; ticks > 255; ticks >>= 1) even -= MGM_LOG_STEPS;
    even -= MGM_READ8(&mgm_logs[ticks]);

    uint32_t gain = 0;
    slot += MGM_SLOT_HEADER;
    for (const uint16_t *const end = places + MGM_LEARNING_VIEWS; places != end; places++) {
        const uint8_t count = slot[*places];
        if (!count) continue;
        const int odds = even + MGM_READ8(&mgm_logs[count]) + MGM_READ8(&surprises[*places]);
        gain += MGM_READ8(&mgm_gains[odds < 0 ? 0 : odds]);
    }
    return gain;
}

/* All of a slot's counts halve before one would overflow, so recent habits weigh most. */
static MGM_NOINLINE void mgm_count(uint8_t *slot, const uint16_t *places)
{
    uint8_t *const counts = slot + MGM_SLOT_HEADER;
    unsigned ticks = mgm_slot_ticks(slot);
    bool full = ticks == UINT16_MAX;
    for (int view = 0; view < MGM_LEARNING_VIEWS; view++) {
        if (counts[places[view]] == UINT8_MAX) full = true;
    }
    if (full) {
        for (size_t place = 0; place < MGM_SLOT_CELLS; place++) counts[place] = (uint8_t)(counts[place] >> 1);
        ticks >>= 1;
    }
    for (int view = 0; view < MGM_LEARNING_VIEWS; view++) counts[places[view]]++;
    ticks++;
    slot[0] = (uint8_t)ticks;
    slot[1] = (uint8_t)(ticks >> 8);
}

static MGM_NOINLINE uint32_t mgm_sum_classes(const mgm_state_t *state)
{
    uint32_t sum = 0;
    for (int slot = 0; slot < MGM_CLASSES; slot++) sum += state->total[MGM_FIRST_COLUMN + slot];
    return sum;
}

/* `entries` is what the tables have just added to all the trained classes together. */
static MGM_NOINLINE void mgm_add_taught(mgm_state_t *state, uint32_t entries, int taught)
{
    uint16_t places[MGM_LEARNING_VIEWS];
#define MGM_PLACE(view, ...)                                                     \
    places[view] = (uint16_t)(mgm_cell(state->lines, view, __VA_ARGS__) >> 2); \
    MGM_SETTLE(state);
    MGM_EACH_LEARNING_VIEW(MGM_PLACE)

    uint32_t *const sums = state->total + MGM_FIRST_COLUMN;
    const int32_t newcomer = (int32_t)(entries * MGM_RECIPROCAL >> 10) + MGM_NEWCOMER;
    uint32_t most = 0;
    for (int index = 0; index < MGM_SLOTS; index++) {
        const uint8_t *const slot = mgm_slot(index);
        if (index < MGM_CLASSES) {
            const uint32_t gain = mgm_slot_ticks(slot) ? mgm_gain(slot, mgm_surprises[index], places) : MGM_UNTAUGHT;
            sums[index] += gain;
            if (gain > most) most = gain;
        } else if (mgm_slot_ticks(slot)) {
            sums[index + 1] += mgm_gain(slot, mgm_surprises[MGM_CLASSES], places);
            sums[index + 1] += (uint32_t)(newcomer < 0 ? 0 : newcomer);
        }
    }
    /* Motion that suits no lesson is not thereby unknown: the background gains no more than some class does. */
    sums[MGM_CLASSES] += most < MGM_UNTAUGHT ? most : MGM_UNTAUGHT;
    if (taught != MGM_UNKNOWN) mgm_count(mgm_slot(taught), places);
}

#endif
