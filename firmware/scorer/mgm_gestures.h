/* Decide on each burst of motion in a stream. Part of tinymgm (MIT licence).
 *
 * state->opened is the total before the burst's first moving tick, and state->marked after its latest.
 */
#ifndef MGM_GESTURES_H
#define MGM_GESTURES_H

#include "mgm_decide.h"

/* Volatile, or the compiler would call the C library's memcpy. */
static MGM_NOINLINE void mgm_copy_total(const mgm_state_t *state, volatile uint32_t *copy)
{
    for (int column = 0; column < MGM_COLUMNS; column++) copy[column] = state->total[column];
}

/* Motion that goes on is decided piece by piece, but gives one event only. */
static MGM_NOINLINE bool mgm_end_burst(mgm_state_t *state)
{
    for (int column = 0; column < MGM_COLUMNS; column++) {
        state->opened[column] = state->marked[column] - state->opened[column];
    }
    const bool long_enough = state->opened[MGM_TICKS] >= MGM_GESTURE_SHORTEST;
    if (long_enough) {
        mgm_judge(state, state->opened);
        if (!state->fired) state->event = state->label;
        if (state->label != MGM_UNKNOWN) state->fired = true;
    }
    state->span_ticks = 0;
    return long_enough;
}

MGM_INLINE bool mgm_decide(mgm_state_t *state, int32_t motion)
{
    const bool moving = motion >= MGM_GESTURE_MOTION;
    mgm_count_tick(state, motion);
    if (moving) {
        state->calm_ticks = 0;
        mgm_copy_total(state, state->marked);
    } else if (state->calm_ticks < MGM_GESTURE_GAP) {
        state->calm_ticks++;
    }
    if (moving || state->span_ticks) state->span_ticks++;

    const bool rested = state->calm_ticks == MGM_GESTURE_GAP;
    const bool ready = state->span_ticks && (rested || state->span_ticks == MGM_GESTURE_LONGEST) && mgm_end_burst(state);
    if (rested) state->fired = false;
    if (!state->span_ticks) mgm_copy_total(state, state->opened);
    return ready;
}

#endif
