/* The link's state, and its answer to each request. mgm_link.h has the functions that firmware calls.
 * Part of tinymgm (MIT licence).
 *
 * No request is trusted. One that comes a second time is answered again without being carried out again.
 */
#ifndef MGM_REQUESTS_H
#define MGM_REQUESTS_H

#include "mgm_frame.h"
#include "mgm_model.h"

/* The link keeps one sample, of two bytes a channel. To save RAM, define this as your model's NAME_CHANNELS. */
#ifndef MGM_LINK_MOST_CHANNELS
#define MGM_LINK_MOST_CHANNELS 128
#endif

/* Returns the next byte that has arrived, or a negative number at once if there is none. */
typedef int mgm_link_read_t(void *context);
/* Sends as many of the bytes as there is room for, and returns how many. A negative number counts as none. */
typedef int mgm_link_write_t(void *context, const uint8_t *bytes, int size);

/* What the link tells a host about the firmware around the model. */
typedef struct {
    uint8_t classes; /* the model's own classes, and those that were added since flashing */
    bool taught;     /* whether the classes or their counts have changed since flashing */
    uint8_t store, sensor;
    uint8_t channels; /* this and the next two fields describe the sensor's samples that the link reports */
    uint32_t rate_millihz;
    uint16_t range_mg;
} mgm_link_status_t;

/* The callbacks through which a host teaches the model. Supply all five. A link without hooks refuses to teach. */
typedef struct {
    /* Corrects `status`, which the link has filled in from the model and the reported samples alone. */
    void (*correct_status)(mgm_link_status_t *status);
    const char *(*label)(uint8_t index); /* null or "" for a slot that has no class */
    bool (*add_class)(const uint8_t *label, uint8_t size);
    void (*note_change)(void); /* called before the host changes any count */
    void (*save)(void);
} mgm_link_hooks_t;

/* Answers a request that the link leaves to the firmware, by adding to `answer`, or returns false to refuse it. The host
 * may send a request twice, and that must do no harm. */
typedef bool mgm_link_extension_t(uint8_t kind, const uint8_t *body, uint8_t size, mgm_message_t *answer);

typedef enum { MGM_LINK_UNGREETED, MGM_LINK_ALONE, MGM_LINK_LISTENING, MGM_LINK_FEEDING } mgm_link_mode_t;

/* The state of one link. The fields are private. */
typedef struct {
    mgm_t *model;
    mgm_link_read_t *read;
    mgm_link_write_t *write;
    void *context;
    const mgm_link_hooks_t *hooks;
    mgm_link_extension_t *extension;
    uint32_t heard_at, live_samples;
    uint32_t wanted_millihz; /* the rate that a listening host has asked for, or 0 */
    uint8_t mode, sequence, live_channels;
    uint8_t own_sensitivity; /* the firmware's sensitivity, kept here while the host has set another */
    bool has_host_sensitivity;
    uint8_t channel;         /* the channel of `sample` that arrives next */
    uint8_t taken;           /* how many values the latest FEED or LEARN used */
    bool decided;            /* whether the latest FEED or LEARN ended with a decision */
    uint8_t sent;            /* how many bytes of `outgoing` have left */
    mgm_message_t outgoing;
    mgm_receiver_t receiver;
    uint16_t sample[MGM_LINK_MOST_CHANNELS]; /* the sample being fed, which arrives as changes from the last one */
} mgm_link_t;

/* Changes the link's mode, and sets the sensitivity that the host wants for it. MGM_LINK_OWN_SENSITIVITY gives the
 * firmware its own back. The model is reset when feeding starts and ends. */
static inline void mgm_link_enter(mgm_link_t *link, mgm_link_mode_t mode, uint8_t sensitivity)
{
    const bool was_fed = link->mode == MGM_LINK_FEEDING;
    link->mode = (uint8_t)mode;
    link->wanted_millihz = 0;
    if (!link->model) return;
    if (!link->has_host_sensitivity) link->own_sensitivity = link->model->state->sensitivity;
    link->has_host_sensitivity = sensitivity != MGM_LINK_OWN_SENSITIVITY;
    mgm_set_sensitivity(link->model, link->has_host_sensitivity ? sensitivity : link->own_sensitivity);
    if (!was_fed && mode != MGM_LINK_FEEDING) return;
    mgm_reset(link->model);
    for (int channel = 0; channel < MGM_LINK_MOST_CHANNELS; channel++) link->sample[channel] = 0;
    link->channel = 0;
}

static inline void mgm_link_get_status(const mgm_link_t *link, mgm_link_status_t *status)
{
    status->classes = (uint8_t)(link->model ? mgm_classes(link->model) : 0);
    status->taught = false;
    status->store = MGM_STORE_ABSENT;
    status->sensor = link->live_channels ? MGM_SENSOR_WORKS : MGM_SENSOR_MISSING;
    status->channels = link->live_channels;
    status->rate_millihz = link->model ? mgm_rate_millihz(link->model) : 0;
    status->range_mg = INT16_MAX;
    if (link->hooks) link->hooks->correct_status(status);
}

