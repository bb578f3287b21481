/* Spot gestures in motion that never has to pause. Part of tinymgm (MIT licence).
 *
 * The total leaks by an eighth on every tick, so it holds the recent evidence and needs no buffer. A class's height is
 * its lead over the background, counted from where its confidence would be 0. A peak in the best height becomes an
 * event once it has not been topped for a while.
 */
#ifndef MGM_SPOTTING_H
#define MGM_SPOTTING_H

#include "mgm_bank.h"
#include "mgm_decide.h"

#define MGM_HEIGHT_SHIFT (MGM_SCORE_SHIFT - MGM_LEAK_SHIFT) /* the left shift from a leaky sum to a score per tick */
#define MGM_UPPER_WEIGHT 8U

typedef struct {
    uint16_t wait, quiet;
} mgm_spotting_t;

/* The words of the way's memory: the height of the latest peak, the greatest height since the reset, and each slot's
 * area. An area is a weighted sum of the slot's heights above 0, and tells which class a whole recording holds. */
enum { MGM_PEAK, MGM_HIGHEST, MGM_AREAS };

/* What is added to a lead to give a height: the lead that 50 points of confidence are worth. */
MGM_INLINE uint32_t mgm_depth(const mgm_state_t *state)
{
    return MGM_AS_TRAINED * MGM_FIELD(state, confidence_step);
}

/* The height of a class whose column of the total holds `sum`. Read the result as a signed number. */
MGM_INLINE uint32_t mgm_height_of(const mgm_state_t *state, uint32_t sum)
{
    const uint32_t background = mgm_total(state)[MGM_FIRST_COLUMN + MGM_FIELD(state, trained)];
    return ((sum - background) << MGM_HEIGHT_SHIFT) - MGM_FIELD(state, background_bias) + mgm_depth(state);
}

MGM_INLINE bool mgm_has_lessons(const mgm_state_t *state)
{
    return MGM_FIELD(state, parts) & MGM_HAS_LESSONS;
}

/* A slot's height, from its lead. If the motion's likeness to one of the slot's lessons gives more, that is used.
 * `base` is the height of a sum of 0, which is the same for every slot and so is worked out only once. */
MGM_INLINE uint32_t mgm_height(const mgm_state_t *state, unsigned slot, uint32_t base)
{
    const unsigned trained = MGM_FIELD(state, trained);
    const uint32_t height = base + (mgm_total(state)[MGM_FIRST_COLUMN + slot + (slot >= trained)] << MGM_HEIGHT_SHIFT);
    const uint32_t matched = mgm_has_lessons(state) ? mgm_matches(state)[slot] * MGM_FIELD(state, confidence_step) : 0;
    return matched && (int32_t)matched > (int32_t)height ? matched : height;
}

/* Updates each slot's area, returns the greatest height, and puts its slot in `state->candidate`. If the recent motion
 * is too weak or too strong for that slot's gesture, only the areas change, and the result is 0. */
MGM_STEP uint32_t mgm_best_height(mgm_state_t *state)
{
    uint32_t *const memory = mgm_way_memory(state);
    uint32_t top = 0, base = mgm_height_of(state, 0);
    unsigned best = 0;
    MGM_HOLD(base);
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        const uint32_t height = mgm_height(state, slot, base);
        if (height >> 31) continue;
        /* Height above a confidence of 25 counts extra, so that a brief, sure match outweighs a long, doubtful one. */
        const uint32_t upper = height - (mgm_depth(state) >> 1);
        const uint32_t area = memory[MGM_AREAS + slot] + height + (upper >> 31 ? 0 : MGM_UPPER_WEIGHT * upper);
        memory[MGM_AREAS + slot] = area >> 31 ? (uint32_t)INT32_MAX : area;
        if (height > top) {
            top = height;
            best = slot;
        }
    }
    const mgm_range_t *const range = (const mgm_range_t *)MGM_SECTION(state, MGM_RANGES) + best;
    const uint32_t motion = mgm_total(state)[MGM_MOTION] >> MGM_LEAK_SHIFT;
    if (motion < MGM_READ(range->low) || motion > MGM_READ(range->high)) return 0;
    if (top > memory[MGM_HIGHEST]) memory[MGM_HIGHEST] = top;
    state->candidate = (int8_t)best;
    return top;
}

