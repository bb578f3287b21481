/* The scorer behind one function, for MakeCode and MicroPython, which hold it as a buffer of Thumb code and jump to its
 * first byte. targets/thumb.py builds it, and reads the list of requests from here. */
#include "mgm_load.h"

/* What `entry` can be asked to do. Each request does what the mgm_ function of the same name does, unless its comment
 * says otherwise. `data`, `memory` and the argument are what `entry` is given with the request. */
enum request {
    MEMORY_SIZE, /* `data` is a model's bytes, and the argument is their size */
    LOAD,        /* `data` and the argument are as for MEMORY_SIZE, and `memory` must have the size that it returned */
    PUSH,        /* `data` is one sample, as int32_t, and is overwritten. The argument is the slot to teach, or -1 */
    LABEL,
    EVENT,
    CONFIDENCE,
    SCORE,
    REPETITIONS,
    REPETITIONS_OF,
    SET_SENSITIVITY,
    FINISH,
    RESET,
    FORGET,
    HASH, /* only the hash's upper 30 bits, which both runtimes can hold in a small integer */
    RATE_MILLIHZ,
    CHANNELS,
    CLASSES,
    SLOTS,
    NAMES_AT,  /* where the labels start in `data`, which is the model's bytes */
    COUNTS_AT, /* where what was taught starts in `memory` */
    COUNTS_SIZE
};

/* Turns a sample from int32_t to int16_t, in place. A value that does not fit saturates, as it does in Python. */
static const int16_t *narrowed(void *sample, int channels)
{
    typedef int16_t MGM_ANY_TYPE narrow_t;
    for (int channel = 0; channel < channels; channel++) {
        const int32_t value = ((const int32_t *)sample)[channel];
        ((narrow_t *)sample)[channel] = (int16_t)(value > INT16_MAX ? INT16_MAX : value < INT16_MIN ? INT16_MIN : value);
    }
    return (const int16_t *)sample;
}

/* The runtimes pass four arguments at most, so `packed` holds the request in its low byte and an argument above it.
 * `memory` is aligned, so mgm_load puts the mgm_t at its start. */
__attribute__((section(".entry"))) int32_t entry(const void *code, void *memory, void *data, int32_t packed)
{
    mgm_t *const model = (mgm_t *)memory;
    const int32_t argument = packed >> 8;
    (void)code;
    switch ((enum request)(packed & 0xFF)) {
    case MEMORY_SIZE: return (int32_t)mgm_memory_size(data, (size_t)argument);
    case LOAD: return mgm_load(memory, SIZE_MAX, data, (size_t)argument) != NULL;
    case PUSH: mgm_learn_block(model, narrowed(data, mgm_channels(model)), 1, argument); return mgm_ready(model);
    case LABEL: return mgm_label(model);
    case EVENT: return mgm_event(model);
    case CONFIDENCE: return mgm_confidence(model);
    case SCORE: return mgm_score(model, argument);
    case REPETITIONS: return (int32_t)mgm_repetitions(model);
    case REPETITIONS_OF: return (int32_t)mgm_repetitions_of(model, argument);
    case SET_SENSITIVITY: mgm_set_sensitivity(model, argument); break;
    case FINISH: mgm_finish(model); break;
    case RESET: mgm_reset(model); break;
    case FORGET: mgm_forget(model, argument); break;
    case HASH: return (int32_t)(mgm_hash(model) >> 2);
    case RATE_MILLIHZ: return (int32_t)mgm_rate_millihz(model);
    case CHANNELS: return mgm_channels(model);
    case CLASSES: return mgm_classes(model);
    case SLOTS: return mgm_slots(model);
    case NAMES_AT: return mgm_class_name(model, 0) - (const char *)data;
    case COUNTS_AT: return mgm_bare_counts(model) - (uint8_t *)memory;
    case COUNTS_SIZE: return (int32_t)mgm_bare_counts_size(model);
    }
    return 0;
}
