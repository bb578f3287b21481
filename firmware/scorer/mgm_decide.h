/* Decide: from sums of evidence to a class or MGM_UNKNOWN. Part of tinymgm (MIT licence).
 *
 * The total is the only running sum. A span's evidence is the difference of two copies of it, so a window needs no
 * buffer of samples. The copies may wrap round; their differences never do.
 *
 * Include mgm_bank.h or mgm_paper.h first. Each defines mgm_readout, which turns evidence into scores.
 */
#ifndef MGM_DECIDE_H
#define MGM_DECIDE_H

#include "mgm_stream.h"

/* The confidence, from 0 to 100, of a signed lead. A lead of 0 gives 50, and each `step` of lead one point more. */
MGM_INLINE uint8_t mgm_confidence_of(uint32_t lead, uint32_t step)
{
    const uint32_t height = lead + MGM_AS_TRAINED * step;
    const unsigned points = height >> 31 ? 0U : mgm_quotient(height, step, 7);
    return (uint8_t)(points > 100 ? 100 : points);
}

MGM_INLINE bool mgm_is_confident(const mgm_state_t *state)
{
    return state->confidence + state->sensitivity >= 100;
}

/* Sets the scores, the label and the confidence from a span's evidence. Returns true if the label is a class that beats
 * every other, and the background, by at least the model's `sure_margin` per tick. */
MGM_STEP bool mgm_judge(mgm_state_t *state, const uint32_t *evidence)
{
    int32_t *const scores = mgm_scores(state);
    const uint32_t ticks = evidence[MGM_TICKS], motion = evidence[MGM_MOTION];
    const uint32_t background = mgm_readout(state, evidence, scores) + MGM_FIELD(state, background_bias) * ticks;
    int32_t top = scores[0], rival = (int32_t)background;
    unsigned best = 0;
    for (unsigned slot = 1; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        int32_t loser = scores[slot];
        if (loser > top) {
            loser = top;
            top = scores[slot];
            best = slot;
        }
        if (loser > rival) rival = loser;
    }
    state->label = MGM_UNKNOWN;
    state->confidence = 0;
    const mgm_range_t *const range = (const mgm_range_t *)MGM_SECTION(state, MGM_RANGES) + best;
    if (!ticks || motion < MGM_READ(range->low) * ticks || motion > MGM_READ(range->high) * ticks) return false;
    state->confidence = mgm_confidence_of((uint32_t)top - background, MGM_FIELD(state, confidence_step) * ticks);
    if (!mgm_is_confident(state)) return false;
    state->label = (int8_t)best;
    return top >= rival && (uint32_t)top - (uint32_t)rival >= MGM_FIELD(state, sure_margin) * ticks;
}

MGM_INLINE void mgm_count_tick(mgm_state_t *state, uint32_t motion)
{
    uint32_t *total = mgm_total(state);
    MGM_HOLD(total);
    total[MGM_TICKS]++;
    total[MGM_MOTION] += motion;
}

/* Halves the total, so that it cannot overflow. The two copies that the way to decide keeps lose the same amount, so a
 * span's evidence does not change. */
MGM_RARE void mgm_halve_total(mgm_state_t *state)
{
    uint32_t *const total = mgm_total(state), *const copies = mgm_way_memory(state);
    const size_t columns = MGM_FIELD(state, columns);
    for (size_t column = 0; column < columns; column++) {
        const uint32_t half = total[column] >> 1;
        total[column] -= half;
        copies[column] -= half;
        copies[columns + column] -= half;
    }
}

MGM_INLINE void mgm_prevent_overflow(mgm_state_t *state)
{
    if (mgm_total(state)[MGM_TICKS] == MGM_FIELD(state, most_ticks)) mgm_halve_total(state);
}

MGM_INLINE void mgm_judge_total(mgm_state_t *state)
{
    mgm_judge(state, mgm_total(state));
    state->event = MGM_UNKNOWN;
}

/* The check that windows and bursts share, for mgm_load: whether the way's settings have `wanted_size` bytes, and its
 * `words` words of memory can hold two copies of the total. */
MGM_INLINE bool mgm_spans_fit(const mgm_header_t *model, uint32_t size, uint32_t wanted_size, uint32_t words)
{
    return size == wanted_size && words >= 2UL * MGM_READ(model->columns);
}

#endif
