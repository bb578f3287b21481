/* What passes from a scorer to the decide step. Part of tinymgm (MIT licence).
 *
 * A model's .c file defines mgm_state_t and the MGM_ constants, then includes one scorer and one way to decide,
 * so the compiler specialises both. A scorer defines:
 *
 *   mgm_gather(state, sample)         takes a sample; true when it completes a tick
 *   mgm_score(state, sample, taught)  adds that tick to state->total, counts it for the slot `taught` unless
 *                                     that is MGM_UNKNOWN, and returns its motion
 *   mgm_readout(evidence, scores)     turns sums of ticks into scores, and returns the background's
 *   mgm_forget(slot), mgm_counts_valid()   if it learns; counts of all zeros mean that nothing was taught
 */
#ifndef MGM_EVIDENCE_H
#define MGM_EVIDENCE_H

#include "mgm.h"

enum { MGM_TICKS, MGM_MOTION, MGM_FIRST_COLUMN };

/* C99 leaves it to the compiler whether >> rounds a negative number down. */
typedef char mgm_shifts_round_down[(INT32_C(-3) >> 1) == -2 ? 1 : -1];

/* These emit nothing. HOLD makes the compiler finish a value where it stands; SETTLE also makes it drop what it
 * has read. In unrolled code it would otherwise keep so much alive that a small core spent its time on spills. */
#if defined(__GNUC__) && (defined(__thumb__) || defined(__AVR__))
#if defined(__thumb__) && !defined(__thumb2__)
#define MGM_REGISTER "+l"
#else
#define MGM_REGISTER "+r"
#endif
#define MGM_HOLD(value) __asm__ volatile("" : MGM_REGISTER(value))
#define MGM_SETTLE(value) __asm__ volatile("" : MGM_REGISTER(value) : : "memory")
#else
#define MGM_HOLD(value) (void)(value)
#define MGM_SETTLE(value) (void)(value)
#endif

MGM_INLINE int32_t mgm_abs(int32_t value)
{
    return value < 0 ? -value : value;
}

/* `change` sums how far each of the MGM_MOTION_CHANNELS moved in one tick. */
MGM_INLINE int32_t mgm_motion_of(int32_t change)
{
    change >>= MGM_MOTION_SHIFT;
    return change >> 15 ? INT16_MAX : change;
}

MGM_INLINE bool mgm_is_slot(int index)
{
    return index >= 0 && index < MGM_SLOTS;
}

/* Volatile, or the compiler would call the C library's memset. */
static void mgm_clear(volatile void *start, size_t size)
{
    while (size) ((volatile uint8_t *)start)[--size] = 0;
}

#endif
