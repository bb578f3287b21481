/* A bank that learns: each slot counts the cells that its lessons visit, and gains evidence when they are visited
 * again. Part of tinymgm (MIT licence).
 *
 * In the counts, each slot has the number of ticks that it was taught (two bytes, low first), two unused bytes, and a
 * byte for each cell of the views that learn. Any bytes at all are safe to score.
 */
#ifndef MGM_CELL_LEARNING_H
#define MGM_CELL_LEARNING_H

#include "mgm_path_learning.h"

#define MGM_SLOT_HEADER 4U
#define MGM_LOG_STEPS 8
#define MGM_EVEN_ODDS (8 * MGM_LOG_STEPS)
#define MGM_GAINS 209

/* The start of the section MGM_LEARNING. A gain is the evidence that a slot's counts add on one tick. A trained class
 * that has no counts gains `untaught`. A taught spare slot has no tables, so besides its gain it gets the average of
 * the trained classes' entries, plus `newcomer`.
 *
 * The taps of the views that learn follow. Then come the surprises of each trained class, and last those of the average
 * class. A surprise is a byte for one cell of those views: minus the log of the share of the class's training ticks
 * that fell in the cell.
 */
typedef struct {
    uint16_t views, places_at;
    uint32_t untaught, newcomer, reciprocal; /* `newcomer` is signed; `reciprocal` is 1024 / trained classes */
    uint8_t logs[256];                       /* the log of each index, in eighths of a bit */
    uint8_t gains[MGM_GAINS + 3];            /* a cell's gain, at MGM_EVEN_ODDS + log(taught share / trained share) */
} mgm_cell_learning_t;

MGM_INLINE const mgm_cell_learning_t *mgm_cell_learning(const mgm_header_t *model)
{
    return (const mgm_cell_learning_t *)mgm_section(model, MGM_LEARNING);
}

MGM_INLINE size_t mgm_slot_size(const mgm_cell_learning_t *learning)
{
    return MGM_SLOT_HEADER + (size_t)MGM_READ(learning->views) * 64U;
}

MGM_RARE void mgm_forget_slot(const mgm_header_t *model, uint8_t *counts, int index)
{
    const size_t size = MGM_READ(model->parts) & MGM_LEARNS_PATHS
                            ? mgm_lessons_size((const mgm_path_learning_t *)mgm_section(model, MGM_LEARNING))
                            : mgm_slot_size(mgm_cell_learning(model));
    if ((unsigned)index < (unsigned)MGM_READ(model->slots)) mgm_clear(counts + (size_t)index * size, size);
}

/* Where the count of a view's present cell lies among a slot's counts. */
MGM_INLINE size_t mgm_place(const uint8_t *cells, size_t view)
{
    return view * 64U + (cells[view] & 63U);
}

/* A slot's gain on this tick. `cells` has the present cell of each view that learns. */
MGM_STEP uint32_t mgm_gain(const mgm_cell_learning_t *learning, const uint8_t *slot, const uint8_t *surprises,
                           const uint8_t *cells)
{
    int even = MGM_EVEN_ODDS;
    unsigned ticks = (unsigned)mgm_number(slot, 2);
    for (; ticks > 255; ticks >>= 1) even -= MGM_LOG_STEPS;
    even -= MGM_READ(learning->logs[ticks]);

    uint32_t gain = 0;
    slot += MGM_SLOT_HEADER;
    for (size_t view = MGM_READ(learning->views); view--;) {
        const size_t place = mgm_place(cells, view);
        if (!slot[place]) continue;
        const int odds = even + (int)(MGM_READ(learning->logs[slot[place]]) + MGM_READ(surprises[place]));
        gain += (uint32_t)MGM_READ(learning->gains[odds < 0 ? 0 : odds < MGM_GAINS ? odds : MGM_GAINS - 1]);
    }
    return gain;
}

/* Counts one more tick for a slot, and one more visit to each view's present cell. All of the slot's counts halve
 * before one would overflow, so recent habits weigh most. */
MGM_RARE void mgm_count_cells(uint8_t *slot, const uint8_t *cells, size_t views)
{
    uint8_t *const counts = slot + MGM_SLOT_HEADER;
    unsigned ticks = (unsigned)mgm_number(slot, 2);
    bool full = ticks == UINT16_MAX;
    for (size_t view = 0; view < views; view++) {
        if (counts[mgm_place(cells, view)] == UINT8_MAX) full = true;
    }
    if (full) {
        for (size_t place = 0; place < views * 64U; place++) counts[place] = (uint8_t)(counts[place] >> 1);
        ticks >>= 1;
    }
    for (size_t view = 0; view < views; view++) counts[mgm_place(cells, view)]++;
    mgm_put_number(slot, ticks + 1, 2);
}

MGM_STEP uint32_t mgm_sum_classes(const mgm_state_t *state)
{
    const uint32_t *const sums = mgm_total(state) + MGM_FIRST_COLUMN;
    uint32_t sum = 0;
    for (unsigned slot = MGM_FIELD(state, trained); slot--;) sum += sums[slot];
    return sum;
}

/* Adds each slot's gain on this tick to the total, and then counts the tick for the slot `taught`, if any. `entries` is
 * what the tables have just added to all the trained classes together. */
MGM_STEP void mgm_add_taught(mgm_state_t *state, uint8_t *counts, uint32_t entries, int taught)
{
    const mgm_cell_learning_t *const learning = (const mgm_cell_learning_t *)MGM_SECTION(state, MGM_LEARNING);
    const size_t views = MGM_READ(learning->views), slot_size = mgm_slot_size(learning);
    const mgm_taps_t *const taps = (const mgm_taps_t *)(const void *)(learning + 1);
    uint8_t *const cells = (uint8_t *)mgm_memory(state, MGM_READ(learning->places_at));
    const uint8_t *const history = mgm_history(state);
    for (size_t view = 0; view < views; view++) cells[view] = (uint8_t)(mgm_cell(history, taps + view) >> 2);
    uint8_t *const taught_slot = mgm_is_slot(state, taught) ? counts + (size_t)taught * slot_size : NULL;

    const unsigned trained = MGM_FIELD(state, trained);
    const uint32_t untaught = MGM_READ(learning->untaught);
    const uint32_t newcomer = (entries * MGM_READ(learning->reciprocal) >> 10) + MGM_READ(learning->newcomer);
    const uint8_t *surprises = (const uint8_t *)(taps + views);
    uint32_t *const sums = mgm_total(state) + MGM_FIRST_COLUMN;
    uint32_t most = 0;
    for (unsigned index = 0; index < (unsigned)MGM_FIELD(state, slots); index++, counts += slot_size) {
        const bool has_counts = mgm_number(counts, 2) != 0;
        const uint32_t gain = has_counts ? mgm_gain(learning, counts, surprises, cells) : untaught;
        if (index < trained) {
            sums[index] += gain;
            if (gain > most) most = gain;
            surprises += views * 64U;
        } else if (has_counts) {
            sums[index + 1] += gain + (newcomer >> 31 ? 0 : newcomer);
        }
    }
    /* The background gains `untaught`, but no more than the best trained class does. Otherwise, once every class had
     * been taught, motion unlike the lessons would be unknown even if the trained tables knew it well. */
    sums[trained] += most < untaught ? most : untaught;
    if (taught_slot) mgm_count_cells(taught_slot, cells, views);
}

#endif
