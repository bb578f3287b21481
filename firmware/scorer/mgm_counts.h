/* Saving and restoring what a model was taught. Part of tinymgm (MIT licence).
 *
 * The bare counts are the bytes that the scorer reads. They know their classes only by number, which changes when a
 * model is trained again. So a stamp of 32-bit words lies in front of them, and is saved with them:
 *
 *   0       MGM_STAMP_MARK, the number of slots times 2^8, and the bytes of one slot's lessons times 2^16
 *   1       the ticks in 1,000 seconds
 *   2 on    a key for each slot: a hash of its label or, if it has none, its place among the spare slots
 *
 * Lessons that are paths suit any model with about the same tick. All other counts suit only the model that made them.
 * Their stamp has 0 for the bytes of a slot, and the model's hash as word 1.
 */
#ifndef MGM_COUNTS_H
#define MGM_COUNTS_H

#include "mgm_path_learning.h"
#include "mgm_model.h"

#define MGM_STAMP_MARK 0xA7U

/* The bytes of one slot's lessons, or 0 if the model's counts are not paths. */
MGM_INLINE size_t mgm_paths_size(const mgm_t *model)
{
    if (!(MGM_READ(model->header->parts) & MGM_LEARNS_PATHS)) return 0;
    return mgm_lessons_size((const mgm_path_learning_t *)mgm_section(model->header, MGM_LEARNING));
}

MGM_RARE uint32_t mgm_stamp_word(const mgm_t *model, int number)
{
    const mgm_header_t *const header = model->header;
    const uint32_t paths_size = (uint32_t)mgm_paths_size(model);
    if (number == 0) return MGM_STAMP_MARK | (uint32_t)mgm_slots(model) << 8 | paths_size << 16;
    if (number == 1) return paths_size ? MGM_READ(header->rate_millihz) >> MGM_READ(header->tick_shift) : mgm_hash(model);
    const char *name = mgm_class_name(model, number - 2);
    if (!name) return (uint32_t)(number - MGM_READ(header->trained));
    uint32_t key = UINT32_C(2166136261); /* FNV-1a */
    for (; mgm_name_byte(model, name); name++) key = (key ^ (uint8_t)mgm_name_byte(model, name)) * UINT32_C(16777619);
    return key;
}

MGM_RARE void mgm_stamp(const mgm_t *model)
{
    for (int number = 0; number < 2 + mgm_slots(model); number++) {
        mgm_put_number(mgm_counts(model) + 4 * number, mgm_stamp_word(model, number), 4);
    }
}

/* Whether the saved counts mean to this model what they meant to theirs. Ticks may differ by an eighth. */
MGM_RARE bool mgm_same_kind(const mgm_t *model, const uint8_t *saved)
{
    const uint32_t own = mgm_stamp_word(model, 1), slack = mgm_paths_size(model) ? own >> 3 : 0;
    return saved[0] == MGM_STAMP_MARK && !(saved[2] | saved[3]) == !mgm_paths_size(model) &&
           mgm_abs(mgm_number(saved + 4, 4) - own) <= slack;
}

/* Whether the saved counts are of the same kind and size, and have every class in the same place. */
MGM_RARE bool mgm_same_stamp(const mgm_t *model, const uint8_t *saved)
{
    for (int number = 0; number < 2 + mgm_slots(model); number++) {
        if (number != 1 && mgm_number(saved + 4 * number, 4) != mgm_stamp_word(model, number)) return false;
    }
    return mgm_same_kind(model, saved);
}

/* Takes counts that tinymgm 0.2.0 or 0.1.0 saved, which have no stamp. Only the caller can know that they are this
 * model's. False if they have another size or are not valid. */
MGM_RARE bool mgm_adopt_counts(mgm_t *model, const void *bare, size_t size)
{
    if (size != mgm_bare_counts_size(model)) return false;
    mgm_copy(model->counts, bare, size);
    return mgm_bare_counts_restored(model);
}

/* Call after writing to mgm_counts. Unless the bytes are valid, and have this model's classes in the same places, it
 * empties them and returns false. */
MGM_RARE bool mgm_counts_restored(mgm_t *model)
{
    if (!model->counts) return true;
    const bool same = mgm_same_stamp(model, mgm_counts(model));
    if (!same) mgm_clear(model->counts, mgm_bare_counts_size(model));
    mgm_stamp(model);
    return mgm_bare_counts_restored(model) && same;
}

/* Takes the counts that this model or an earlier one saved, and gives each class the lessons of its label. Returns how
 * many labels had lessons but have no class here, or -1 if the bytes cannot be used. They must not lie in mgm_counts. */
MGM_RARE int mgm_restore_counts(mgm_t *model, const void *bytes, size_t size)
{
    const uint8_t *const saved = (const uint8_t *)bytes;
    if (!model->counts || size < MGM_STAMP_SIZE(0) || !mgm_same_kind(model, saved)) return -1;
    const size_t own = mgm_paths_size(model), each = (size_t)mgm_number(saved + 2, 2), slots = saved[1];
    const uint32_t needed = own ? MGM_STAMP_SIZE(0) + (uint32_t)slots * (4 + (uint32_t)each) : (uint32_t)mgm_counts_size(model);
    if (size < needed || (!own && !mgm_same_stamp(model, saved))) return -1;
    const uint8_t *from = saved + MGM_STAMP_SIZE(slots);
    if (!own) return mgm_adopt_counts(model, from, mgm_bare_counts_size(model)) ? 0 : -1;
    int left_out = 0;
    for (int slot = 0; slot < (int)slots; slot++, from += each) {
        int home = mgm_slots(model) - 1;
        while (home >= 0 && mgm_stamp_word(model, 2 + home) != mgm_number(saved + MGM_STAMP_SIZE(slot), 4)) home--;
        mgm_forget(model, home);
        if (home >= 0) mgm_copy(model->counts + (size_t)home * own, from, each < own ? each : own);
        else left_out += *from != 0; /* a slot's first byte is the length of its newest lesson */
    }
    return left_out;
}

/* Whether a gesture that is being taught has ended with a pause, and has been kept as a lesson. */
MGM_INLINE bool mgm_lesson_ended(const mgm_t *model)
{
    if (!mgm_paths_size(model)) return false;
    const mgm_path_learning_t *const settings = (const mgm_path_learning_t *)mgm_section(model->header, MGM_LEARNING);
    const mgm_match_state_t *const own = (mgm_match_state_t *)mgm_memory(model->state, MGM_READ(settings->state_at));
    return own->draft.length && !own->taught;
}

#endif
