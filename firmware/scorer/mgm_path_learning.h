/* A bank that spots gestures learns by keeping each lesson as a path. Part of tinymgm (MIT licence).
 *
 * A path has a point (x, y and z) for each tick, and motion is matched with it by dynamic time warping. A match starts
 * with the path's budget, and pays the motion's distance from each point. To linger on a point or skip one, which
 * allows for other speeds, it also pays the warp penalty. The share of the budget left at the end is the closeness.
 *
 * In the counts, each slot has its latest lessons, the newest first. Any bytes at all are safe to match. The lesson
 * that is being taught is called the draft.
 */
#ifndef MGM_PATH_LEARNING_H
#define MGM_PATH_LEARNING_H

#include "mgm_bank_embed.h"

#define MGM_AXES 3U
#define MGM_MOST_POINTS 40U
#define MGM_FEWEST_POINTS 4U
#define MGM_ENTRY_PENALTIES 2U /* paid to start a match; they weigh most on short paths, which match by chance */
#define MGM_FIDGET_SHIFT 3U    /* a lesson needs an eighth of the budget of its slot's largest */

typedef struct {
    uint8_t length, warp_penalty, budget[2]; /* The budget has its low byte first. */
    uint8_t points[MGM_MOST_POINTS][MGM_AXES];
} mgm_lesson_t;

typedef struct {
    uint16_t state_at, matches_at, budgets_at, moving;
    uint8_t kept, pause, floor, crowding;
} mgm_path_learning_t;

typedef struct {
    uint32_t postures[MGM_AXES]; /* how the sensor is held: a sum of each axis that loses an eighth on every tick */
    uint8_t lively;              /* how many more calm ticks would make a pause; 0 during a pause */
    uint8_t matching;            /* whether any match may be under way, and so have a budget to clear */
    uint8_t taught;              /* the slot that the draft is for, plus 1, or 0 if there is no draft */
    uint8_t drafted;             /* the draft's points so far; draft.length leaves out calm ones at the end */
    mgm_lesson_t draft;
} mgm_match_state_t;

MGM_INLINE size_t mgm_lessons_size(const mgm_path_learning_t *settings)
{
    return (size_t)MGM_READ(settings->kept) * sizeof(mgm_lesson_t);
}

/* For each slot, the confidence of its best match on this tick. It may be over 100. */
MGM_INLINE uint8_t *mgm_matches(const mgm_state_t *state)
{
    const mgm_path_learning_t *const settings = (const mgm_path_learning_t *)MGM_SECTION(state, MGM_LEARNING);
    return (uint8_t *)mgm_memory(state, MGM_READ(settings->matches_at));
}

/* Turns this tick's means into a point, of one byte for each axis. Two thirds of each axis's recent average are taken
 * off, so that a strap that has slipped a little does not spoil a match. */
