/* Decide on half-overlapping windows. Part of tinymgm (MIT licence).
 *
 * The way's memory holds two copies of the total: one from the start of the window, and one from the start of its
 * second hop.
 */
#ifndef MGM_WINDOWS_H
#define MGM_WINDOWS_H

#include "mgm_decide.h"
#include "mgm_statistics.h"

typedef struct MGM_ANY_TYPE {
    uint16_t ticks;   /* of this hop */
    uint8_t hops;     /* how many have ended, counted up to 2 */
    int8_t held;      /* the label that was last announced */
    int8_t candidate; /* the last window's own label */
    uint8_t agreed;   /* how many windows in a row before it had that label too, counted up to 255 */
} mgm_windows_state_t;

/* Steadies the label: it changes only when two windows in a row agree, or when this one is `sure`, which means that its
 * class leads by a wide margin. The way's only setting, if it has one, is how many more it takes to become unknown.
 * When the label does change, the class that has just ended becomes the event. */
MGM_INLINE void mgm_smooth(mgm_state_t *state, mgm_windows_state_t *own, bool sure)
{
    const int8_t candidate = state->label;
    state->event = MGM_UNKNOWN;
    if (candidate != own->candidate) own->agreed = 0;
    else if (own->agreed < UINT8_MAX) own->agreed++;
    if (own->hops == 1) own->held = candidate;
    const uint32_t *const patience = (const uint32_t *)MGM_SECTION(state, MGM_WAY);
    const bool waits = candidate == MGM_UNKNOWN && (const void *)patience != MGM_SECTION(state, MGM_WAY + 1);
    if (candidate != own->held && (sure || own->agreed > (waits ? MGM_READ(*patience) : 0))) {
        state->event = own->held;
        own->held = candidate;
    }
    own->candidate = candidate;
    state->label = own->held;
}

MGM_INLINE void mgm_end_hop(mgm_state_t *state, mgm_windows_state_t *own)
{
    const size_t columns = MGM_FIELD(state, columns);
    const uint32_t *const total = mgm_total(state);
    volatile uint32_t *const opened = mgm_way_memory(state), *const marked = opened + columns; /* volatile: no memcpy */
    for (size_t column = columns; column--;) opened[column] = total[column] - opened[column];
    state->decided = own->hops != 0;
    if (state->decided) mgm_smooth(state, own, mgm_judge(state, (const uint32_t *)opened));
    for (size_t column = columns; column--;) {
        opened[column] = marked[column];
        marked[column] = total[column];
    }
    own->ticks = 0;
    if (own->hops < 2) own->hops++;
}

MGM_INLINE void mgm_windows_tick(mgm_state_t *state, bool usual, uint32_t motion)
{
    mgm_windows_state_t *const own = (mgm_windows_state_t *)state->way;
    mgm_count_tick(state, motion);
    if (++own->ticks == MGM_FIELD(state, hop)) {
        if (MGM_SHAPE(state, usual, parts) & MGM_HAS_STATISTICS) mgm_add_statistics(state, usual, own->hops);
        mgm_end_hop(state, own);
    }
    mgm_prevent_overflow(state);
}

MGM_INLINE void mgm_windows_decide(mgm_state_t *state, uint32_t motion)
{
    mgm_windows_tick(state, false, motion);
}

MGM_INLINE void mgm_windows_finish(mgm_state_t *state)
{
    mgm_judge_total(state);
}

MGM_INLINE bool mgm_windows_fits(const mgm_header_t *model, uint32_t size, uint32_t words)
{
    return mgm_spans_fit(model, size, size ? 4 : 0, words);
}

#endif
