/* Scoring by DDE-MGM, the published method of docs/paper.md. Part of tinymgm (MIT licence).
 *
 * The recent changes of a group of channels are the coordinates of a cell in a grid. On each sample, each group makes a
 * transition from one cell to the next. A cell's weight is log(visits + 1), from the trained and the taught counts
 * together, and its geographic probability is its share of the weight of all cells. The columns are each slot's sum of
 * log transition probabilities and then, for each group, each slot's sum of geographic probabilities. A score is the
 * log of what the paper calls the similarity.
 */
#ifndef MGM_PAPER_H
#define MGM_PAPER_H

#include "mgm_paper_taught.h"

#define MGM_BIT (1 << MGM_LOG_SHIFT)

/* For each group and slot, the weight of all cells together. */
static uint32_t mgm_normalisers[MGM_GROUPS][MGM_SLOTS];

/* The base-2 log of a value, with MGM_BIT steps to a bit. The highest eight bits are looked up in a table, and each bit
 * under them adds MGM_BIT. */
static int mgm_log(uint32_t value)
{
    int dropped = 0;
    for (; value >> 11; value >>= 4) dropped += 4 * MGM_BIT;
    for (; value >> 8; value >>= 1) dropped += MGM_BIT;
    return (int)MGM_READ(mgm_logs[value]) + dropped;
}

/* A cell's weight, which its geographic probability is in proportion to. */
MGM_INLINE uint32_t mgm_weight(uint32_t visits)
{
    return (uint32_t)mgm_log(visits + 1);
}

/* part / whole, on a scale where 1 is 1 << MGM_SHARE_SHIFT, from logs and so without dividing. It is rounded up, so
 * that a cell that was ever visited counts. */
MGM_INLINE uint32_t mgm_share(uint32_t part, uint32_t whole)
{
    const int under = mgm_log(whole) - mgm_log(part);
    return (((uint32_t)MGM_READ(mgm_powers[under & (MGM_BIT - 1)]) - 1) >> (under >> MGM_LOG_SHIFT)) + 1;
}

/* Works out mgm_normalisers afresh: the trained cells' weight, plus what the taught visits add to it. `sums` is only
 * room to work in. */
MGM_STEP void mgm_normalise(mgm_sums_t *sums)
{
    for (unsigned group = 0; group < MGM_GROUPS; group++) {
        for (int slot = 0; slot < MGM_SLOTS; slot++) {
            ((volatile uint32_t *)mgm_normalisers[group])[slot] = MGM_READ(mgm_trained_normalisers[group][slot]);
        }
    }
    const uint8_t *const end = mgm_record(mgm_held());
    for (const uint8_t *record = MGM_RECORDS; record < end;) {
        const uint8_t *const cell = record, slot = cell[MGM_AT_SLOT], group = cell[MGM_AT_GROUP];
        mgm_match_trained(group, cell + MGM_AT_CELLS, 0, sums);
        mgm_normalisers[group][slot] -= mgm_weight(sums[slot].visits);
        for (; record < end && !mgm_compare(record, cell, MGM_AT_CELLS + MGM_WIDTH); record += MGM_RECORD) {
            mgm_add_up(&sums[slot].visits, mgm_count_of(record));
        }
        mgm_normalisers[group][slot] += mgm_weight(sums[slot].visits);
    }
    mgm_normalised = true;
}

/* Adds a sample to the total, and returns its motion. In this scorer every sample is a tick. */
MGM_INLINE uint32_t mgm_paper_score_tick(mgm_paper_t *state, const int16_t *sample, int taught)
{
    if (!mgm_is_slot(&state->stream, taught)) taught = MGM_UNKNOWN;
    const uint32_t motion = mgm_paper_embed(state, sample);
    uint32_t *const columns = mgm_total(&state->stream) + MGM_FIRST_COLUMN;
    mgm_sums_t sums[MGM_SLOTS];
    uint8_t key[MGM_KEY];
    if (!mgm_normalised) mgm_normalise(sums);

    for (unsigned group = 0; group < MGM_GROUPS; group++) {
        uint32_t *const normalisers = mgm_normalisers[group];
        /* A slot gains 1 for each group in which it has counts, so that an empty slot cannot win a tie. */
        for (int slot = 0; slot < MGM_SLOTS; slot++) columns[slot] += normalisers[slot] != 0;
        if (!mgm_has_transition(state)) continue;

        mgm_transition(state, group, key + MGM_AT_CELLS);
        mgm_match_trained(group, key + MGM_AT_CELLS, MGM_RADIUS, sums);
        mgm_match_taught(group, key + MGM_AT_CELLS, sums);
        uint32_t *const geographic = columns + (group + 1) * MGM_SLOTS;
        for (int slot = 0; slot < MGM_SLOTS; slot++) {
            const mgm_sums_t *const own = sums + slot;
            const int likely = own->matching ? mgm_log(own->matching) - mgm_log(own->leaving) + MGM_TRANSITION_FLOOR : 0;
            if (likely > 0) columns[slot] += (uint32_t)likely;
            if (own->visits) geographic[slot] += mgm_share(mgm_weight(own->visits), normalisers[slot]);
        }
        if (taught == MGM_UNKNOWN) continue;

        key[MGM_AT_SLOT] = (uint8_t)taught;
        key[MGM_AT_GROUP] = (uint8_t)group;
        if (MGM_POOLS) {
            mgm_pool(key + MGM_AT_CELLS);
            mgm_match_trained(group, key + MGM_AT_CELLS, 0, sums);
            mgm_match_taught(group, key + MGM_AT_CELLS, sums);
        }
        if (mgm_count(key)) normalisers[taught] += mgm_weight(sums[taught].visits + 1) - mgm_weight(sums[taught].visits);
    }
    if (taught != MGM_UNKNOWN && mgm_has_transition(state)) mgm_end_taught_tick();
    return motion;
}

/* Sets each slot's score. Returns the background's, which is 0: the score of a class that has seen no such motion. */
MGM_INLINE uint32_t mgm_readout(const mgm_state_t *state, const uint32_t *evidence, int32_t *scores)
{
    (void)state;
    for (int slot = 0; slot < MGM_SLOTS; slot++) {
        const uint32_t *column = evidence + MGM_FIRST_COLUMN + slot;
        scores[slot] = (int32_t)*column;
        for (unsigned group = 0; group < MGM_GROUPS; group++) {
            column += MGM_SLOTS;
            if (*column) scores[slot] += mgm_log(*column) + MGM_GEOGRAPHIC_FLOOR - MGM_SHARE_SHIFT * MGM_BIT;
        }
    }
    return 0;
}

#endif
