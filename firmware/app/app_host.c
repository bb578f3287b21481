/* Requests are untrusted. One that comes again is answered again from the board's state, without acting twice. */
#include "app_host.h"

#include "app_classes.h"
#include "app_model.h"
#include "board.h"
#include "link_frame.h"
#include "link_protocol.h"

#define HOST_GONE_MS 15000u
#define DECISION_SIZE (4u + 4u * APP_SLOTS)

static struct {
    link_receiver_t receiver;
    enum { UNGREETED, ALONE, LISTENING, FEEDING } mode;
    uint32_t heard_at;
    uint8_t sequence;
    uint16_t sample[APP_CHANNELS]; /* may arrive over several messages, as differences from the one before */
    uint8_t channel;
    uint8_t taken; /* values of the last FEED or LEARN */
    bool decided;
} host;

void app_host_start(void)
{
    host.receiver.started = false;
    host.mode = UNGREETED;
}

bool app_host_feeds(void) { return host.mode == FEEDING; }

static void put_status(link_message_t *answer)
{
    link_put(answer, LINK_VERSION, 1);
    link_put(answer, APP_HASH, 4);
    link_put(answer, APP_SLOTS, 1);
    link_put(answer, app_classes_count(), 1);
    link_put(answer, app_classes_taught(), 1);
    link_put(answer, app_classes_store(), 1);
    link_put(answer, app_sensor_state(), 1);
    link_put(answer, APP_RATE_MILLIHZ, 4);
    link_put(answer, app_sensor_range_mg(), 2);
}

static uint8_t decision_byte(uint16_t offset)
{
    uint32_t word = offset >= 4 ? (uint32_t)app_model_score((int)(offset / 4) - 1)
                                : (uint8_t)app_model_label() | (uint32_t)(uint8_t)app_model_event() << 8 |
                                      (uint32_t)app_model_repetitions() << 16;
    return (uint8_t)(word >> offset % 4 * 8);
}

static void put_chunk(link_message_t *answer, uint8_t kind, uint32_t offset)
{
    uint32_t size = kind == LINK_READ_COUNTS        ? APP_COUNTS_SIZE
                    : kind == LINK_READ_DESCRIPTION ? APP_DESCRIPTION_SIZE
                                                    : DECISION_SIZE;
    for (uint8_t left = LINK_CHUNK; left && offset < size; left--, offset++) {
        uint8_t byte = APP_LEARNS && kind == LINK_READ_COUNTS ? app_model_counts()[offset]
                       : kind == LINK_READ_DESCRIPTION        ? app_model_description(offset)
                                                              : decision_byte((uint16_t)offset);
        link_put(answer, byte, 1);
    }
}

static void put_label(link_message_t *answer, uint8_t index, uint32_t offset)
{
    const char *label = app_classes_label(index);
    for (; offset && *label; offset--) label++;
    for (uint8_t left = LINK_CHUNK; left && *label; left--) link_put(answer, (uint8_t)*label++, 1);
}

static void reset_stream(void)
{
    app_model_reset();
    for (uint8_t channel = 0; channel < APP_CHANNELS; channel++) host.sample[channel] = 0;
    host.channel = 0;
}

/* Stops at a decision, which then stays in the model for the host to read. */
static void feed(const uint8_t *bytes, uint8_t size, uint8_t width, int lesson)
{
    uint32_t bits = 0, half = UINT32_C(1) << (width - 1);
    uint8_t held = 0;
    host.taken = 0;
    host.decided = false;
    while (size-- && !host.decided) {
        bits |= (uint32_t)*bytes++ << held;
        held = (uint8_t)(held + 8);
        if (held < width) continue;
        host.sample[host.channel] = (uint16_t)(host.sample[host.channel] + (bits & (2 * half - 1)) - half);
        bits >>= width;
        held = (uint8_t)(held - width);
        host.taken++;
        if (++host.channel < APP_CHANNELS) continue;
        host.channel = 0;
        host.decided = app_classes_push((const int16_t *)host.sample, lesson);
    }
}

static bool answer_feed(link_message_t *answer, const uint8_t *body, uint8_t size, int lesson, bool again)
{
    if (!size || body[0] < 8 || body[0] > 16) return false;
    if (!again) feed(body + 1, (uint8_t)(size - 1), body[0], lesson);
    link_put(answer, host.taken, 1);
    if (host.decided) put_chunk(answer, LINK_READ_DECISION, 0);
    return true;
}

