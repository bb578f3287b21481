/* Lets your firmware answer `tinymgm verify`, `monitor` and `record` over any serial line.
 * Part of tinymgm (MIT licence). docs/link.md shows how to use it.
 *
 * No function here waits, allocates or knows a board. Call them all from the thread that uses the model.
 */
#ifndef MGM_LINK_H
#define MGM_LINK_H

#include "mgm_requests.h"

/* After this long without a request, the host is taken to have left. The comparison is signed, so that a clock which
 * steps back does not look like a long silence. */
#define MGM_LINK_HOST_GONE_MS 15000

/* Starts a link for a model. `context` is passed to the two callbacks. Call this again after loading another model. */
static inline void mgm_link_init(mgm_link_t *link, mgm_t *model, mgm_link_read_t *read, mgm_link_write_t *write,
                                 void *context)
{
    mgm_clear(link, sizeof *link);
    link->model = model;
    link->read = read;
    link->write = write;
    link->context = context;
}

/* Lets a host teach the model, through the firmware's hooks. The hooks must outlive the link. */
static inline void mgm_link_set_hooks(mgm_link_t *link, const mgm_link_hooks_t *hooks) { link->hooks = hooks; }

/* Lets the firmware answer the requests from MGM_KIND_READ_JOURNAL on. They come only while the host has the model. */
static inline void mgm_link_set_extension(mgm_link_t *link, mgm_link_extension_t *answer) { link->extension = answer; }

/* The rate, in millihertz, at which a listening host has asked for samples, or 0. Firmware need not heed it. */
static inline uint32_t mgm_link_wanted_millihz(const mgm_link_t *link) { return link->wanted_millihz; }

static inline bool mgm_link_is_listening(const mgm_link_t *link) { return link->mode == MGM_LINK_LISTENING; }

/* Offers the port what is left of the outgoing frame. True once all of it has gone. */
static inline bool mgm_link_flush(mgm_link_t *link)
{
    const int left = link->outgoing.size - link->sent;
    const int taken = left ? link->write(link->context, link->outgoing.bytes + link->sent, left) : 0;
    if (taken > 0) link->sent = (uint8_t)(link->sent + (taken < left ? taken : left));
    return link->sent == link->outgoing.size;
}

static inline void mgm_link_send(mgm_link_t *link)
{
    mgm_frame_seal(&link->outgoing);
    link->sent = 0;
    mgm_link_flush(link);
}

/* Answers at most one request. Call it often, with any clock that counts milliseconds.
 * It returns true while the host is feeding the model, and you must not push samples of your own meanwhile.
 * When the host has finished, or has been silent for 15 s, the model's stream starts afresh. */
static inline bool mgm_link_poll(mgm_link_t *link, uint32_t millis)
{
    mgm_frame_result_t result = MGM_FRAME_WAITING;
    /* It reads one frame's worth of bytes at most, so that noise on the line cannot keep the caller here. */
    for (int left = mgm_link_flush(link) ? MGM_LINK_MAX_FRAME : 0; left && result == MGM_FRAME_WAITING; left--) {
        const int byte = link->read(link->context);
        if (byte < 0) break;
        result = mgm_frame_receive(&link->receiver, (uint8_t)byte);
    }
    if (result == MGM_FRAME_RECEIVED) {
        mgm_link_answer(link);
        link->heard_at = millis;
    } else if (link->mode > MGM_LINK_ALONE && (int32_t)(millis - link->heard_at) > MGM_LINK_HOST_GONE_MS) {
        mgm_link_enter(link, MGM_LINK_ALONE, MGM_LINK_OWN_SENSITIVITY);
    }
    if (result == MGM_FRAME_DAMAGED) mgm_frame_begin(&link->outgoing, MGM_KIND_SEND_AGAIN, 0);
    if (result != MGM_FRAME_WAITING) mgm_link_send(link);
    return link->mode == MGM_LINK_FEEDING;
}

/* For `record` and `monitor`: call this for every sample at the model's rate, with the time at which it was measured.
 * `channels` is 3, or 6 with a gyroscope. `after_overrun` says that the sensor lost samples just before this one. If
 * the port has no room, the sample is left out, and the host sees a gap in the samples' numbers. */
static inline void mgm_link_report_sample(mgm_link_t *link, const int16_t *sample, uint8_t channels, uint32_t millis,
                                          bool after_overrun)
{
    if (channels != 3 && channels != 6) return;
    link->live_samples++;
    link->live_channels = channels;
    if (!mgm_link_is_listening(link) || !mgm_link_flush(link)) return;
    mgm_frame_begin(&link->outgoing, MGM_KIND_LIVE_SAMPLE, 0);
    mgm_frame_put(&link->outgoing, link->live_samples, 4);
    mgm_frame_put(&link->outgoing, millis, 4);
    while (channels--) mgm_frame_put(&link->outgoing, (uint16_t)*sample++, 2);
    mgm_frame_put(&link->outgoing, after_overrun, 1);
    mgm_link_send(link);
}

/* For `monitor`: call this when a decision is ready, after reporting the sample that led to it. */
static inline void mgm_link_report_decision(mgm_link_t *link)
{
    if (!mgm_link_is_listening(link)) return;
    const size_t size = mgm_link_decision_size(link->model);
    for (uint8_t part = 0; (size_t)part * MGM_LINK_CHUNK < size && mgm_link_flush(link); part++) {
        mgm_frame_begin(&link->outgoing, MGM_KIND_LIVE_DECISION, part);
        mgm_frame_put(&link->outgoing, link->live_samples, 4);
        mgm_link_put_chunk(link, MGM_KIND_READ_DECISION, (uint32_t)part * MGM_LINK_CHUNK);
        mgm_link_send(link);
    }
}

/* For `monitor --save`: call this with what mgm_near_miss and mgm_near_confidence say, after reporting the sample. */
static inline void mgm_link_report_near_miss(mgm_link_t *link, int index, int confidence)
{
    if (index == MGM_UNKNOWN || !mgm_link_is_listening(link) || !mgm_link_flush(link)) return;
    mgm_frame_begin(&link->outgoing, MGM_KIND_LIVE_NEAR_MISS, 0);
    mgm_frame_put(&link->outgoing, link->live_samples, 4);
    mgm_frame_put(&link->outgoing, (uint32_t)index, 1);
    mgm_frame_put(&link->outgoing, (uint32_t)confidence, 1);
    mgm_link_send(link);
}

#endif
