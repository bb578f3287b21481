/* Decide on each burst of motion between two pauses. Part of tinymgm (MIT licence).
 *
 * The way's memory holds two copies of the total: one from just before the burst's first moving tick, and one from just
 * after its latest moving tick. Their difference is the burst's evidence.
 */
#ifndef MGM_BURSTS_H
#define MGM_BURSTS_H

#include "mgm_decide.h"

typedef struct {
    uint16_t motion, gap, shortest, longest;
} mgm_bursts_t;

typedef struct MGM_ANY_TYPE {
    uint16_t ticks;      /* since the burst began, or 0 between bursts */
    uint16_t calm_ticks; /* in a row, counted up to the gap */
    bool fired;          /* whether there has been an event since the last pause */
} mgm_bursts_state_t;

/* Copies the total. The copy is volatile, or the compiler would call the C library's memcpy. */
MGM_STEP void mgm_copy_total(const mgm_state_t *state, volatile uint32_t *copy)
{
    const uint32_t *const total = mgm_total(state);
    for (size_t column = MGM_FIELD(state, columns); column--;) copy[column] = total[column];
}

/* Judges the burst, unless it is too short. Motion that outlasts `longest` ticks is judged as several bursts, but gives
 * one event at most. */
MGM_RARE void mgm_end_burst(mgm_state_t *state, mgm_bursts_state_t *own, const mgm_bursts_t *settings)
{
    const size_t columns = MGM_FIELD(state, columns);
    uint32_t *const opened = mgm_way_memory(state);
    for (size_t column = 0; column < columns; column++) opened[column] = opened[columns + column] - opened[column];
    own->ticks = 0;
    state->decided = opened[MGM_TICKS] >= MGM_READ(settings->shortest);
    if (!state->decided) return;
    mgm_judge(state, opened);
    state->event = (int8_t)(own->fired ? MGM_UNKNOWN : state->label);
    if (state->label != MGM_UNKNOWN) own->fired = true;
}

MGM_INLINE void mgm_bursts_decide(mgm_state_t *state, uint32_t motion)
{
    const mgm_bursts_t *const settings = (const mgm_bursts_t *)MGM_SECTION(state, MGM_WAY);
    mgm_bursts_state_t *const own = (mgm_bursts_state_t *)state->way;
    const bool moving = motion >= MGM_READ(settings->motion);
    mgm_count_tick(state, motion);
    mgm_prevent_overflow(state);
    if (moving) {
        own->calm_ticks = 0;
        mgm_copy_total(state, mgm_way_memory(state) + MGM_FIELD(state, columns));
    } else if (own->calm_ticks < MGM_READ(settings->gap)) {
        own->calm_ticks++;
    }
    if (moving || own->ticks) own->ticks++;

    const bool rested = own->calm_ticks == MGM_READ(settings->gap);
    if (own->ticks && (rested || own->ticks == MGM_READ(settings->longest))) mgm_end_burst(state, own, settings);
    if (rested) own->fired = false;
    state->in_burst = own->ticks != 0;
    if (!own->ticks) mgm_copy_total(state, mgm_way_memory(state));
}

MGM_INLINE void mgm_bursts_finish(mgm_state_t *state)
{
    mgm_judge_total(state);
}

MGM_INLINE bool mgm_bursts_fits(const mgm_header_t *model, uint32_t size, uint32_t words)
{
    return mgm_spans_fit(model, size, sizeof(mgm_bursts_t), words);
}

#endif
