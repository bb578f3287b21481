/* Decide: from sums of evidence to a class or MGM_UNKNOWN. Part of tinymgm (MIT licence).
 *
 * state->total is the only running sum. A span's evidence is the difference of two copies of it, so a window
 * needs no buffer of samples. The copies may wrap round; their differences never do.
 */
#ifndef MGM_DECIDE_H
#define MGM_DECIDE_H

#include "mgm_evidence.h"

static void mgm_init(mgm_state_t *state)
{
    mgm_clear(state, sizeof *state);
    state->samples_left = MGM_TICK;
    state->label = state->event = state->held = state->candidate = MGM_UNKNOWN;
}

/* Halves the total before it can overflow, and moves the copies with it. */
static MGM_NOINLINE void mgm_fade(mgm_state_t *state)
{
    for (int column = 0; column < MGM_COLUMNS; column++) {
        const uint32_t half = state->total[column] >> 1;
        state->total[column] -= half;
        state->opened[column] -= half;
        state->marked[column] -= half;
    }
}

MGM_INLINE void mgm_count_tick(mgm_state_t *state, int32_t motion)
{
    state->event = MGM_UNKNOWN;
    state->total[MGM_MOTION] += (uint32_t)motion;
    if (++state->total[MGM_TICKS] == MGM_MOST_TICKS) mgm_fade(state);
}

/* Sets the scores and the label from a span's evidence. True if the label is beyond doubt. */
static bool mgm_judge(mgm_state_t *state, const uint32_t *evidence)
{
    const uint32_t ticks = evidence[MGM_TICKS], motion = evidence[MGM_MOTION];
    const int32_t background = mgm_readout(evidence, state->scores) + MGM_BACKGROUND_BIAS * (int32_t)ticks;
    int32_t top = state->scores[0], rival = background;
    int best = 0;
    for (int slot = 1; slot < MGM_SLOTS; slot++) {
        int32_t loser = state->scores[slot];
        if (loser > top) {
            loser = top;
            top = state->scores[slot];
            best = slot;
        }
        if (loser > rival) rival = loser;
    }
    const bool known = ticks && top >= background &&
                       motion >= MGM_READ16(&mgm_motion_ranges[best][0]) * ticks &&
                       motion <= MGM_READ16(&mgm_motion_ranges[best][1]) * ticks;
    state->label = (int8_t)(known ? best : MGM_UNKNOWN);
    return known && top - rival >= MGM_SURE_MARGIN * (int32_t)ticks;
}

static void mgm_finish(mgm_state_t *state)
{
    mgm_judge(state, state->total);
    state->event = MGM_UNKNOWN;
}

#endif
