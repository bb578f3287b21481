/* One interface to any model, whether it was compiled in (NAME_open) or loaded from bytes (mgm_load).
 * Part of tinymgm (MIT licence). NAME is an exported model's name. Most functions here have a twin that NAME.h
 * explains: mgm_label does what NAME_label does, and so on.
 */
#ifndef MGM_MODEL_H
#define MGM_MODEL_H

#include "mgm_feed.h"

/* A model and one stream of it. The fields are private. */
typedef struct {
    const mgm_header_t *header;
    mgm_state_t *state;
    size_t state_size;
    const char *names;
    const uint8_t *description;
    size_t description_size;
    uint8_t *counts;
    size_t (*push)(mgm_state_t *state, const int16_t *samples, size_t count, int taught);
    void (*finish)(mgm_state_t *state);
    void (*forget)(const mgm_header_t *header, uint8_t *counts, int index);
    bool (*check_counts)(void); /* null where any bytes at all are safe as counts */
    bool loaded; /* whether it came from mgm_load */
} mgm_t;

/* Starts the stream afresh. The sensitivity and what was taught stay. */
MGM_INLINE void mgm_reset(mgm_t *model)
{
    const uint8_t sensitivity = model->state->sensitivity;
    mgm_start(model->state, model->state_size, model->header);
    model->state->sensitivity = sensitivity;
}

MGM_INLINE size_t mgm_learn_block(mgm_t *model, const int16_t *samples, size_t count, int index)
{
    return model->push(model->state, samples, count, index);
}

MGM_INLINE size_t mgm_push_block(mgm_t *model, const int16_t *samples, size_t count)
{
    return mgm_learn_block(model, samples, count, MGM_UNKNOWN);
}

MGM_INLINE void mgm_finish(mgm_t *model) { model->finish(model->state); }
MGM_INLINE void mgm_set_sensitivity(mgm_t *model, int level) { mgm_state_set_sensitivity(model->state, level); }

MGM_INLINE bool mgm_ready(const mgm_t *model) { return mgm_state_ready(model->state); }
MGM_INLINE bool mgm_in_burst(const mgm_t *model) { return model->state->in_burst; }
MGM_INLINE int mgm_label(const mgm_t *model) { return model->state->label; }
MGM_INLINE int mgm_event(const mgm_t *model) { return mgm_state_event(model->state); }
MGM_INLINE int mgm_near_miss(mgm_t *model) { return mgm_state_near_miss(model->state); }
MGM_INLINE int mgm_near_confidence(const mgm_t *model) { return model->state->near_confidence; }
MGM_INLINE int mgm_confidence(const mgm_t *model) { return model->state->confidence; }
MGM_INLINE int32_t mgm_score(const mgm_t *model, int index) { return mgm_state_score(model->state, index); }

/* The repetitions of all classes together, or of one class. Both are 0 for a model that does not count repetitions. */
MGM_INLINE uint32_t mgm_repetitions(const mgm_t *model) { return mgm_state_repetitions(model->state); }
MGM_INLINE uint32_t mgm_repetitions_of(const mgm_t *model, int index) { return mgm_state_repetitions_of(model->state, index); }

MGM_INLINE uint32_t mgm_hash(const mgm_t *model) { return MGM_READ(model->header->hash); }
MGM_INLINE uint32_t mgm_rate_millihz(const mgm_t *model) { return MGM_READ(model->header->rate_millihz); }
MGM_INLINE int mgm_channels(const mgm_t *model) { return MGM_READ(model->header->channels); }
MGM_INLINE int mgm_classes(const mgm_t *model) { return MGM_READ(model->header->classes); }
MGM_INLINE int mgm_slots(const mgm_t *model) { return MGM_READ(model->header->slots); }

/* Reads one byte of one of the model's labels, wherever they lie. */
MGM_INLINE char mgm_name_byte(const mgm_t *model, const char *at) { return mgm_read_name(at, model->loaded); }

/* The label of class `index`, or NULL if there is no such class. On an AVR, read it with mgm_name_byte. */
MGM_INLINE const char *mgm_class_name(const mgm_t *model, int index)
{
    return mgm_name_among(model->names, model->loaded, mgm_classes(model), index);
}

/* The description is JSON that tells a host the model's sample rate, channels and scales. mgm_description returns one
 * byte of it, not a pointer, because on an AVR it lies in program memory. */
MGM_INLINE size_t mgm_description_size(const mgm_t *model) { return model->description_size; }
MGM_INLINE uint8_t mgm_description(const mgm_t *model, size_t at) { return (uint8_t)MGM_READ(model->description[at]); }

/* The counts are the bytes that hold what the model was taught, behind a stamp that mgm_counts.h explains. Their size is
 * 0 for a model that does not learn. The bare counts lack the stamp, and so are only for a store that knows its model. */
#define MGM_STAMP_SIZE(slots) (8 + 4 * (slots))
MGM_INLINE uint8_t *mgm_bare_counts(const mgm_t *model) { return model->counts; }
MGM_INLINE size_t mgm_bare_counts_size(const mgm_t *model) { return (size_t)MGM_READ(model->header->counts_size); }
MGM_INLINE uint8_t *mgm_counts(const mgm_t *model) { return model->counts ? model->counts - MGM_STAMP_SIZE(mgm_slots(model)) : NULL; }

MGM_INLINE size_t mgm_counts_size(const mgm_t *model)
{
    return model->counts ? (size_t)MGM_STAMP_SIZE(mgm_slots(model)) + mgm_bare_counts_size(model) : 0;
}

/* Call after writing to the bare counts. If they are not valid, it empties them and returns false. */
MGM_INLINE bool mgm_bare_counts_restored(mgm_t *model)
{
    if (!model->check_counts || model->check_counts()) return true;
    mgm_clear(model->counts, mgm_bare_counts_size(model));
    return false;
}

MGM_INLINE void mgm_forget(mgm_t *model, int index)
{
    if (model->counts) model->forget(model->header, model->counts, index);
}

#endif
