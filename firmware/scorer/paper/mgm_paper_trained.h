/* Finds the trained transitions, in flash, that lie near a given one. Part of tinymgm (MIT licence).
 *
 * A transition, or move, goes from one cell of a grid to another. Two cells are near if none of their coordinates
 * differ by more than MGM_RADIUS.
 */
#ifndef MGM_PAPER_TRAINED_H
#define MGM_PAPER_TRAINED_H

#include "mgm_paper_embed.h"

/* What one slot's counts say of a transition from cell a to cell b. `visits` counts the transitions from a itself,
 * `leaving` those from any cell near a, and `matching` those from near a to near b. */
typedef struct {
    uint32_t visits, leaving, matching;
} mgm_sums_t;

MGM_INLINE bool mgm_near(int one, int other)
{
    return (unsigned)(one - other + MGM_RADIUS) <= 2U * MGM_RADIUS;
}

/* Cells are sorted and searched by their first two coordinates, which mgm_lead joins into one number. This is the index
 * of the second coordinate, or of the first again if a cell has only one. */
#define MGM_SECOND (MGM_WIDTH > 1)

MGM_INLINE unsigned mgm_lead(const struct mgm_cell *cell)
{
    return (unsigned)MGM_READ(cell->at[0]) << 8 | MGM_READ(cell->at[MGM_SECOND]);
}

/* The summed counts of the moves from `cell` that end near `to`. A cell's moves are sorted, and it has at least one. */
MGM_STEP uint32_t mgm_moves_near(const struct mgm_cell *cell, const uint8_t *to)
{
    const struct mgm_move *move = mgm_moves + MGM_READ(cell[0].moves);
    const struct mgm_move *const last = mgm_moves + MGM_READ(cell[1].moves) - 1;
    const int lowest = to[0] - MGM_RADIUS;
    uint32_t sum = 0;
    if (MGM_READ(last->to[0]) < lowest) return 0;
    while (MGM_READ(move->to[0]) < lowest) move++;
    for (; move <= last && MGM_READ(move->to[0]) <= lowest + 2 * MGM_RADIUS; move++) {
        unsigned i = 1;
        while (i < MGM_WIDTH && mgm_near(MGM_READ(move->to[i]), to[i])) i++;
        if (i == MGM_WIDTH) sum += MGM_READ(move->count);
    }
    return sum;
}

/* The index of the first cell from `low` on whose mgm_lead is at least `lead`, or `high` if none before `high` is. */
MGM_STEP size_t mgm_find_lead(size_t low, size_t high, unsigned lead)
{
    while (low < high) {
        const size_t middle = (low + high) >> 1;
        if (mgm_lead(mgm_cells + middle) < lead) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* Sets each slot's mgm_sums_t from the trained counts, for the transition whose two cells are in `cells`. `radius` is
 * MGM_RADIUS, or 0, which is quicker, if only `visits` is wanted. */
MGM_STEP void mgm_match_trained(unsigned group, const uint8_t *cells, int radius, mgm_sums_t *sums)
{
    const size_t end = (size_t)MGM_READ(mgm_group_starts[group + 1]);
    size_t place = (size_t)MGM_READ(mgm_group_starts[group]);
    const int second = cells[MGM_SECOND];
    const unsigned lowest = (unsigned)(second > radius ? second - radius : 0);
    const unsigned highest = (unsigned)(second < 255 - radius ? second + radius : 255);
    /* Volatile, or the compiler would call the C library's memset. */
    for (volatile mgm_sums_t *each = sums; each < sums + MGM_SLOTS; each++) {
        each->visits = 0;
        each->leaving = 0;
        each->matching = 0;
    }

    for (int first = cells[0] > radius ? cells[0] - radius : 0; first <= cells[0] + radius && first < 256; first++) {
        const unsigned row = (unsigned)first << 8;
        if (place < end && mgm_lead(mgm_cells + place) < (row | lowest)) place = mgm_find_lead(place, end, row | lowest);
        for (; place < end && mgm_lead(mgm_cells + place) <= (row | highest); place++) {
            const struct mgm_cell *const cell = mgm_cells + place;
            unsigned i = 2, same = 0;
            while (i < MGM_WIDTH && mgm_near(MGM_READ(cell->at[i]), cells[i])) i++;
            if (i < MGM_WIDTH) continue;
            mgm_sums_t *const own = sums + MGM_READ(cell->slot);
            while (same < MGM_WIDTH && MGM_READ(cell->at[same]) == cells[same]) same++;
            if (same == MGM_WIDTH) own->visits = MGM_READ(cell->visits);
            own->leaving += MGM_READ(cell->visits);
            own->matching += mgm_moves_near(cell, cells + MGM_WIDTH);
        }
    }
}

#endif
