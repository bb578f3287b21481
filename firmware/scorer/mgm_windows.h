/* Decide on half-overlapping windows. Part of tinymgm (MIT licence).
 *
 * state->opened is the total where the window began, and state->marked where its second hop did.
 */
#ifndef MGM_WINDOWS_H
#define MGM_WINDOWS_H

#include "mgm_decide.h"

/* A doubtful change of label waits until a second window agrees. An event is the end of a class's run. */
static void mgm_smooth(mgm_state_t *state, bool sure)
{
    const int8_t candidate = state->label;
    if (candidate != state->held && (sure || !state->fired || candidate == state->candidate)) {
        state->event = state->held;
        state->held = candidate;
    }
    state->fired = true;
    state->candidate = candidate;
    state->label = state->held;
}

static MGM_NOINLINE bool mgm_end_hop(mgm_state_t *state)
{
    for (int column = 0; column < MGM_COLUMNS; column++) {
        state->opened[column] = state->total[column] - state->opened[column];
    }
    const bool whole = state->opened[MGM_TICKS] > MGM_HOP;
    if (whole) mgm_smooth(state, mgm_judge(state, state->opened));
    for (int column = 0; column < MGM_COLUMNS; column++) {
        ((volatile uint32_t *)state->opened)[column] = state->marked[column]; /* volatile: no call to memcpy */
        ((volatile uint32_t *)state->marked)[column] = state->total[column];
    }
    state->span_ticks = 0;
    return whole;
}

MGM_INLINE bool mgm_decide(mgm_state_t *state, int32_t motion)
{
    mgm_count_tick(state, motion);
    return ++state->span_ticks == MGM_HOP && mgm_end_hop(state);
}

#endif
