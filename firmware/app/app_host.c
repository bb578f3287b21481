#include "app_host.h"

#include "app_classes.h"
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
    status->rate_millihz = APP_RATE_MILLIHZ;
    status->range_mg = app_sensor_native()->range_mg;
}

void app_host_start(void)
{
    static const mgm_link_hooks_t hooks = {correct_status, app_classes_label, app_classes_add, app_classes_note_change,
                                           app_classes_save};
    mgm_link_init(&host, app_model, read_byte, write_bytes, 0);
    mgm_link_set_hooks(&host, &hooks);
    feeds = false;
}

bool app_host_step(void)
{
    const bool fed = feeds;
    heard = false;
    feeds = mgm_link_poll(&host, board_millis());
    /* When a host stops feeding the model, any lesson that it did not save is undone, as it may be only half taught. */
    if (fed && !feeds) app_classes_drop_unsaved();
    return heard;
}

bool app_host_feeds(void) { return feeds; }

bool app_host_listens(void) { return mgm_link_is_listening(&host); }

void app_host_report(const app_block_t *block, uint8_t first, uint8_t count, bool decided)
{
    for (uint8_t at = first; count--; at++) {
        /* The sensor may have kept the samples for a while, so the earlier ones are dated back from the last. */
        const uint32_t millis = block->millis - (uint32_t)(block->count - 1 - at) * (uint32_t)APP_PERIOD_MS;
        mgm_link_report_sample(&host, app_block_sample(block, at), block->channels, millis, !at && block->after_overrun);
    }
    if (decided) mgm_link_report_decision(&host);
}
