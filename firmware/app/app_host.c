#include "app_host.h"

#include "app_classes.h"
#include "app_clips.h"
#include "app_journal.h"
#include "app_model.h"
#include "board.h"

#define MGM_LINK_MOST_CHANNELS APP_CHANNELS
#include "mgm_link.h"

static mgm_link_t host;
static bool heard, feeds;

static int read_byte(void *unused)
{
    uint8_t byte;
    (void)unused;
    if (!board_serial_read(&byte)) return -1;
    heard = true;
    return byte;
}

static int write_bytes(void *unused, const uint8_t *bytes, int size)
{
    (void)unused;
    for (int at = 0; at < size; at++) board_serial_write(bytes[at]);
    return size;
}

static void correct_status(mgm_link_status_t *status)
{
    status->classes = app_classes_count();
    status->taught = app_classes_taught();
    status->store = (uint8_t)app_classes_store();
    status->sensor = (uint8_t)app_sensor_state();
    status->channels = app_sensor_native()->channels;
    status->rate_millihz = app_sensor_rate_millihz();
    status->range_mg = app_sensor_native()->range_mg;
}

static bool answer_own_request(uint8_t kind, const uint8_t *body, uint8_t size, mgm_message_t *answer)
{
    if (APP_BROADCASTS && kind == MGM_KIND_BROADCAST_KEY && (!size || size == BOARD_SECRET_SIZE)) {
        board_broadcast_identity(size ? body : NULL, answer->bytes + answer->size);
        answer->size = (uint8_t)(answer->size + BOARD_IDENTITY_SIZE);
        return true;
    }
    if (!APP_HAS_JOURNAL || kind > MGM_KIND_ERASE_JOURNAL || size != 4) return false;
    /* The sensor and the buttons rest while the host has the model, so after this the journal stays as it is. */
    app_clips_cut(true);
    while (app_clips_step()) {}
    (kind == MGM_KIND_READ_JOURNAL ? app_journal_read : app_journal_erase)(mgm_number(body, 4), answer);
    return true;
}

void app_host_start(void)
{
    static const mgm_link_hooks_t hooks = {correct_status, app_classes_label, app_classes_add, app_classes_note_change,
                                           app_classes_save};
    mgm_link_init(&host, app_model, read_byte, write_bytes, 0);
    mgm_link_set_hooks(&host, &hooks);
    mgm_link_set_extension(&host, answer_own_request);
    feeds = false;
}

bool app_host_step(void)
{
    const bool fed = feeds;
    heard = false;
    feeds = mgm_link_poll(&host, board_millis());
    /* When a host stops feeding the model, any lesson that it did not save is undone, as it may be only half taught. */
    if (fed && !feeds) app_classes_drop_unsaved();
    if (heard || !app_host_listens()) app_sensor_set_rate(mgm_link_wanted_millihz(&host));
    return heard;
}

bool app_host_feeds(void) { return feeds; }

bool app_host_listens(void) { return mgm_link_is_listening(&host); }

void app_host_report(const app_block_t *block, uint8_t first, uint8_t count, bool decided)
{
    const uint32_t period_ms = app_host_listens() ? 1000000UL / app_sensor_rate_millihz() : 0;
    for (uint8_t at = first; count--; at++) {
        /* The sensor may have kept the samples for a while, so the earlier ones are dated back from the last. */
        const uint32_t millis = block->millis - (uint32_t)(block->count - 1 - at) * period_ms;
        mgm_link_report_sample(&host, app_block_sample(block, at), block->channels, millis, !at && block->after_overrun);
    }
    if (decided) mgm_link_report_decision(&host);
}

void app_host_report_near_miss(int index, int confidence) { mgm_link_report_near_miss(&host, index, confidence); }
