/* Decide on half-overlapping windows. Part of tinymgm (MIT licence).
 *
 * The way's memory holds two copies of the total: one from the start of the window, and one from the start of its
 * second hop. state->span_ticks counts the ticks of this hop, state->calm_ticks is 1 once the first hop has ended, and
 * state->fired is set once the first window has ended.
 */
#ifndef MGM_WINDOWS_H
#define MGM_WINDOWS_H

#include "mgm_decide.h"
#include "mgm_statistics.h"

/* Steadies the label: it changes only when two windows in a row agree, or when this one is `sure`, which means that its
 * class leads by a wide margin. When the label does change, the class that has just ended becomes the event. */
MGM_INLINE void mgm_smooth(mgm_state_t *state, bool sure)
{
    const int8_t candidate = state->label;
    state->event = MGM_UNKNOWN;
    if (candidate != state->held && (sure || !state->fired || candidate == state->candidate)) {
        state->event = state->held;
        state->held = candidate;
    }
    state->fired = true;
    state->candidate = candidate;
    state->label = state->held;
}

MGM_INLINE void mgm_end_hop(mgm_state_t *state)
{
    const size_t columns = MGM_FIELD(state, columns);
    const uint32_t *const total = mgm_total(state);
    volatile uint32_t *const opened = mgm_way_memory(state), *const marked = opened + columns; /* volatile: no memcpy */
    for (size_t column = columns; column--;) opened[column] = total[column] - opened[column];
    state->decided = state->calm_ticks != 0;
    if (state->decided) mgm_smooth(state, mgm_judge(state, (const uint32_t *)opened));
    for (size_t column = columns; column--;) {
        opened[column] = marked[column];
        marked[column] = total[column];
    }
    state->span_ticks = 0;
    state->calm_ticks = 1;
}

MGM_INLINE void mgm_windows_decide(mgm_state_t *state, uint32_t motion)
{
    mgm_count_tick(state, motion);
    if (++state->span_ticks == MGM_FIELD(state, hop)) {
        if (MGM_FIELD(state, parts) & MGM_HAS_STATISTICS) mgm_add_statistics(state);
        mgm_end_hop(state);
    }
    mgm_prevent_overflow(state);
}

MGM_INLINE void mgm_windows_finish(mgm_state_t *state)
{
    mgm_judge_total(state);
}

MGM_INLINE bool mgm_windows_fits(const mgm_header_t *model, uint32_t size, uint32_t words)
{
    return mgm_spans_fit(model, size, 0, words);
}

#endif
