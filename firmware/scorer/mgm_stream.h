/* One stream of samples: its working memory, its evidence and its latest decision. Part of tinymgm (MIT licence).
 *
 * On each tick a scorer adds whole numbers to the columns of the total, and a way to decide then looks at them.
 * Arithmetic on working memory is unsigned, so that no model and no samples can overflow a signed number.
 */
#ifndef MGM_STREAM_H
#define MGM_STREAM_H

#include "mgm_bytes.h"

/* The first two columns of evidence. The scorer's own come after them. */
enum { MGM_TICKS, MGM_MOTION, MGM_FIRST_COLUMN };

/* Whether the latest tick was scored. If it was not, the bank is at rest, and adds the sums of the last scored tick
 * again. A way to decide that has no use for those sets MGM_MUTED, which lasts until the next scored tick. */
typedef enum { MGM_AWAKE, MGM_AT_REST, MGM_MUTED } mgm_rest_t;

#define MGM_SLIDE 8 /* bytes by which the history slides down before it is moved back */

/* To make mgm_load smaller, a build may define MGM_KEPT_PARTS, a mask of the scorer's optional parts to keep, and
 * MGM_KEPT_WAY, the number of the only way to decide to keep. It then refuses the models that need others. MGM_FIELD
 * applies both, so the compiler drops the code that can no longer be reached. */
#ifndef MGM_KEPT_PARTS
#define MGM_KEPT_PARTS MGM_ALL_PARTS
#endif
#ifndef MGM_KEPT_WAY
#define MGM_KEPT_WAY (-1)
#endif

/* An exported model defines MGM_FIXED_HEADER and MGM_FIXED_BYTES before it includes this file. The header's fields are
 * then constants, so the compiler drops the code that the model does not use. The sections are still read as data. */
#ifdef MGM_FIXED_HEADER
#define MGM_FIELD(state, field) ((void)(state), MGM_FIXED_HEADER.field)
#define MGM_SECTION(state, section) \
    ((const void *)((const uint8_t *)MGM_FIXED_BYTES + (size_t)MGM_FIELD(state, sections[section])))
#else
#define MGM_IS(field, name) (offsetof(mgm_header_t, field) == offsetof(mgm_header_t, name))
#define MGM_FIELD(state, field)                                                             \
    (MGM_IS(field, way) && MGM_KEPT_WAY >= 0 ? (uint8_t)MGM_KEPT_WAY                        \
     : MGM_IS(field, parts) ? (uint8_t)(MGM_READ((state)->model->parts) & (MGM_KEPT_PARTS)) \
                            : MGM_READ((state)->model->field))
#define MGM_SECTION(state, section) mgm_section((state)->model, section)
#endif

/* mgm_load has a second copy of the code that runs on every tick, for the usual model of activities. In that copy
 * `usual` is true, and these fields are constants, as they are in an export. */
#define MGM_USUAL_channels 3U
#define MGM_USUAL_other_channels 0U
#define MGM_USUAL_motion_shift 0U
#define MGM_USUAL_view_passes 1U
#define MGM_USUAL_parts ((unsigned)MGM_HAS_BANK | MGM_HAS_STATISTICS)
#define MGM_SHAPE(state, usual, field) ((usual) ? MGM_USUAL_##field : (unsigned)MGM_FIELD(state, field))

/* Stops the build unless >> rounds a negative number down, which C99 leaves to the compiler. */
typedef char mgm_shifts_round_down[(INT32_C(-3) >> 1) == -2 ? 1 : -1];

/* Two hints that emit no instructions. A Cortex-M0 has only eight registers that can load, store and shift, and the
 * compiler's own rewriting of a loop often needs more. MGM_HOLD makes the compiler work a value out at that point, in
 * one of those eight. MGM_BARRIER also makes the compiler forget what it has read from memory. */
#if defined(__GNUC__) && defined(__thumb__) && !defined(__thumb2__)
#define MGM_HOLD(value) __asm__ volatile("" : "+l"(value))
#define MGM_BARRIER(value) __asm__ volatile("" : "+l"(value) : : "memory")
#else
#define MGM_HOLD(value) (void)(value)
#define MGM_BARRIER(value) (void)(value)
#endif

/* The export of a small model sets MGM_UNROLLED: 1 unrolls the loops over its channels and symbol streams, and 2 the
 * loop over its views too. The compiler then turns what those loops read from the model into constants, which saves a
 * quarter of the instructions for a tenth more flash. A build for size, such as Arduino's, keeps the loops. */