/* False if the request makes no sense. */
static bool obey(link_message_t *answer, uint8_t kind, const uint8_t *body, uint8_t size, bool again)
{
    bool names_class = size && body[0] < app_classes_count();
    switch (kind) {
    case LINK_HELLO: host.mode = ALONE; break;
    case LINK_LISTEN: host.mode = LISTENING; break;
    case LINK_RESET:
        host.mode = FEEDING;
        reset_stream();
        break;
    case LINK_READ_DESCRIPTION:
    case LINK_READ_DECISION:
    case LINK_READ_COUNTS:
        if (size == 4) put_chunk(answer, kind, link_number(body, 4));
        return size == 4;
    case LINK_READ_LABEL:
        if (size == 5) put_label(answer, body[0], link_number(body + 1, 4));
        return size == 5;
    case LINK_FEED: return answer_feed(answer, body, size, APP_NO_CLASS, again);
    case LINK_LEARN:
        return APP_LEARNS && names_class && answer_feed(answer, body + 1, (uint8_t)(size - 1), body[0], again);
    case LINK_FINISH:
        if (!again) app_model_finish();
        put_chunk(answer, LINK_READ_DECISION, 0);
        return true;
    case LINK_ADD_CLASS:
        if (again && names_class) break;
        if (!size || body[0] != app_classes_count() || !app_classes_add(body + 1, (uint8_t)(size - 1))) return false;
        break;
    case LINK_FORGET:
        if (!APP_LEARNS || !names_class) return false;
        if (!again) app_classes_forget(body[0]);
        break;
    case LINK_SAVE:
        if (!again) app_classes_save();
        break;
    default: return false;
    }
    put_status(answer);
    return true;
}

static void serve(link_message_t *answer, const link_message_t *request)
{
    uint8_t kind = request->bytes[0], sequence = request->bytes[1];
    link_verdict_t verdict = LINK_ACCEPTED;
    link_begin(answer, LINK_ANSWER, sequence);
    if (host.mode == UNGREETED && kind != LINK_HELLO) verdict = LINK_NOT_GREETED;
    else if (host.mode != FEEDING && kind > LINK_RESET) verdict = LINK_NOT_FED;
    else if (!obey(answer, kind, request->bytes + 2, (uint8_t)(request->size - 2), sequence == host.sequence))
        verdict = LINK_BAD_REQUEST;
    if (verdict != LINK_ACCEPTED) {
        link_begin(answer, LINK_REFUSAL, sequence);
        link_put(answer, verdict, 1);
    }
    host.sequence = sequence;
    host.heard_at = board_millis();
}

bool app_host_step(void)
{
    link_result_t result = LINK_WAITING;
    uint8_t byte, count = 0;
    while (result == LINK_WAITING && count < 64 && board_serial_read(&byte)) { /* noise must not starve the sensor */
        result = link_receive(&host.receiver, byte);
        count++;
    }
    if (result != LINK_WAITING) {
        link_message_t answer;
        if (result == LINK_RECEIVED) serve(&answer, &host.receiver.message);
        else link_begin(&answer, LINK_SEND_AGAIN, 0);
        link_send(&answer);
    } else if (host.mode > ALONE && board_millis() - host.heard_at > HOST_GONE_MS) {
        host.mode = ALONE;
    }
    return count != 0;
}

void app_host_report(const app_sample_t *sample, bool decided)
{
    link_message_t message;
    if (host.mode != LISTENING) return;
    link_begin(&message, LINK_LIVE_SAMPLE, 0);
    link_put(&message, sample->number, 4);
    link_put(&message, board_millis(), 4);
    for (uint8_t axis = 0; axis < 3; axis++) link_put(&message, (uint16_t)sample->mg[axis], 2);
    link_put(&message, sample->after_overrun, 1);
    link_send(&message);
    for (uint8_t part = 0; decided && (uint16_t)(part * LINK_CHUNK) < DECISION_SIZE; part++) {
        link_begin(&message, LINK_LIVE_DECISION, part);
        link_put(&message, sample->number, 4);
        put_chunk(&message, LINK_READ_DECISION, (uint32_t)part * LINK_CHUNK);
        link_send(&message);
    }
}
