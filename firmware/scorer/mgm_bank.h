/* Score: a row of each view's table is added on every tick. Part of tinymgm (MIT licence).
 *
 * A bank's columns of evidence are the trained classes, the background, the spare slots and, last, the jitter.
 */
#ifndef MGM_BANK_H
#define MGM_BANK_H

#include "mgm_bank_embed.h"
#include "mgm_learnable.h"
#include "mgm_tables.h"

#define MGM_SCORE_SHIFT 4
#define MGM_REST_TICKS 16U /* at rest, one tick in this many is still scored */

MGM_STEP void mgm_look_up_views(const mgm_pass_t *pass, const uint8_t *history, mgm_lanes_t *result)
{
    /* `at` stays four bytes before each view, so that both of its steps are small enough for one instruction. */
    const uint8_t *at = (const uint8_t *)pass, *const end = at + MGM_READ(pass->size);
    mgm_lanes_t lanes = {0, 0};
    do {
        size_t cell = mgm_cell(history, (const mgm_taps_t *)(const void *)(at + sizeof *pass));
        MGM_HOLD(cell);
        at += sizeof *pass + sizeof(mgm_taps_t);
        MGM_HOLD(at);
        mgm_add_row(&lanes, MGM_READ(*(const uint32_t *)(const void *)(at + cell)));
        at += 4U * MGM_CELLS - sizeof *pass;
        MGM_HOLD(at);
    } while (at != end);
    mgm_separate(&lanes);
    *result = lanes;
}

MGM_INLINE void mgm_add_lanes(uint32_t *sums, const mgm_lanes_t *lanes)
{
    const uint8_t *const bytes = (const uint8_t *)lanes;
    sums[0] += bytes[0];
    sums[2] += bytes[1];
    sums[4] += bytes[2];
    sums[6] += bytes[3];
    sums[1] += bytes[4];
    sums[3] += bytes[5];
    sums[5] += bytes[6];
    sums[7] += bytes[7];
}

/* Whether this tick is scored. Otherwise it is at rest, and repeats the last one that was. */
MGM_INLINE bool mgm_is_awake(mgm_state_t *state, uint32_t motion)
{
    const bool due = state->ticks++ % MGM_REST_TICKS == 0;
    if (motion >= MGM_FIELD(state, rest_motion)) {
        state->calm = 0;
    } else if (state->calm < MGM_FIELD(state, rest_after)) {
        state->calm++;
    } else {
        return due;
    }
    return true;
}

/* The levels are of no more use once they are embedded, so each pass's sums are kept in their place. A tick at rest
 * adds those sums again, and looks nothing up. */
MGM_INLINE void mgm_add_views(mgm_state_t *state, bool awake)
{
    const mgm_pass_t *pass = (const mgm_pass_t *)MGM_SECTION(state, MGM_VIEWS);
    mgm_lanes_t *lanes = (mgm_lanes_t *)(void *)mgm_levels(state);
    for (unsigned left = MGM_FIELD(state, view_passes); left; left--, lanes++, pass = mgm_next_pass(pass)) {
        if (awake) mgm_look_up_views(pass, mgm_history(state), lanes);
        const bool narrow = MGM_FIELD(state, trained) < 8; /* so that every pass serves the first eight columns */
        mgm_add_lanes(narrow ? mgm_total(state) + MGM_FIRST_COLUMN : mgm_columns_of(pass, mgm_total(state)), lanes);
    }
}

/* Adds the tick that ends with `sample` to the total, and returns its motion. */
MGM_INLINE uint32_t mgm_score_tick(mgm_state_t *state, const int16_t *sample, int taught, uint8_t *counts)
{
    if (!state->started) mgm_start_means(state);
    const uint32_t motion = mgm_average(state);
    const bool awake = mgm_is_awake(state, motion);
    if (awake) {
        mgm_levels(state)->motion = motion;
        mgm_find_details(state, sample);
        mgm_combine_channels(state);
        mgm_embed(state);
        if (!state->started) mgm_fill_history(state);
        MGM_UNROLL_THREE
        for (unsigned number = 0; number < (unsigned)MGM_FIELD(state, channels); number++) mgm_channel(state, number)->sum = 0;
    }
    const bool learns = MGM_FIELD(state, parts) & MGM_HAS_LEARNING;
    const uint32_t before = learns ? mgm_sum_classes(state) : 0;
    mgm_add_views(state, awake);
    if (learns) mgm_add_taught(state, counts, mgm_sum_classes(state) - before, taught);
    return motion;
}

/* Sets each slot's score, and returns the background's.
 *
 * White noise has more jitter than motion, and then the background outscores every trained class. A taught class may
 * really be that rough, so one that leads is believed.
 */
MGM_INLINE uint32_t mgm_readout(const mgm_state_t *state, const uint32_t *evidence, int32_t *scores)
{
    const unsigned trained = MGM_FIELD(state, trained);
    const uint32_t *sum = evidence + MGM_FIRST_COLUMN;
    uint32_t top = 0;
    bool taught_leads = false;
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        const uint32_t score = sum[slot + (slot >= trained)] << MGM_SCORE_SHIFT;
        scores[slot] = (int32_t)score;
        if (score > top) {
            top = score;
            taught_leads = slot >= trained;
        }
    }
    const uint32_t jitter = evidence[MGM_FIELD(state, columns) - 1U], motion = evidence[MGM_MOTION];
    if (taught_leads || jitter <= motion || jitter - motion <= MGM_FIELD(state, most_jitter) * evidence[MGM_TICKS]) {
        return sum[trained] << MGM_SCORE_SHIFT;
    }
    return 2 * MGM_FIELD(state, tick_bound) * evidence[MGM_TICKS];
}

#endif
