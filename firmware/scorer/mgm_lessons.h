/* A bank that spots gestures learns by keeping each lesson as a path. Part of tinymgm (MIT licence).
 *
 * A path has a point (x, y and z) for each tick. A match starts with an allowance, the path's credit, and moves along
 * the path, paying the motion's distance from each point. It may linger on a point or skip one for a fee, the toll,
 * which allows for other speeds. The share of the credit that is left at the end is the closeness. This is dynamic time
 * warping.
 *
 * In the counts, each slot has its latest lessons, the newest first. Any bytes at all are safe to match. The lesson
 * that is being taught is called the draft.
 */
#ifndef MGM_LESSONS_H
#define MGM_LESSONS_H

#include "mgm_bank_embed.h"

#define MGM_AXES 3U
#define MGM_MOST_POINTS 40U
#define MGM_FEWEST_POINTS 4U
#define MGM_ENTRY_TOLLS 2U /* tolls paid to start a match; they weigh most on short paths, which match by chance */

typedef struct {
    uint8_t length, toll, credit[2]; /* The credit has its low byte first. */
    uint8_t points[MGM_MOST_POINTS][MGM_AXES];
} mgm_lesson_t;

typedef struct {
    uint16_t pupil_at, matches_at, credits_at, moving;
    uint8_t kept, pause, floor, unused;
} mgm_lessons_t;

typedef struct {
    uint32_t postures[MGM_AXES]; /* how the sensor is held: a sum of each axis that loses an eighth on every tick */
    uint8_t lively;              /* how many more calm ticks would make a pause; 0 during a pause */
    uint8_t matching;            /* whether any match may be under way, and so have credit to clear */
    uint8_t taught;              /* the slot that the draft is for, plus 1, or 0 if there is no draft */
    uint8_t drafted;             /* the draft's points so far; draft.length leaves out calm ones at the end */
    mgm_lesson_t draft;
} mgm_pupil_t;

MGM_INLINE size_t mgm_lessons_size(const mgm_lessons_t *settings)
{
    return (size_t)MGM_READ(settings->kept) * sizeof(mgm_lesson_t);
}

/* For each slot, the confidence of its best match on this tick. It may be over 100. */
MGM_INLINE uint8_t *mgm_matches(const mgm_state_t *state)
{
    return (uint8_t *)mgm_memory(state, MGM_READ(((const mgm_lessons_t *)MGM_SECTION(state, MGM_LEARNING))->matches_at));
}

/* dividend / divisor, capped at 255. It is long division, as small cores cannot divide. */
MGM_RARE uint8_t mgm_quotient(uint32_t dividend, uint32_t divisor)
{
    unsigned quotient = 0;
    for (int bit = 7; bit >= 0; bit--) {
        quotient <<= 1;
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient++;
        }
    }
    return (uint8_t)quotient;
}

/* Turns this tick's means into a point, of one byte for each axis. Two thirds of each axis's recent average are taken
 * off, so that a strap that has slipped a little does not spoil a match. */
MGM_INLINE void mgm_find_point(const mgm_state_t *state, mgm_pupil_t *pupil, bool first, uint8_t *point)
{
    for (unsigned axis = 0; axis < MGM_AXES; axis++) {
        const uint32_t mean = mgm_channel(state, axis)->mean;
        uint32_t posture = first ? mean << 3 : pupil->postures[axis] + mean;
        pupil->postures[axis] = posture -= (uint32_t)((int32_t)posture >> 3);
        const int32_t level = ((int32_t)(32 * mean - 3 * posture) >> 10) + 128;
        point[axis] = (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
    }
}

/* Sets a lesson's toll and credit, both from the points' summed distance from their mean. The less a path turns back,
 * the less of that sum is its credit, down to half, because everyday motion is full of one-way paths. */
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
        const uint32_t mean = mgm_quotient(sum, lesson->length);
        for (unsigned place = 0; place < lesson->length; place++) spread += mgm_abs(lesson->points[place][axis] - mean);
    }
    lesson->toll = mgm_quotient(5 * spread >> 4, lesson->length);
    const uint32_t credit = spread - (spread * mgm_quotient(range << 7, travel + 1) >> 8);
    lesson->credit[0] = (uint8_t)credit;
    lesson->credit[1] = (uint8_t)(credit >> 8);
}

/* Adds a point to the draft. A lesson can end at any time, so on each moving tick the draft is copied to the slot as
 * its newest lesson. A draft of under MGM_FEWEST_POINTS points is a mere twitch, and is not copied. */
