/* Score: a row of each view's table is added on every tick. Part of tinymgm (MIT licence). */
#ifndef MGM_BANK_H
#define MGM_BANK_H

#include "mgm_bank_embed.h"

#define MGM_SCORE_SHIFT 4
#define MGM_LOW_NIBBLES UINT32_C(0x0F0F0F0F)

/* `plain` sums whole words, carries and all. Taking out the sums of the odd nibbles leaves those of the even ones. */
typedef struct {
    uint32_t plain, odd;
} mgm_lanes_t;

MGM_INLINE void mgm_add_word(mgm_lanes_t *lanes, size_t offset)
{
    const uint32_t word = MGM_READ32((const uint32_t *)(const void *)((const char *)mgm_tables + offset));
    lanes->plain += word;
    lanes->odd += word >> 4 & MGM_LOW_NIBBLES;
    MGM_HOLD(lanes->plain);
    MGM_SETTLE(lanes->odd);
}

/* Adds four bytes to every other one of the sums that are left. */
MGM_INLINE void mgm_widen(uint32_t *sums, int left, uint32_t bytes)
{
    MGM_HOLD(sums);
    if (left > 0) sums[0] += bytes & 0xFF;
    if (left > 2) sums[2] += bytes >> 8 & 0xFF;
    if (left > 4) sums[4] += bytes >> 16 & 0xFF;
    if (left > 6) sums[6] += bytes >> 24;
}

#define MGM_START(word) lanes[word].plain = lanes[word].odd = 0;
#define MGM_ADD(word) mgm_add_word(&lanes[word], cell * MGM_WORDS + 4 * word);
#define MGM_ADD_VIEW(...)                                        \
    {                                                            \
        const size_t cell = mgm_cell(state->lines, __VA_ARGS__); \
        MGM_EACH_WORD(MGM_ADD)                                   \
    }
#define MGM_EMPTY(word)                                                                                 \
    mgm_widen(sums + 8 * word, MGM_CLASSES + 1 - 8 * word, lanes[word].plain - (lanes[word].odd << 4)); \
    mgm_widen(sums + 8 * word + 1, MGM_CLASSES - 8 * word, lanes[word].odd);

/* A group has at most 17 views, since 17 entries of 15 fill a byte. */
#define MGM_DEFINE_GROUP(group, EACH_VIEW)                               \
    static MGM_NOINLINE void mgm_add_group_##group(mgm_state_t *state)   \
    {                                                                    \
        uint32_t *const sums = state->total + MGM_FIRST_COLUMN;          \
        mgm_lanes_t lanes[MGM_WORDS];                                    \
        MGM_EACH_WORD(MGM_START)                                         \
        EACH_VIEW(MGM_ADD_VIEW)                                          \
        MGM_EACH_WORD(MGM_EMPTY)                                         \
    }
MGM_EACH_GROUP(MGM_DEFINE_GROUP)

#define MGM_ADD_GROUP(group, EACH_VIEW) mgm_add_group_##group(state);

MGM_INLINE int32_t mgm_score(mgm_state_t *state, const int16_t *sample, int taught)
{
    const int32_t motion = mgm_embed(state, sample);
#ifdef MGM_LEARNING_VIEWS
    const uint32_t before = mgm_sum_classes(state);
    MGM_EACH_GROUP(MGM_ADD_GROUP)
    mgm_add_taught(state, mgm_sum_classes(state) - before, taught);
#else
    MGM_EACH_GROUP(MGM_ADD_GROUP)
    (void)taught;
#endif
    return motion;
}

/* White noise has more jitter than motion. A taught class may have too, so one that leads is believed. */
MGM_INLINE bool mgm_is_noise(const uint32_t *evidence, const int32_t *scores)
{
    const uint32_t jitter = evidence[MGM_JITTER], motion = evidence[MGM_MOTION];
    if (jitter <= motion || jitter - motion <= MGM_MOST_JITTER * evidence[MGM_TICKS]) return false;
    int best = 0;
    for (int slot = 1; slot < MGM_SLOTS; slot++) {
        if (scores[slot] > scores[best]) best = slot;
    }
    return best < MGM_CLASSES;
}

/* The columns are the trained classes, the background, the spare slots and the jitter. */
static int32_t mgm_readout(const uint32_t *evidence, int32_t *scores)
{
    const uint32_t *const sums = evidence + MGM_FIRST_COLUMN;
    for (int slot = 0; slot < MGM_SLOTS; slot++) {
        scores[slot] = (int32_t)(sums[slot + (slot >= MGM_CLASSES)] << MGM_SCORE_SHIFT);
    }
    if (mgm_is_noise(evidence, scores)) return 2 * MGM_TICK_BOUND * (int32_t)evidence[MGM_TICKS];
    return (int32_t)(sums[MGM_CLASSES] << MGM_SCORE_SHIFT);
}

#endif