#if defined(__OPTIMIZE_SIZE__) || defined(__AVR__) || !(defined(__clang__) || __GNUC__ >= 8)
#define MGM_FOR_SPEED 0
#define MGM_UNROLL_FIXED
#else
#define MGM_FOR_SPEED 1
#define MGM_UNROLL_FIXED _Pragma("GCC unroll 64") /* for a loop that is as long in every model */
#endif
#if !defined(MGM_UNROLLED) || !MGM_FOR_SPEED
#undef MGM_UNROLLED
#define MGM_UNROLLED 0
#endif
#if MGM_UNROLLED >= 1
#define MGM_UNROLL MGM_UNROLL_FIXED
#else
#define MGM_UNROLL
#endif

MGM_INLINE void *mgm_memory(const mgm_state_t *state, size_t at)
{
    return (uint8_t *)(state + 1) + at;
}

MGM_INLINE uint32_t *mgm_total(const mgm_state_t *state)
{
    return (uint32_t *)mgm_memory(state, MGM_FIELD(state, total_at));
}

MGM_INLINE int32_t *mgm_scores(const mgm_state_t *state)
{
    return (int32_t *)(mgm_total(state) + MGM_FIELD(state, columns));
}

/* The part of working memory that the way to decide has for its own use. */
MGM_INLINE uint32_t *mgm_way_memory(const mgm_state_t *state)
{
    return (uint32_t *)(mgm_scores(state) + MGM_FIELD(state, slots));
}

MGM_INLINE uint16_t mgm_tick_samples(const mgm_state_t *state)
{
    return (uint16_t)((1U << MGM_FIELD(state, tick_shift)) + MGM_FIELD(state, tick_extra));
}

/* Casts a signed number to unsigned, in which form it adds and subtracts the same but cannot overflow. */
MGM_INLINE uint32_t mgm_widen(int32_t value)
{
    return (uint32_t)value;
}

MGM_INLINE uint32_t mgm_abs(uint32_t value)
{
    const uint32_t sign = (uint32_t)((int32_t)value >> 31);
    return (value + sign) ^ sign;
}

/* Caps a tick's motion or jitter at INT16_MAX, so that their sums cannot overflow. */
MGM_INLINE uint32_t mgm_capped(uint32_t value)
{
    return value >> 15 ? INT16_MAX : value;
}

MGM_INLINE bool mgm_is_slot(const mgm_state_t *state, int index)
{
    return (unsigned)index < (unsigned)MGM_FIELD(state, slots);
}

/* Starts a stream afresh. `size` is the number of bytes to clear: the state and all the memory that follows it. */
MGM_RARE void mgm_start(mgm_state_t *state, size_t size, const void *model)
{
    mgm_clear(state, size);
    state->model = (const mgm_header_t *)model;
    state->samples_left = mgm_tick_samples(state);
    state->label = state->event = state->near_miss = MGM_UNKNOWN;
    state->sensitivity = (uint8_t)(MGM_AS_TRAINED + MGM_FIELD(state, eagerness));
}

MGM_INLINE void mgm_begin_tick(mgm_state_t *state)
{
    state->samples_left = mgm_tick_samples(state);
    state->decided = false;
}

MGM_INLINE bool mgm_state_ready(const mgm_state_t *state)
{
    return state->decided && state->samples_left == mgm_tick_samples(state);
}

MGM_INLINE int mgm_state_event(const mgm_state_t *state)
{
    return mgm_state_ready(state) ? state->event : MGM_UNKNOWN;
}

MGM_INLINE int mgm_state_near_miss(mgm_state_t *state)
{
    const int index = state->near_miss;
    state->near_miss = MGM_UNKNOWN;
    return index;
}

MGM_INLINE int32_t mgm_state_score(const mgm_state_t *state, int index)
{
    return mgm_is_slot(state, index) ? mgm_scores(state)[index] : INT32_MIN;
}

MGM_INLINE void mgm_state_set_sensitivity(mgm_state_t *state, int level)
{
    state->sensitivity = (uint8_t)(level < 0 ? 0 : level > 100 ? 100 : level);
}

/* Reads one byte of a label. On an AVR, a loaded model's labels lie in program memory, which `*at` cannot read. */
MGM_INLINE char mgm_read_name(const char *at, bool loaded) { return loaded ? (char)MGM_READ(*at) : *at; }

/* The label of class `index`, or NULL if there is none. `names` holds the labels end to end, each with its zero
 * byte. */
MGM_INLINE const char *mgm_name_among(const char *names, bool loaded, int classes, int index)
{
    if (index < 0 || index >= classes) return NULL;
    while (index) index -= !mgm_read_name(names++, loaded);
    return names;
}

#endif