MGM_RARE void mgm_draft(mgm_pupil_t *pupil, const uint8_t *point, bool moves, volatile uint8_t *slot, size_t size)
{
    mgm_lesson_t *const draft = &pupil->draft;
    if (pupil->drafted >= MGM_MOST_POINTS) return;
    for (unsigned axis = 0; axis < MGM_AXES; axis++) draft->points[pupil->drafted][axis] = point[axis];
    if (++pupil->drafted < MGM_FEWEST_POINTS || !moves) return;
    if (!draft->length) {
        while (size-- > sizeof *draft) slot[size] = slot[size - sizeof *draft];
    }
    draft->length = pupil->drafted;
    mgm_measure_lesson(draft);
    for (size_t at = 0; at < sizeof *draft; at++) slot[at] = ((const uint8_t *)draft)[at];
}

/* Matches one more tick against a lesson, and returns the closeness in 256ths. `credits` holds, for each point of the
 * path, the most credit with which a match has reached it. */
MGM_STEP unsigned mgm_follow(const mgm_lesson_t *lesson, const uint8_t *point, uint16_t *credits)
{
    const unsigned length = lesson->length < MGM_MOST_POINTS ? lesson->length : MGM_MOST_POINTS;
    const int32_t full = lesson->credit[0] | (int32_t)lesson->credit[1] << 8, toll = lesson->toll;
    if (!length || !full) return 0;
    int32_t two_back = 0, one_back = full - (int32_t)MGM_ENTRY_TOLLS * toll, credit = 0;
    for (unsigned place = 0; place < length; place++) {
        const int32_t here = credits[place];
        credit = 0;
        if (here | one_back | two_back) {
            int32_t distance = 0;
            for (unsigned axis = 0; axis < MGM_AXES; axis++) {
                distance += (int32_t)mgm_abs((uint32_t)point[axis] - lesson->points[place][axis]);
            }
            credit = two_back - distance > here ? two_back - distance - toll : here - toll;
            credit = (one_back > credit ? one_back : credit) - distance;
            if (credit < 0) credit = 0;
            credits[place] = (uint16_t)credit;
        }
        two_back = one_back;
        one_back = here;
    }
    return credit ? mgm_quotient((uint32_t)credit << 8, (uint32_t)full) : 0U;
}

/* Adds this tick to a lesson for the slot `taught`, or, if that is no slot, matches the tick against every lesson.
 * Nothing is matched during a pause. */
MGM_STEP void mgm_attend(mgm_state_t *state, uint8_t *counts, uint32_t motion, int taught, bool first)
{
    const mgm_lessons_t *const settings = (const mgm_lessons_t *)MGM_SECTION(state, MGM_LEARNING);
    mgm_pupil_t *const pupil = (mgm_pupil_t *)mgm_memory(state, MGM_READ(settings->pupil_at));
    uint16_t *credits = (uint16_t *)mgm_memory(state, MGM_READ(settings->credits_at));
    const size_t slots = MGM_FIELD(state, slots), kept = MGM_READ(settings->kept), size = mgm_lessons_size(settings);
    const bool moves = motion >= MGM_READ(settings->moving), teaches = mgm_is_slot(state, taught);
    uint8_t point[MGM_AXES];
    mgm_find_point(state, pupil, first, point);
    if (moves) pupil->lively = (uint8_t)MGM_READ(settings->pause);
    else if (pupil->lively) pupil->lively--;

    if (!pupil->lively || !teaches || pupil->taught != taught + 1) pupil->taught = 0;
    if (!teaches) pupil->draft.length = 0;
    if (teaches && moves && !pupil->taught) {
        mgm_clear(&pupil->draft, sizeof pupil->draft);
        pupil->drafted = 0;
        pupil->taught = (uint8_t)(taught + 1);
    }
    if (pupil->taught) mgm_draft(pupil, point, moves, counts + (size_t)taught * size, size);

    if (teaches || !pupil->lively) {
        if (pupil->matching) mgm_clear(credits, slots * kept * MGM_MOST_POINTS * sizeof *credits);
        if (pupil->matching) mgm_clear(mgm_matches(state), slots);
        pupil->matching = false;
        return;
    }
    pupil->matching = true;
    const mgm_lesson_t *lesson = (const mgm_lesson_t *)(const void *)counts;
    for (size_t slot = 0; slot < slots; slot++) {
        unsigned best = MGM_READ(settings->floor);
        for (size_t number = 0; number < kept; number++, lesson++, credits += MGM_MOST_POINTS) {
            const unsigned closeness = mgm_follow(lesson, point, credits);
            if (closeness > best) best = closeness;
        }
        mgm_matches(state)[slot] = (uint8_t)(best - MGM_READ(settings->floor));
    }
}

#endif
