/* Spot gestures in motion that never has to pause. Part of tinymgm (MIT licence).
 *
 * The total leaks by an eighth on every tick, so it holds the recent evidence and needs no buffer. A class's height is
 * its lead over the background, counted from where its confidence would be 0. A peak in the best height ends once it
 * has not been topped for a while. Peaks are found in the same way at every sensitivity, which only says how high one
 * must be to give an event. So a doubtful event never takes the place of a sure one.
 */
#ifndef MGM_SPOTTING_H
#define MGM_SPOTTING_H

#include "mgm_bank.h"
#include "mgm_decide.h"

#define MGM_LEAK_SHIFT 3
#define MGM_HEIGHT_SHIFT (MGM_SCORE_SHIFT - MGM_LEAK_SHIFT) /* the left shift from a leaky sum to a score per tick */
#define MGM_UPPER_WEIGHT 8U
#define MGM_NEAR_POINTS 15  /* a peak that lacks at most this much confidence is a near miss */
#define MGM_POSTURE_SHIFT 6 /* a posture has a byte for each axis, in steps of 64 milli-g */
#define MGM_LEAST_TURN 8U   /* the steps, over all axes, by which a held pose differs from the posture before it */

typedef struct {
    uint16_t wait, quiet;
} mgm_spotting_t;

typedef struct MGM_ANY_TYPE {
    uint32_t trough;           /* the least height since the latest peak */
    uint16_t left;             /* the ticks that are left of the wait after that peak, and then of the quiet */
    uint8_t best, peak_class;  /* the class of this tick's best height, and of the peak */
    uint8_t fired_class;       /* the class of the latest event, or none once its way back has come */
    uint8_t posture[MGM_AXES]; /* on the latest calm tick that was in no wait */
    int8_t turn[MGM_AXES];     /* how far the latest event's gesture changed the posture */
} mgm_spotting_state_t;

MGM_INLINE mgm_spotting_state_t *mgm_spotting_state(mgm_state_t *state)
{
    return (mgm_spotting_state_t *)state->way;
}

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

MGM_INLINE bool mgm_learns_paths(const mgm_state_t *state)
{
    return MGM_FIELD(state, parts) & MGM_LEARNS_PATHS;
}

/* A slot's height, from its lead. If the motion's likeness to one of the slot's lessons gives more, that is used.
 * `base` is the height of a sum of 0, which is the same for every slot and so is worked out only once. */
MGM_INLINE uint32_t mgm_height(const mgm_state_t *state, unsigned slot, uint32_t base)
{
    const unsigned trained = MGM_FIELD(state, trained);
    const uint32_t height = base + (mgm_total(state)[MGM_FIRST_COLUMN + slot + (slot >= trained)] << MGM_HEIGHT_SHIFT);
    const uint32_t matched = mgm_learns_paths(state) ? mgm_matches(state)[slot] * MGM_FIELD(state, confidence_step) : 0;
    return matched && (int32_t)matched > (int32_t)height ? matched : height;
}

/* Updates each slot's area, returns the greatest height, and notes its slot as `best`. If the recent motion is
 * too weak or too strong for that slot's gesture, only the areas change, and the result is 0. */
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
    mgm_spotting_state(state)->best = (uint8_t)best;
    return top;
}

/* The confidence of the height in that word of the way's memory. */
MGM_RARE uint8_t mgm_confidence_at(const mgm_state_t *state, unsigned word)
{
    return mgm_confidence_of(mgm_way_memory(state)[word] - mgm_depth(state), MGM_FIELD(state, confidence_step));
}

/* Sets the scores, the label and the event. If `event` is a class, its score is its lead at the peak, and the others'
 * are their present leads. If it is MGM_UNKNOWN, the whole stream is judged: the scores are areas, and the label is the
 * best of them. */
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
    state->event = (int8_t)event;
    state->label = (int8_t)(event == MGM_UNKNOWN ? (int)best : event);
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
    return mgm_height_of(state, top) >> 31 && !mgm_learns_paths(state) ? 0 : mgm_best_height(state);
}

/* Call when the bank comes to rest. The columns lose an eighth on every tick, so each would settle at seven times what a
 * tick at rest adds to it. Setting them to that at once lets the bank skip the adding until it wakes. */
MGM_RARE void mgm_settle(mgm_state_t *state)
{
    uint32_t *const sums = mgm_total(state) + MGM_MOTION;
    const unsigned count = MGM_FIELD(state, trained) + 2U;
    for (unsigned column = 0; column < count; column++) ((volatile uint32_t *)sums)[column] = 0;
    mgm_add_views(state);
    for (unsigned column = 0; column < count; column++) sums[column] *= (1U << MGM_LEAK_SHIFT) - 1;
    state->rest = MGM_MUTED;
}