static inline void mgm_link_put_status(mgm_link_t *link)
{
    mgm_message_t *const answer = &link->outgoing;
    mgm_link_status_t status;
    mgm_link_get_status(link, &status);
    mgm_frame_put(answer, MGM_LINK_VERSION, 1);
    mgm_frame_put(answer, link->model ? mgm_hash(link->model) : 0, 4);
    mgm_frame_put(answer, link->model ? (uint32_t)mgm_slots(link->model) : 0, 1);
    mgm_frame_put(answer, status.classes, 1);
    mgm_frame_put(answer, status.taught, 1);
    mgm_frame_put(answer, status.store, 1);
    mgm_frame_put(answer, status.sensor, 1);
    mgm_frame_put(answer, status.rate_millihz, 4);
    mgm_frame_put(answer, status.range_mg, 2);
    mgm_frame_put(answer, status.channels, 1);
}

static inline size_t mgm_link_decision_size(const mgm_t *model) { return 4 + 4 * (size_t)mgm_slots(model) + 3; }

/* The byte at `at` of the latest decision as it is sent: the label, the event and the low half of the repetitions in
 * one 32-bit word, a word for each score, and then the confidence and the high half. */
static inline uint8_t mgm_link_decision_byte(const mgm_t *model, size_t at)
{
    const int slot = (int)(at / 4) - 1;
    const uint32_t repetitions = mgm_repetitions(model);
    uint32_t word = (uint8_t)mgm_confidence(model) | repetitions >> 16 << 8;
    if (slot < 0) word = (uint8_t)mgm_label(model) | (uint32_t)(uint8_t)mgm_event(model) << 8 | repetitions << 16;
    else if (slot < mgm_slots(model)) word = (uint32_t)mgm_score(model, slot);
    return (uint8_t)(word >> at % 4 * 8);
}

/* Adds to the outgoing message up to MGM_LINK_CHUNK bytes, from `offset`, of whatever a request of this `kind` reads:
 * the counts, the JSON that describes the model, or the latest decision. */
static inline void mgm_link_put_chunk(mgm_link_t *link, uint8_t kind, uint32_t offset)
{
    const mgm_t *const model = link->model;
    const size_t size = kind == MGM_KIND_READ_COUNTS        ? mgm_bare_counts_size(model)
                        : kind == MGM_KIND_READ_DESCRIPTION ? mgm_description_size(model)
                                                            : mgm_link_decision_size(model);
    for (uint8_t left = MGM_LINK_CHUNK; left && offset < size; left--, offset++) {
        const size_t at = (size_t)offset;
        const uint8_t byte = kind == MGM_KIND_READ_COUNTS        ? mgm_bare_counts(model)[at]
                             : kind == MGM_KIND_READ_DESCRIPTION ? mgm_description(model, at)
                                                                 : mgm_link_decision_byte(model, at);
        mgm_frame_put(&link->outgoing, byte, 1);
    }
}

static inline void mgm_link_put_label(mgm_link_t *link, uint8_t index, uint32_t offset)
{
    const char *label = link->hooks ? link->hooks->label(index) : mgm_class_name(link->model, index);
    if (!label) return;
    for (uint8_t left = MGM_LINK_CHUNK; left; label++) {
        const char byte = link->hooks ? *label : mgm_name_byte(link->model, label);
        if (!byte) break;
        if (offset) {
            offset--;
        } else {
            mgm_frame_put(&link->outgoing, (uint8_t)byte, 1);
            left--;
        }
    }
}

/* Feeds the model the samples in `bytes`, as a lesson for the class `lesson` unless that is MGM_UNKNOWN. Each value
 * takes `width` bits, and is the change from that channel's previous value, plus `half` so that it is not negative.
 * Feeding stops at a decision, which then stays in the model for the host to read. */
static inline void mgm_link_feed(mgm_link_t *link, const uint8_t *bytes, uint8_t size, uint8_t width, int lesson)
{
    const uint32_t half = UINT32_C(1) << (width - 1);
    uint32_t bits = 0;
    uint8_t held = 0;
    link->taken = 0;
    link->decided = false;
    while (size-- && !link->decided) {
        bits |= (uint32_t)*bytes++ << held;
        held = (uint8_t)(held + 8);
        if (held < width) continue;
        link->sample[link->channel] = (uint16_t)(link->sample[link->channel] + (bits & (2 * half - 1)) - half);
        bits >>= width;
        held = (uint8_t)(held - width);
        link->taken++;
        if (++link->channel < mgm_channels(link->model)) continue;
        link->channel = 0;
        mgm_learn_block(link->model, (const int16_t *)link->sample, 1, lesson);
        link->decided = mgm_ready(link->model);
    }
}

