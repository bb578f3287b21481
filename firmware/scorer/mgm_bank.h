/* Scoring with a bank: on every tick, one row of each view's table is added. Part of tinymgm (MIT licence).
 *
 * After the ticks and the motion, a bank's columns are the trained classes, the background, the spare slots and, last,
 * the jitter. A bank of one class may have several modes, and those after the first then take the place of spare slots.
 * The views come in passes: runs of tables that are added up together, for eight columns.
 */
#ifndef MGM_BANK_H
#define MGM_BANK_H

#include "mgm_bank_embed.h"
#include "mgm_cell_learning.h"
#include "mgm_tables.h"

#define MGM_SCORE_SHIFT 4
#define MGM_REST_TICKS 16U /* at rest, one tick in this many is still scored */

/* Where each pass's sums are kept. They overwrite the levels, which are not needed once they have become symbols. */
MGM_INLINE mgm_lanes_t *mgm_view_sums(const mgm_state_t *state, bool usual)
{
    return (mgm_lanes_t *)(void *)mgm_levels(state, usual);
}

MGM_INLINE uint32_t mgm_row_at(const uint8_t *rows, size_t offset)
{
    return MGM_READ(*(const uint32_t *)(const void *)(rows + offset));
}

/* The symbol at `offset`, a constant, in the history. A Cortex-M0's byte load reaches only 31 bytes past a pointer, so
 * `*history` is moved when need be. `*moved` is how many bytes past the history's start it then points. */
MGM_INLINE size_t mgm_tap(const uint8_t **history, int *moved, int offset)
{
    if (offset < *moved || offset > *moved + 31) {
        const int wanted = offset < 32 ? 0 : offset - 31;
        *history += wanted - *moved;
        *moved = wanted;
        MGM_HOLD(*history);
    }
    return (*history)[offset - *moved];
}

/* Lets mgm_look_up_pass return its sums as one 64-bit number, which travels in registers where a struct would not. */
typedef union {
    mgm_lanes_t lanes;
    uint64_t both;
} mgm_returned_lanes_t;

MGM_STEP uint64_t mgm_look_up_pass(const mgm_pass_t *pass, const uint8_t *history)
{
#if MGM_UNROLLED >= 2
    pass = (const mgm_pass_t *)MGM_SECTION(NULL, MGM_VIEWS); /* unrolled views are all in one pass; this tells clang */
#endif
    const mgm_view_t *view = (const mgm_view_t *)(const void *)(pass + 1);
    mgm_lanes_t lanes = {0, 0};
#if MGM_UNROLLED >= 2
    /* The taps are constants here, so only the rows need a pointer. */
    const uint8_t *rows = (const uint8_t *)view->rows;
    size_t stride = sizeof *view;
    int moved = 0;
    MGM_HOLD(stride);
    MGM_UNROLL
    for (; (const void *)view != mgm_next_pass(pass); view++, rows += stride) {
        MGM_HOLD(rows);
        MGM_HOLD(history);
        size_t cell = mgm_tap(&history, &moved, view->taps.third) << 2;
        cell |= mgm_tap(&history, &moved, view->taps.second);
        MGM_HOLD(cell);
        cell = cell << 2 | mgm_tap(&history, &moved, view->taps.first);
        MGM_HOLD(cell);
        mgm_add_row(&lanes, mgm_row_at(rows, cell));
    }
#else
    /* `at` points 4 bytes before each view, so that the steps to its rows and onwards each fit one instruction. */
    const uint8_t *at = (const uint8_t *)pass, *const end = at + MGM_READ(pass->size);
    do {
        const size_t cell = mgm_cell(history, (const mgm_taps_t *)(const void *)(at + sizeof *pass));
        at += sizeof *pass + sizeof view->taps;
        MGM_HOLD(at);
        mgm_add_row(&lanes, mgm_row_at(at, cell));
        at += sizeof view->rows - sizeof *pass;
        MGM_HOLD(at);
    } while (at != end);
#endif
    mgm_separate(&lanes);
    mgm_returned_lanes_t sums;
    sums.lanes.even = lanes.even;
    sums.lanes.odd = lanes.odd;
    return sums.both;
}

MGM_INLINE void mgm_look_up_views(const mgm_state_t *state, bool usual)
{
    const mgm_pass_t *pass = (const mgm_pass_t *)MGM_SECTION(state, MGM_VIEWS);
    for (unsigned number = 0; number < MGM_SHAPE(state, usual, view_passes); number++, pass = mgm_next_pass(pass)) {
        mgm_returned_lanes_t sums;
        sums.both = mgm_look_up_pass(pass, mgm_history(state));
        mgm_view_sums(state, usual)[number].even = sums.lanes.even;
        mgm_view_sums(state, usual)[number].odd = sums.lanes.odd;
    }
}

MGM_INLINE void mgm_add_lanes(uint32_t *sums, const mgm_lanes_t *lanes)
{
    const uint8_t *bytes = (const uint8_t *)lanes;
    MGM_HOLD(sums);
    MGM_HOLD(bytes);
    sums[0] += bytes[0];
    sums[2] += bytes[1];
    sums[4] += bytes[2];
    sums[6] += bytes[3];
    sums[1] += bytes[4];
    sums[3] += bytes[5];
    sums[5] += bytes[6];
    sums[7] += bytes[7];
}