MGM_INLINE void mgm_find_point(const mgm_state_t *state, mgm_match_state_t *own, bool first, uint8_t *point)
{
    for (unsigned axis = 0; axis < MGM_AXES; axis++) {
        const uint32_t mean = mgm_channel(state, axis)->mean;
        uint32_t posture = first ? mean << 3 : own->postures[axis] + mean;
        own->postures[axis] = posture -= (uint32_t)((int32_t)posture >> 3);
        const int32_t level = ((int32_t)(32 * mean - 3 * posture) >> 10) + 128;
        point[axis] = (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
    }
}

/* Sets a lesson's warp penalty and budget from the points' summed distance from their mean. The less a path turns
 * back, the less of that sum is its budget, down to half, because everyday motion is full of one-way paths. */
MGM_RARE void mgm_measure_lesson(mgm_lesson_t *lesson)
{
    uint32_t spread = 0, range = 0, travel = 0;
    for (unsigned axis = 0; axis < MGM_AXES; axis++) {
        uint32_t sum = 0, last = lesson->points[0][axis], least = last, most = last;
        for (unsigned place = 0; place < lesson->length; place++) {
            const uint32_t level = lesson->points[place][axis];
            sum += level;
            travel += mgm_abs(level - last);
            last = level;
            if (level < least) least = level;
            if (level > most) most = level;
        }
        range += most - least;
        const uint32_t mean = mgm_quotient(sum, lesson->length, 8);
        for (unsigned place = 0; place < lesson->length; place++) spread += mgm_abs(lesson->points[place][axis] - mean);
    }
    lesson->warp_penalty = mgm_quotient(5 * spread >> 4, lesson->length, 8);
    mgm_put_number(lesson->budget, spread - (spread * mgm_quotient(range << 7, travel + 1, 8) >> 8), 2);
}

/* Adds a point to the draft. A lesson can end at any time, so on each moving tick the draft is copied to the slot as
 * its newest lesson. A draft of under MGM_FEWEST_POINTS points is a mere twitch, and is not copied. */
MGM_RARE void mgm_draft(mgm_match_state_t *own, const uint8_t *point, bool moves, uint8_t *slot, size_t size)
{
    mgm_lesson_t *const draft = &own->draft;
    if (own->drafted >= MGM_MOST_POINTS) return;
    for (unsigned axis = 0; axis < MGM_AXES; axis++) draft->points[own->drafted][axis] = point[axis];
    if (++own->drafted < MGM_FEWEST_POINTS || !moves) return;
    if (!draft->length) mgm_copy(slot + sizeof *draft, slot, size - sizeof *draft);
    draft->length = own->drafted;
    mgm_measure_lesson(draft);
    mgm_copy(slot, draft, sizeof *draft);
}

/* Matches one more tick against a lesson, and returns the closeness in 256ths. `budgets` holds, for each point of the
 * path, the largest budget with which a match has reached it. */
MGM_STEP unsigned mgm_follow(const mgm_lesson_t *lesson, const uint8_t *point, uint16_t *budgets)
{
    const unsigned length = lesson->length < MGM_MOST_POINTS ? lesson->length : MGM_MOST_POINTS;
    const int32_t full = (int32_t)mgm_number(lesson->budget, 2), penalty = lesson->warp_penalty;
    if (!length || !full) return 0;
    int32_t two_back = 0, one_back = full - (int32_t)MGM_ENTRY_PENALTIES * penalty, budget = 0;
    for (unsigned place = 0; place < length; place++) {
        const int32_t here = budgets[place];
        budget = 0;
        if (here | one_back | two_back) {
            int32_t distance = 0;
            for (unsigned axis = 0; axis < MGM_AXES; axis++) {
                distance += (int32_t)mgm_abs((uint32_t)point[axis] - lesson->points[place][axis]);
            }
            budget = two_back - distance > here ? two_back - distance - penalty : here - penalty;
            budget = (one_back > budget ? one_back : budget) - distance;
            if (budget < 0) budget = 0;
            budgets[place] = (uint16_t)budget;
        }
        two_back = one_back;
        one_back = here;
    }
    return budget ? mgm_quotient((uint32_t)budget << 8, (uint32_t)full, 8) : 0U;
}

/* The closeness that gives a confidence of 0. Each taught slot can match by chance, so it rises as their number
 * doubles. */
MGM_INLINE unsigned mgm_floor(const mgm_path_learning_t *settings, const uint8_t *counts, size_t slots)
{
    unsigned taught = 0, least = MGM_READ(settings->floor);
    for (; slots; slots--, counts += mgm_lessons_size(settings)) taught += *counts != 0;
    while (taught >>= 1) least += MGM_READ(settings->crowding);
    return least;
}

/* The least budget that one of a slot's lessons needs to be matched. A fidget before or after a gesture is kept as a
 * lesson too, and would match all day. It shows in being far smaller than the slot's largest. */
MGM_INLINE uint32_t mgm_least_budget(const mgm_lesson_t *lesson, size_t kept)
{
    uint32_t largest = 0;
    for (; kept; kept--, lesson++) {
        const uint32_t budget = mgm_number(lesson->budget, 2);
        if (budget > largest) largest = budget;
    }
    return largest >> MGM_FIDGET_SHIFT;
}

/* Adds this tick to a lesson for the slot `taught`, or, if that is no slot, matches the tick against every lesson.
 * Nothing is matched during a pause. */
MGM_STEP void mgm_match_paths(mgm_state_t *state, uint8_t *counts, uint32_t motion, int taught, bool first)
{
    const mgm_path_learning_t *const settings = (const mgm_path_learning_t *)MGM_SECTION(state, MGM_LEARNING);
    mgm_match_state_t *const own = (mgm_match_state_t *)mgm_memory(state, MGM_READ(settings->state_at));
    uint16_t *budgets = (uint16_t *)mgm_memory(state, MGM_READ(settings->budgets_at));
    const size_t slots = MGM_FIELD(state, slots), kept = MGM_READ(settings->kept), size = mgm_lessons_size(settings);
    const bool moves = motion >= MGM_READ(settings->moving), teaches = mgm_is_slot(state, taught);
    uint8_t point[MGM_AXES];
    mgm_find_point(state, own, first, point);
    if (moves) own->lively = (uint8_t)MGM_READ(settings->pause);
    else if (own->lively) own->lively--;

    if (!own->lively || !teaches || own->taught != taught + 1) own->taught = 0;
    if (!teaches) own->draft.length = 0;
    if (teaches && moves && !own->taught) {
        mgm_clear(&own->draft, sizeof own->draft);
        own->drafted = 0;
        own->taught = (uint8_t)(taught + 1);
    }
    if (own->taught) mgm_draft(own, point, moves, counts + (size_t)taught * size, size);

    if (teaches || !own->lively) {
        if (own->matching) mgm_clear(budgets, slots * kept * MGM_MOST_POINTS * sizeof *budgets);
        if (own->matching) mgm_clear(mgm_matches(state), slots);
        own->matching = false;
        return;
    }
    own->matching = true;
    const mgm_lesson_t *lesson = (const mgm_lesson_t *)(const void *)counts;
    const unsigned least = mgm_floor(settings, counts, slots);
    for (size_t slot = 0; slot < slots; slot++) {
        const uint32_t least_budget = mgm_least_budget(lesson, kept);
        unsigned best = least;
        for (size_t number = 0; number < kept; number++, lesson++, budgets += MGM_MOST_POINTS) {
            if (mgm_number(lesson->budget, 2) < least_budget) continue;
            const unsigned closeness = mgm_follow(lesson, point, budgets);
            if (closeness > best) best = closeness;
        }
        mgm_matches(state)[slot] = (uint8_t)(best - least);
    }
}

#endif
