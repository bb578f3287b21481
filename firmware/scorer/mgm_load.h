/* Runs a model from bytes that arrive after the firmware was built. Part of tinymgm (MIT licence).
 *
 * It needs no static memory, and is position-independent if it is compiled so. On an AVR, the bytes must lie in
 * program memory.
 */
#ifndef MGM_LOAD_H
#define MGM_LOAD_H

#include "mgm_check.h"
#include "mgm_counts.h"

/* The size in bytes of the state, its working memory and any repetition counter. The memory that is given to mgm_load
 * holds the mgm_t, then these three, and then the taught counts with their stamp. */
MGM_INLINE size_t mgm_loaded_state_size(const mgm_header_t *model)
{
    const size_t size = sizeof(mgm_state_t) + (size_t)MGM_READ(model->memory_size);
    if (!(MGM_READ(model->parts) & MGM_HAS_COUNTER)) return size;
    return size + sizeof(mgm_counter_t) + sizeof(uint32_t) * (size_t)MGM_READ(model->slots);
}

MGM_STEP bool mgm_loaded_tick(mgm_state_t *state, const int16_t *sample, int taught)
{
    mgm_begin_tick(state);
    uint32_t motion = 0;
    const mgm_t *const model = (const mgm_t *)(const void *)state - 1;
    if (MGM_FIELD(state, parts) & MGM_HAS_BANK) motion = mgm_score_tick(state, false, sample, taught, model->counts);
    else if (MGM_FIELD(state, parts) & MGM_HAS_MODES) motion = mgm_score_modes(state);
#define MGM_DECIDE(number, name, counts_events) \
    if (MGM_FIELD(state, way) == number) mgm_##name##_decide(state, motion);
    MGM_EACH_WAY(MGM_DECIDE)
    return mgm_end_tick(state);
}

MGM_STEP size_t mgm_loaded_push(mgm_state_t *state, const int16_t *samples, size_t count, int taught)
{
    return mgm_feed_block(state, false, samples, count, taught, mgm_loaded_tick);
}

MGM_STEP bool mgm_usual_tick(mgm_state_t *state, const int16_t *sample, int taught)
{
    mgm_begin_tick(state);
    mgm_windows_tick(state, true, mgm_score_tick(state, true, sample, taught, NULL));
    return mgm_end_tick(state);
}

MGM_STEP size_t mgm_usual_push(mgm_state_t *state, const int16_t *samples, size_t count, int taught)
{
    return mgm_feed_block(state, true, samples, count, taught, mgm_usual_tick);
}

/* Whether the quicker copy of the code, which has constants for some fields, suits the model. A build for size has none. */
MGM_INLINE bool mgm_is_usual(const mgm_state_t *state)
{
#define MGM_IS_USUAL(field) ((unsigned)MGM_FIELD(state, field) == MGM_USUAL_##field)
    return MGM_FOR_SPEED && MGM_IS_USUAL(channels) && MGM_IS_USUAL(other_channels) && MGM_IS_USUAL(motion_shift) &&
           MGM_IS_USUAL(view_passes) && !MGM_FIELD(state, way) &&
           (MGM_FIELD(state, parts) | MGM_HAS_COUNTER) == (MGM_USUAL_parts | MGM_HAS_COUNTER);
}

MGM_RARE void mgm_loaded_finish(mgm_state_t *state)
{
#define MGM_FINISH(number, name, counts_events) \
    if (MGM_FIELD(state, way) == number) mgm_##name##_finish(state);
    MGM_EACH_WAY(MGM_FINISH)
}

/* The bytes of memory that mgm_load needs for this model, at any alignment; 0 if it would refuse the model. */
MGM_RARE uint32_t mgm_memory_size(const void *bytes, size_t size)
{
    if (mgm_check(bytes, size) != MGM_OK) return 0;
    const mgm_header_t *const model = (const mgm_header_t *)bytes;
    const uint32_t counts_size = MGM_READ(model->counts_size);
    const uint32_t stamp_size = counts_size ? MGM_STAMP_SIZE((uint32_t)MGM_READ(model->slots)) : 0;
    return (uint32_t)(sizeof(void *) + sizeof(mgm_t) + mgm_loaded_state_size(model)) + stamp_size + counts_size;
}

/* MGM_OK if mgm_load would accept these bytes with that much memory. Otherwise, why it would refuse them. */
MGM_RARE mgm_status_t mgm_check_load(size_t memory_size, const void *bytes, size_t size)
{
    return mgm_memory_size(bytes, size) > memory_size ? MGM_TOO_LITTLE_MEMORY : mgm_check(bytes, size);
}

/* Checks a model's bytes, and starts a stream of it in `memory`. Both must stay where they are while it is in use.
 * Returns NULL, and leaves `memory` alone, if it refuses them; mgm_check_load says why. */
MGM_RARE mgm_t *mgm_load(void *memory, size_t memory_size, const void *bytes, size_t size)
{
    const uint32_t needed = mgm_memory_size(bytes, size);
    if (!needed || needed > memory_size || !memory) return NULL;
    const mgm_header_t *const header = (const mgm_header_t *)bytes;
    mgm_t *const model = (mgm_t *)(void *)((uint8_t *)memory + (-(uintptr_t)memory & (sizeof(void *) - 1)));
    model->header = header;
    model->state = (mgm_state_t *)(void *)(model + 1);
    model->state_size = mgm_loaded_state_size(header);
    model->names = (const char *)mgm_section(header, MGM_NAMES);
    model->description = (const uint8_t *)mgm_section(header, MGM_DESCRIPTION);
    model->description_size = (size_t)mgm_section_size(header, MGM_DESCRIPTION);
    model->counts = NULL;
    model->finish = mgm_loaded_finish;
    model->forget = mgm_forget_slot;
    model->check_counts = NULL;
    model->loaded = true;
    mgm_start(model->state, model->state_size, header);
    model->push = mgm_is_usual(model->state) ? mgm_usual_push : mgm_loaded_push;
    if (MGM_FIELD(model->state, parts) & (MGM_LEARNS_CELLS | MGM_LEARNS_PATHS)) {
        model->counts = (uint8_t *)model->state + model->state_size + MGM_STAMP_SIZE(mgm_slots(model));
        const uint8_t *const taught = (const uint8_t *)mgm_section(header, MGM_COUNTS);
        const bool has_counts = mgm_section_size(header, MGM_COUNTS) != 0;
        for (size_t at = mgm_bare_counts_size(model); at--;) { /* volatile: no call to memcpy */
            ((volatile uint8_t *)model->counts)[at] = (uint8_t)(has_counts ? MGM_READ(taught[at]) : 0);
        }
        mgm_stamp(model);
    }
    return model;
}

#endif