/* Whether this tick is scored. If not, the bank is at rest, and the sums of the last scored tick are used again. */
MGM_INLINE bool mgm_is_awake(mgm_state_t *state, uint32_t motion)
{
    const bool due = state->ticks++ % MGM_REST_TICKS == 0;
    if (motion >= MGM_FIELD(state, rest_motion)) {
        state->calm = 0;
    } else if (state->calm < MGM_FIELD(state, rest_after)) {
        state->calm++;
    } else {
        return due;
    }
    return true;
}

MGM_STEP void mgm_add_pass(uint32_t *sums, const mgm_lanes_t *lanes)
{
    mgm_add_lanes(sums, lanes);
}

MGM_STEP void mgm_add_passes(mgm_state_t *state)
{
    const mgm_pass_t *pass = (const mgm_pass_t *)MGM_SECTION(state, MGM_VIEWS);
    const mgm_lanes_t *lanes = mgm_view_sums(state, false), *const end = lanes + MGM_FIELD(state, view_passes);
    do {
        mgm_add_pass(mgm_columns_of(pass, mgm_total(state)), lanes);
        pass = mgm_next_pass(pass);
    } while (++lanes != end);
}

/* Adds the sums of the latest look-up to the total. At rest nothing is looked up, so the same sums are added again. */
MGM_INLINE void mgm_add_views(mgm_state_t *state)
{
    if (MGM_UNROLLED >= 2) mgm_add_lanes(mgm_total(state) + MGM_FIRST_COLUMN, mgm_view_sums(state, false));
    else mgm_add_passes(state);
}

/* Adds the tick that ends with `sample` to the total, and returns its motion. */
MGM_INLINE uint32_t mgm_score_tick(mgm_state_t *state, bool usual, const int16_t *sample, int taught, uint8_t *counts)
{
    const bool first = !state->started;
    if (first) mgm_start_channels(state);
    const uint32_t motion = mgm_average(state, usual);
    if (MGM_SHAPE(state, usual, parts) & MGM_HAS_INVARIANTS) mgm_find_invariants(state, sample);
    const bool awake = mgm_is_awake(state, motion);
    if (awake) {
        mgm_levels(state, usual)->motion = motion;
        (usual ? mgm_find_usual_details : mgm_find_any_details)(state, sample);
        mgm_combine_channels(state, usual);
        mgm_embed(state);
        if (!state->started) mgm_fill_history(state);
        const unsigned channels = MGM_SHAPE(state, usual, channels);
        MGM_UNROLL
        for (unsigned number = 0; number < channels; number++) mgm_channel_of(state, usual, number)->sum = 0;
        mgm_look_up_views(state, usual);
    }
    if (MGM_SHAPE(state, usual, parts) & MGM_LEARNS_PATHS) mgm_match_paths(state, counts, motion, taught, first);
    if (!awake && state->rest == MGM_MUTED) return motion;
    state->rest = awake ? MGM_AWAKE : MGM_AT_REST;
    const bool learns = MGM_SHAPE(state, usual, parts) & MGM_LEARNS_CELLS;
    const uint32_t before = learns ? mgm_sum_classes(state) : 0;
    const mgm_pass_t *const pass = (const mgm_pass_t *)MGM_SECTION(state, MGM_VIEWS);
    if (usual) mgm_add_pass(mgm_columns_of(pass, mgm_total(state)), mgm_view_sums(state, usual));
    else mgm_add_views(state);
    if (learns) mgm_add_taught(state, counts, mgm_sum_classes(state) - before, taught);
    return motion;
}

/* Sets each slot's score, and returns the background's, which is made to win if the span is noise.
 *
 * A span is noise if it has too much jitter for its motion, as white noise does. A class that was taught in a spare
 * slot may be that jittery too, so a span in which such a class scores best is never noise.
 */
MGM_INLINE uint32_t mgm_readout(const mgm_state_t *state, const uint32_t *evidence, int32_t *scores)
{
    const unsigned trained = MGM_FIELD(state, trained);
    const uint32_t *sum = evidence + MGM_FIRST_COLUMN;
    uint32_t top = 0;
    bool taught_leads = false;
    for (unsigned slot = 0; slot < (unsigned)MGM_FIELD(state, slots); slot++) {
        const uint32_t score = sum[slot + (slot >= trained)] << MGM_SCORE_SHIFT;
        scores[slot] = (int32_t)score;
        if (score > top) {
            top = score;
            taught_leads = slot >= trained;
        }
    }
    for (unsigned mode = MGM_FIELD(state, slots) + 1U; mode < MGM_FIELD(state, columns) - 1U - MGM_FIRST_COLUMN; mode++) {
        if (sum[mode] << MGM_SCORE_SHIFT > (uint32_t)scores[0]) scores[0] = (int32_t)(sum[mode] << MGM_SCORE_SHIFT);
    }
    if (!(MGM_FIELD(state, parts) & MGM_HAS_BANK)) return sum[trained] << MGM_SCORE_SHIFT; /* modes have no jitter */
    const uint32_t jitter = evidence[MGM_FIELD(state, columns) - 1U], motion = evidence[MGM_MOTION];
    if (taught_leads || jitter <= motion || jitter - motion <= MGM_FIELD(state, most_jitter) * evidence[MGM_TICKS]) {
        return sum[trained] << MGM_SCORE_SHIFT;
    }
    return 2 * MGM_FIELD(state, tick_bound) * evidence[MGM_TICKS];
}

#endif