MGM_INLINE uint8_t mgm_posture(const mgm_state_t *state, unsigned axis)
{
    return (uint8_t)(mgm_channel(state, axis)->mean >> MGM_POSTURE_SHIFT);
}

/* Whether the peak is the way back from a held pose, which looks just like the way there: it has the latest event's
 * class, and undoes that event's turn. A turn counts only if the gesture ended calmly, and is kept if the peak `fires`. */
MGM_RARE bool mgm_is_way_back(mgm_state_t *state, bool fires)
{
    mgm_spotting_state_t *const own = mgm_spotting_state(state);
    uint32_t there = 0, net = 0;
    for (unsigned axis = 0; axis < MGM_AXES; axis++) {
        const int8_t turn = (int8_t)(state->calm ? mgm_posture(state, axis) - own->posture[axis] : 0);
        there += mgm_abs(mgm_widen(own->turn[axis]));
        net += mgm_abs(mgm_widen(own->turn[axis] + turn));
        if (fires) own->turn[axis] = turn;
    }
    const bool back = own->peak_class == own->fired_class && there > MGM_LEAST_TURN && 2 * net < there;
    if (fires) own->fired_class = back ? UINT8_MAX : own->peak_class;
    return back;
}

/* Makes an event or a near miss of the peak whose wait has just ended, if it is high enough. */
MGM_INLINE void mgm_end_peak(mgm_state_t *state)
{
    const uint8_t confidence = mgm_confidence_at(state, MGM_PEAK);
    const int lacking = 100 - state->sensitivity - confidence;
    if (lacking > MGM_NEAR_POINTS || mgm_is_way_back(state, lacking <= 0)) return;
    if (lacking > 0) {
        state->near_miss = (int8_t)mgm_spotting_state(state)->peak_class;
        state->near_confidence = confidence;
    } else {
        mgm_report(state, mgm_spotting_state(state)->peak_class);
        state->confidence = confidence;
        state->decided = true;
    }
}

/* A peak ends once it has not been topped for `wait` ticks. The next may begin after `quiet` ticks more, once the
 * height has lost a quarter and then risen by half. A peak under a confidence of 50 can be topped at any time. */
MGM_INLINE void mgm_spotting_decide(mgm_state_t *state, uint32_t motion)
{
    const mgm_spotting_t *const settings = (const mgm_spotting_t *)MGM_SECTION(state, MGM_WAY);
    mgm_spotting_state_t *const own = mgm_spotting_state(state);
    const unsigned quiet = MGM_READ(settings->quiet);
    if (state->rest == MGM_AT_REST) mgm_settle(state);
    const uint32_t height = state->rest ? 0 : mgm_leak(state, motion);
    if (state->calm && own->left <= quiet) {
        MGM_UNROLL
        for (unsigned axis = 0; axis < MGM_AXES; axis++) own->posture[axis] = mgm_posture(state, axis);
    }
    if (height < own->trough) own->trough = height;
    if (height) {
        uint32_t *const peak = mgm_way_memory(state) + MGM_PEAK;
        const bool again = own->trough <= *peak - (*peak >> 2) && height - own->trough > own->trough >> 1;
        if (((own->left > quiet || *peak < mgm_depth(state)) && height > *peak) || (again && !own->left)) {
            *peak = own->trough = height;
            own->peak_class = own->best;
            own->left = (uint16_t)(MGM_READ(settings->wait) + quiet);
            return;
        }
        /* A rise that comes this soon is a second stroke of the same gesture, so the height must fall anew. */
        if (again && own->left > quiet >> 1) own->trough = height > *peak ? height : *peak;
    }
    if (own->left && --own->left == quiet) mgm_end_peak(state);
}

MGM_INLINE void mgm_spotting_finish(mgm_state_t *state)
{
    mgm_report(state, MGM_UNKNOWN);
    state->confidence = mgm_confidence_at(state, MGM_HIGHEST);
    if (!mgm_way_memory(state)[MGM_HIGHEST] || !mgm_is_confident(state)) state->label = MGM_UNKNOWN;
}

MGM_INLINE bool mgm_spotting_fits(const mgm_header_t *model, uint32_t size, uint32_t words)
{
    return size == sizeof(mgm_spotting_t) && (unsigned)MGM_READ(model->channels) >= MGM_AXES &&
           words >= MGM_AREAS + (uint32_t)MGM_READ(model->slots);
}

#endif
