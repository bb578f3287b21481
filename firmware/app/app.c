#include "app.h"

#include "app_buttons.h"
#include "app_classes.h"
#include "app_clips.h"
#include "app_host.h"
#include "app_model.h"
#include "app_sensor.h"
#include "board.h"

#define USES_BUTTONS (APP_LEARNS || APP_HAS_JOURNAL)
#define BUTTONS_STEP_MS 10u
#define MOST_TRIES_BEFORE_ERASE 32

/* False if the model needs a reset: at the start, and once a host or a fault has interrupted the sensor's samples. */
static bool following_sensor;
/* The latest decision, what the buttons want shown, and what the display shows. Each is the number of a class, or a
 * character made by APP_SIGN. */
static uint8_t decision, prompt, shown;

static void update_display(void)
{
    static char sign[2];
    static bool shown_is_prompt;
    const bool faulty = app_sensor_state() != MGM_SENSOR_WORKS && !app_host_feeds(), is_prompt = prompt != APP_BLANK;
    const uint8_t what = is_prompt ? prompt : faulty ? APP_SIGN('!') : decision;
    if (what == shown && is_prompt == shown_is_prompt) return;
    shown = what;
    shown_is_prompt = is_prompt;
    sign[0] = (char)(what & 0x7F);
    board_show(what >= APP_BLANK ? sign : app_classes_label(what), is_prompt);
}

static bool wearer_is_busy(void) { return USES_BUTTONS && app_buttons_hold_events(); }

static void announce_decision(void)
{
    const int label = mgm_label(app_model), event = mgm_event(app_model);
    const uint8_t confidence = (uint8_t)mgm_confidence(app_model);
    const bool anomaly_begins = APP_SPOTS_ANOMALIES && label == MGM_UNKNOWN && decision != APP_SIGN('?');
    decision = (uint8_t)(label == MGM_UNKNOWN ? APP_SIGN('?') : label);
    update_display();
    if (wearer_is_busy()) return;
    if (event != MGM_UNKNOWN) board_event((uint8_t)event, app_classes_label((uint8_t)event), confidence);
    if (APP_BROADCASTS && event != MGM_UNKNOWN) board_broadcast((uint8_t)event, confidence);
    if (APP_HAS_JOURNAL && anomaly_begins) app_clips_note(MGM_WHY_ANOMALY, MGM_UNKNOWN, confidence);
    if (APP_HAS_JOURNAL && !APP_WINDOW && event != MGM_UNKNOWN) app_clips_note(MGM_WHY_EVENT, event, confidence);
}

static void announce_near_miss(int index)
{
    if (index == MGM_UNKNOWN || wearer_is_busy()) return;
    app_host_report_near_miss(index, mgm_near_confidence(app_model));
    if (APP_HAS_JOURNAL) app_clips_note(MGM_WHY_NEAR_MISS, index, mgm_near_confidence(app_model));
}

/* Gives the model samples of the block, from index `first`, and returns how many it took. It stops at a decision. */
static uint8_t push(const app_block_t *block, uint8_t first)
{
    const int16_t *const samples = app_block_sample(block, first);
    const bool teaching = APP_LEARNS && app_buttons_hold_events();
    /* Samples go one at a time during a lesson, which may start or end at any of them. They also do when the block
     * holds a gyroscope's values that the model does not take, because those must be skipped. */
    const size_t count = teaching || block->channels != APP_CHANNELS ? 1 : (size_t)(block->count - first);
    return (uint8_t)mgm_learn_block(app_model, samples, count, teaching ? app_buttons_lesson() : MGM_UNKNOWN);
}

static void classify(const app_block_t *block)
{
    if (!following_sensor) mgm_reset(app_model);
    following_sensor = true;
    for (uint8_t first = 0, count; first < block->count; first = (uint8_t)(first + count)) {
        count = push(block, first);
        app_host_report(block, first, count, mgm_ready(app_model));
        if (APP_HAS_JOURNAL) app_clips_add(block, first, count);
        announce_near_miss(mgm_near_miss(app_model));
        if (mgm_ready(app_model)) announce_decision();
    }
}

/* Whether a listening host or the buttons need each sample at once, so that none may wait in the sensor's FIFO. */
static bool is_awaited(void) { return app_host_listens() || (USES_BUTTONS && app_buttons_in_use()); }

/* Fetches the sensor's samples, to classify them and report them to a host. While a host feeds the model, they are
 * fetched and dropped, so that no stale ones are waiting afterwards. Samples at another rate than the model's, which a
 * host may ask for, are only reported. */
static void follow_sensor(void)
{
    const app_block_t *const block = app_sensor_read(is_awaited());
    const bool flowing = !app_host_feeds() && app_sensor_state() == MGM_SENSOR_WORKS;
    if (!flowing || app_sensor_rate_millihz() != APP_RATE_MILLIHZ) {
        following_sensor = false;
        decision = APP_BLANK;
        if (APP_HAS_JOURNAL) app_clips_cut(true);
        if (block && flowing) app_host_report(block, 0, block->count, false);
    } else if (block && APP_SLOTS) {
        classify(block);
    } else if (block) {
        app_host_report(block, 0, block->count, false);
        if (APP_HAS_JOURNAL) app_clips_add(block, 0, block->count);
    }
}

/* Goes on fetching samples during a save, which takes longer than a sensor can wait. An erase stalls the core for about
 * the time between two readings, so if the sensor keeps only one, an erase must begin just after a reading. */
static void follow_sensor_while_saving(bool erases_next)
{
    follow_sensor();
    if (!erases_next || app_host_feeds() || app_sensor_native()->keeping != BOARD_KEEPS_ONE) return;
    for (int tries = MOST_TRIES_BEFORE_ERASE; tries && !app_sensor_has_just_measured(); tries--) {
        board_sleep(app_sensor_wait_ms(true));
        follow_sensor();
    }
}

static void before_erase(void) { follow_sensor_while_saving(true); }

void app_start(void)
{
    following_sensor = false;
    decision = prompt = shown = APP_BLANK;
    app_model_open();
    app_classes_start(follow_sensor_while_saving);
    if (APP_HAS_JOURNAL) app_clips_start(before_erase);
    app_host_start();
    app_buttons_reset();
    if (APP_BROADCASTS) board_broadcast_start();
    app_sensor_start();
}

void app_step(void)
{
    const bool heard = app_host_step();
    if (USES_BUTTONS && app_host_feeds()) app_buttons_reset();
    follow_sensor();
    if (USES_BUTTONS) prompt = app_host_feeds() ? APP_BLANK : app_buttons_step();
    update_display();
    if ((APP_HAS_JOURNAL && app_clips_step()) || heard) return;
    const uint16_t wait = app_sensor_wait_ms(is_awaited());
    board_sleep(USES_BUTTONS && app_buttons_in_use() && wait > BUTTONS_STEP_MS ? BUTTONS_STEP_MS : wait);
}
