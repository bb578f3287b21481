/* Score: a row of each view's table is added on every tick. Part of tinymgm (MIT licence). */
#ifndef MGM_BANK_H
#define MGM_BANK_H

#include "mgm_bank_embed.h"

#define MGM_SCORE_SHIFT 4
#define MGM_LOW_NIBBLES UINT32_C(0x0F0F0F0F)

/* 17 entries of 15 fill a byte. */
#define MGM_VIEWS_PER_BYTE 17

/* `plain` sums whole words, carries and all. Taking out the sums of the odd nibbles leaves those of the even ones. */
typedef struct {
    uint32_t plain, odd;
} mgm_lanes_t;

MGM_INLINE void mgm_add_word(mgm_lanes_t *lanes, uint32_t word)
{
    lanes->plain += word;
    lanes->odd += word >> 4 & MGM_LOW_NIBBLES;
}

MGM_INLINE void mgm_widen(uint32_t *sums, int columns, uint32_t bytes)
{
    if (columns > 0) sums[0] += bytes & 0xFF;
    if (columns > 2) sums[2] += bytes >> 8 & 0xFF;
    if (columns > 4) sums[4] += bytes >> 16 & 0xFF;
    if (columns > 6) sums[6] += bytes >> 24;
}

MGM_INLINE void mgm_empty_lanes(mgm_lanes_t *lanes, uint32_t *sums, int columns)
{
    mgm_widen(sums, columns, lanes->plain - (lanes->odd << 4));
    mgm_widen(sums + 1, columns - 1, lanes->odd);
    lanes->plain = lanes->odd = 0;
}

MGM_INLINE int32_t mgm_score(mgm_state_t *state, const int16_t *sample, int taught)
{
    const int32_t motion = mgm_embed(state, sample);
    uint32_t *const sums = state->total + MGM_FIRST_COLUMN;
    mgm_lanes_t lanes[MGM_WORDS];
    (void)taught;

#define MGM_START(word) lanes[word].plain = lanes[word].odd = 0;
#define MGM_ADD(word) mgm_add_word(&lanes[word], MGM_READ32(row + word));
#define MGM_EMPTY(word) mgm_empty_lanes(&lanes[word], sums + 8 * word, MGM_CLASSES + 1 - 8 * word);
#define MGM_ADD_VIEW(view, ...)                                                               \
    {                                                                                         \
        const uint32_t *const row = mgm_tables[view] + mgm_cell(state, __VA_ARGS__) * MGM_WORDS; \
        MGM_EACH_WORD(MGM_ADD)                                                                \
        if ((view + 1) % MGM_VIEWS_PER_BYTE == 0 || view + 1 == MGM_VIEW_COUNT) {             \
            MGM_EACH_WORD(MGM_EMPTY)                                                          \
        }                                                                                     \
    }
    MGM_EACH_WORD(MGM_START)
    MGM_EACH_VIEW(MGM_ADD_VIEW)
    return motion;
}

static int32_t mgm_readout(const uint32_t *evidence, int32_t *scores)
{
    const uint32_t *const sums = evidence + MGM_FIRST_COLUMN;
    for (int slot = 0; slot < MGM_SLOTS; slot++) scores[slot] = (int32_t)(sums[slot] << MGM_SCORE_SHIFT);
    return (int32_t)(sums[MGM_SLOTS] << MGM_SCORE_SHIFT);
}

#endif
