/* Adding up rows of tables, eight columns at a time. Part of tinymgm (MIT licence). */
#ifndef MGM_TABLES_H
#define MGM_TABLES_H

#include "mgm_stream.h"

/* Eight sums of one byte each: those of columns 0, 2, 4 and 6, and those of columns 1, 3, 5 and 7. */
typedef struct {
    uint32_t even, odd;
} mgm_lanes_t;

/* Adds a row's eight 4-bit entries to the sums. To save masking off the odd entries, the whole row is added to `even`,
 * which is therefore wrong until mgm_separate has been called. */
MGM_INLINE void mgm_add_row(mgm_lanes_t *lanes, uint32_t row)
{
    lanes->even += row;
    MGM_HOLD(lanes->even);
    lanes->odd += row >> 4 & UINT32_C(0x0F0F0F0F);
    MGM_BARRIER(lanes->odd);
}

/* Call after the last row. Takes the odd entries back out of `even`, which leaves the sums of the even columns. */
MGM_INLINE void mgm_separate(mgm_lanes_t *lanes)
{
    lanes->even -= lanes->odd << 4;
}

MGM_INLINE const mgm_pass_t *mgm_next_pass(const mgm_pass_t *pass)
{
    return (const mgm_pass_t *)(const void *)((const uint8_t *)(pass + 1) + MGM_READ(pass->size));
}

/* The first of the eight columns that a pass, which is a run of tables, adds to. */
MGM_INLINE uint32_t *mgm_columns_of(const mgm_pass_t *pass, uint32_t *evidence)
{
    return (uint32_t *)(void *)((uint8_t *)evidence + MGM_READ(pass->column_at));
}

#endif