/* Sets the scores, the label, the event and the confidence. If `event` is a class, its score is its lead at the peak,
 * and the others' are their present leads. If it is MGM_UNKNOWN, the whole stream is judged, and scores are areas. */
MGM_RARE void mgm_report(mgm_state_t *state, int event)
{
    const uint32_t *const memory = mgm_way_memory(state);
    int32_t *const scores = mgm_scores(state);
    const uint32_t base = mgm_height_of(state, 0);
    unsigned best = 0;
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        uint32_t score = (int)slot == event ? memory[MGM_PEAK] : mgm_height(state, slot, base);
        if (event != MGM_UNKNOWN) score -= mgm_depth(state);
        else if (memory[MGM_AREAS + slot]) score = memory[MGM_AREAS + slot];
        scores[slot] = (int32_t)score;
        if (scores[slot] > scores[best]) best = slot;
    }
    const uint32_t height = memory[event == MGM_UNKNOWN ? MGM_HIGHEST : MGM_PEAK];
    state->confidence = mgm_confidence_of(height - mgm_depth(state), MGM_FIELD(state, confidence_step));
    state->label = state->event = (int8_t)event;
    if (event == MGM_UNKNOWN && height && mgm_is_confident(state)) state->label = (int8_t)best;
}

/* Takes an eighth off the sums of the motion, the trained classes and the background, and returns the best height. The
 * columns of spare slots stay empty, and so need no leak. */
MGM_INLINE uint32_t mgm_leak(mgm_state_t *state, uint32_t motion)
{
    uint32_t *const total = mgm_total(state), *const background = total + MGM_FIRST_COLUMN + MGM_FIELD(state, trained);
    uint32_t top = 0;
    total[MGM_MOTION] += motion;
    if (!total[MGM_TICKS]) { /* The sums start as if every earlier tick had been like the first. */
        for (uint32_t *sum = total; sum <= background; sum++) *sum <<= MGM_LEAK_SHIFT;
        total[MGM_TICKS] = 1;
    }
    total[MGM_MOTION] -= total[MGM_MOTION] >> MGM_LEAK_SHIFT;
    *background -= *background >> MGM_LEAK_SHIFT;
#if MGM_UNROLLED >= 2
    MGM_UNROLL
#endif
    for (uint32_t *sum = total + MGM_FIRST_COLUMN; sum != background; sum++) {
        const uint32_t left = *sum - (*sum >> MGM_LEAK_SHIFT);
        *sum = left;
        if (left > top) top = left;
    }
    return mgm_height_of(state, top) >> 31 && !mgm_has_lessons(state) ? 0 : mgm_best_height(state);
}

/* Gives an event once a peak has not been topped for `wait` ticks, and then none for `quiet` ticks. In the state,
 * `held` is the peak's class, `span_ticks` counts down the wait, and `calm_ticks` counts down the quiet. */
MGM_INLINE void mgm_spotting_decide(mgm_state_t *state, uint32_t motion)
{
    const mgm_spotting_t *const settings = (const mgm_spotting_t *)MGM_SECTION(state, MGM_WAY);
    const uint32_t height = state->settled ? 0 : mgm_leak(state, motion);
    const bool high = height && height >= (100U - state->sensitivity) * MGM_FIELD(state, confidence_step);
    uint32_t *const peak = mgm_way_memory(state) + MGM_PEAK;
    if (state->calm_ticks) {
        /* A gesture that goes on gives one event only, so the quiet lasts until the height has fallen. */
        if (state->calm_ticks > 1 || !high) state->calm_ticks--;
    } else if (high && (!state->span_ticks || height > *peak)) {
        *peak = height;
        state->held = state->candidate;
        state->span_ticks = (uint16_t)MGM_READ(settings->wait);
    } else if (state->span_ticks && !--state->span_ticks) {
        mgm_report(state, state->held);
        state->decided = true;
        state->calm_ticks = (uint16_t)MGM_READ(settings->quiet);
    }
}

MGM_INLINE void mgm_spotting_finish(mgm_state_t *state)
{
    mgm_report(state, MGM_UNKNOWN);
}

MGM_INLINE bool mgm_spotting_fits(const mgm_header_t *model, uint32_t size, uint32_t words)
{
    return size == sizeof(mgm_spotting_t) && words >= MGM_AREAS + (uint32_t)MGM_READ(model->slots);
}

#endif