static inline bool mgm_link_answer_feed(mgm_link_t *link, const uint8_t *body, uint8_t size, int lesson, bool again)
{
    if (!size || body[0] < 8 || body[0] > 16) return false;
    if (!again) mgm_link_feed(link, body + 1, (uint8_t)(size - 1), body[0], lesson);
    mgm_frame_put(&link->outgoing, link->taken, 1);
    if (link->decided) mgm_link_put_chunk(link, MGM_KIND_READ_DECISION, 0);
    return true;
}

/* Carries out a request that changes what the model was taught, and returns false to refuse it. The body of every such
 * request but SAVE starts with the number of a class. */
static inline bool mgm_link_teach(mgm_link_t *link, uint8_t kind, const uint8_t *body, uint8_t size, bool again)
{
    const mgm_link_hooks_t *const hooks = link->hooks;
    mgm_link_status_t status;
    if (!hooks || !mgm_bare_counts_size(link->model)) return false;
    mgm_link_get_status(link, &status);
    const bool exists = size && body[0] < status.classes;
    if (kind == MGM_KIND_SAVE) {
        if (!again) hooks->save();
    } else if (kind == MGM_KIND_ADD_CLASS) {
        const bool is_next = size && body[0] == status.classes;
        if (!(again && exists) && !(is_next && hooks->add_class(body + 1, (uint8_t)(size - 1)))) return false;
    } else {
        if (!exists) return false;
        if (!again) hooks->note_change();
        if (kind == MGM_KIND_LEARN) return mgm_link_answer_feed(link, body + 1, (uint8_t)(size - 1), body[0], again);
        if (!again) mgm_forget(link->model, body[0]);
    }
    mgm_link_put_status(link);
    return true;
}

/* Carries out a request and writes its answer, or returns false to refuse it. `again` says that the host has sent the
 * same request a second time. */
static inline bool mgm_link_obey(mgm_link_t *link, uint8_t kind, const uint8_t *body, uint8_t size, bool again)
{
    if (kind >= MGM_KIND_READ_JOURNAL) return link->extension && link->extension(kind, body, size, &link->outgoing);
    if (!link->model && kind > MGM_KIND_LISTEN && kind != MGM_KIND_RESET) return false;
    switch (kind) {
    case MGM_KIND_HELLO: mgm_link_enter(link, MGM_LINK_ALONE, MGM_LINK_OWN_SENSITIVITY); break;
    case MGM_KIND_LISTEN:
        mgm_link_enter(link, MGM_LINK_LISTENING, size ? body[0] : MGM_LINK_OWN_SENSITIVITY);
        if (size == 5) link->wanted_millihz = mgm_number(body + 1, 4);
        break;
    case MGM_KIND_RESET:
        if (link->model && mgm_channels(link->model) > MGM_LINK_MOST_CHANNELS) return false;
        mgm_link_enter(link, MGM_LINK_FEEDING, size ? body[0] : MGM_AS_TRAINED);
        break;
    case MGM_KIND_READ_DESCRIPTION:
    case MGM_KIND_READ_DECISION:
    case MGM_KIND_READ_COUNTS:
        if (size == 4) mgm_link_put_chunk(link, kind, mgm_number(body, 4));
        return size == 4;
    case MGM_KIND_READ_LABEL:
        if (size == 5) mgm_link_put_label(link, body[0], mgm_number(body + 1, 4));
        return size == 5;
    case MGM_KIND_FEED: return mgm_link_answer_feed(link, body, size, MGM_UNKNOWN, again);
    case MGM_KIND_FINISH:
        if (!again) mgm_finish(link->model);
        mgm_link_put_chunk(link, MGM_KIND_READ_DECISION, 0);
        return true;
    case MGM_KIND_LEARN:
    case MGM_KIND_ADD_CLASS:
    case MGM_KIND_FORGET:
    case MGM_KIND_SAVE: return mgm_link_teach(link, kind, body, size, again);
    default: return false;
    }
    mgm_link_put_status(link);
    return true;
}

/* Puts the answer to the request that was just received into `outgoing`. */
static inline void mgm_link_answer(mgm_link_t *link)
{
    const mgm_message_t *const request = &link->receiver.message;
    const uint8_t kind = request->bytes[0], sequence = request->bytes[1];
    uint8_t refusal = 0;
    mgm_frame_begin(&link->outgoing, MGM_KIND_ANSWER, sequence);
    if (link->mode == MGM_LINK_UNGREETED && kind != MGM_KIND_HELLO) refusal = MGM_REFUSAL_NOT_GREETED;
    else if (link->mode != MGM_LINK_FEEDING && kind > MGM_KIND_RESET) refusal = MGM_REFUSAL_NOT_FED;
    else if (!mgm_link_obey(link, kind, request->bytes + 2, (uint8_t)(request->size - 2), sequence == link->sequence))
        refusal = MGM_REFUSAL_BAD_REQUEST;
    if (refusal) {
        mgm_frame_begin(&link->outgoing, MGM_KIND_REFUSAL, sequence);
        mgm_frame_put(&link->outgoing, refusal, 1);
    }
    link->sequence = sequence;
}

#endif
