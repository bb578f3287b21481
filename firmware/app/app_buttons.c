#include "app_buttons.h"

#include "app_classes.h"
#include "app_clips.h"
#include "app_model.h"
#include "app_sensor.h"
#include "board.h"
#include "mgm_counts.h"

#define BOTH (BOARD_BUTTON_A | BOARD_BUTTON_B)
#define BOUNCE_MS 30u
#define FORGET_HOLD_MS 2000u
/* How long B is held to call an event wrong, or for a take. A hold past the longest is a sleeve's, and does nothing. */
#define WRONG_HOLD_MS 1000u
#define TAKE_HOLD_MS 3000u
#define LONGEST_HOLD_MS 7000u
#define CHOOSING_MS 15000u
#define COUNTDOWN_MS 3000u
/* The length of an activity's lesson. It is also the longest wait for a gesture to start, and then for it to end. */
#define LESSON_MS 10000u
#define OUTCOME_MS 1500u

/* From CHOOSING on, the wearer's motion is meant for the board, and gives no events. */
typedef enum {
    IDLE,
    AWAITING_CLIP,
    CONFIRMING_CLIP,
    CHOOSING,
    COUNTING_DOWN,
    AWAITING_GESTURE,
    LEARNING,
    TAKING,
    SHOWING_OUTCOME
} phase_t;

static struct {
    uint8_t pressed; /* every button that was down since all were last up */
    uint32_t first_down_at, last_down_at;
    phase_t phase;
    uint32_t entered_at;
    uint8_t chosen, outcome;
    bool wants_take, in_burst, gesture_over;
    uint32_t checksum_before; /* the checksum of the counts when the lesson began */
} buttons;

static void enter(phase_t phase)
{
    buttons.phase = phase;
    buttons.entered_at = board_millis();
}

void app_buttons_reset(void)
{
    if (buttons.phase == AWAITING_GESTURE || buttons.phase == LEARNING) app_classes_drop_unsaved();
    buttons.pressed = 0;
    buttons.phase = IDLE;
}

/* Returns the buttons of a press that has just ended, or else 0. Only at its end is it known whether the press was of
 * one button or of both. */
static uint8_t released(uint32_t now)
{
    uint8_t down = board_buttons(), pressed = buttons.pressed;
    if (down) {
        if (!pressed) buttons.first_down_at = now;
        buttons.last_down_at = now;
        buttons.pressed |= down;
    }
    if (down || now - buttons.last_down_at < BOUNCE_MS) return 0;
    buttons.pressed = 0;
    return pressed;
}

/* Adds a class, labelled with the first capital letter that is not a label yet. False if there is no room. */
static bool add_class(void)
{
    for (uint8_t letter = 'A'; letter <= 'Z'; letter++) {
        bool taken = false;
        for (uint8_t index = 0; index < app_classes_count(); index++) {
            const char *label = app_classes_label(index);
            if ((uint8_t)label[0] == letter && !label[1]) taken = true;
        }
        if (!taken) return app_classes_add(&letter, 1);
    }
    return false;
}

static void conclude(uint8_t outcome)
{
    buttons.outcome = outcome;
    enter(SHOWING_OUTCOME);
}

static void give_up(void)
{
    conclude(APP_SIGN('!'));
    app_classes_drop_unsaved();
}

static void save(uint8_t outcome)
{
    /* The lesson ends before the save, because samples go on arriving during the save and must not be taught. */
    conclude(outcome);
    app_classes_save();
    conclude(app_classes_store() == MGM_STORE_KEPT ? outcome : APP_SIGN('!'));
}

static void choose(uint8_t press)
{
    bool exists = buttons.chosen < app_classes_count();
    if (press == BOARD_BUTTON_A) {
        buttons.chosen++;
        enter(exists && buttons.chosen != APP_SLOTS ? CHOOSING : IDLE);
    } else if (press == BOARD_BUTTON_B) {
        enter(COUNTING_DOWN);
    } else if (press == BOTH && exists && buttons.last_down_at - buttons.first_down_at >= FORGET_HOLD_MS) {
        app_classes_note_change();
        mgm_forget(app_model, buttons.chosen);
        save(APP_SIGN('-'));
    }
}

static void begin_lesson(void)
{
    if (app_sensor_state() != MGM_SENSOR_WORKS || (buttons.chosen == app_classes_count() && !add_class())) {
        give_up();
        return;
    }
    app_classes_note_change();
    buttons.in_burst = buttons.gesture_over = false;
    buttons.checksum_before = app_classes_checksum();
    /* A model with windows is reset, so that a window starts with the lesson, as it does when a host teaches. */
    if (APP_WINDOW) mgm_reset(app_model);
    enter(APP_WINDOW ? LEARNING : AWAITING_GESTURE);
}

/* Saves the lesson if it changed the counts. A gesture that began late, and is still under way, gets more time. */
static void end_lesson(bool time_is_up)
{
    if (app_classes_checksum() == buttons.checksum_before) give_up();
    else if (time_is_up && buttons.phase == AWAITING_GESTURE) enter(LEARNING);
    else save(APP_SIGN('='));
}

/* The sign of what the journal would be asked for if these buttons were let go now: X for wrong, R to record a take. */
static uint8_t sign_of_hold(uint8_t press)
{
    const uint32_t held = buttons.last_down_at - buttons.first_down_at;
    if (!APP_HAS_JOURNAL || press != BOARD_BUTTON_B || held < WRONG_HOLD_MS || held > LONGEST_HOLD_MS) return APP_BLANK;
    return held < TAKE_HOLD_MS ? APP_SIGN('X') : APP_SIGN('R');
}

static void ask_for_clip(mgm_link_why_t why)
{
    if (APP_HAS_JOURNAL) app_clips_ask(why);
    enter(why == MGM_WHY_TAKE ? TAKING : AWAITING_CLIP);
}

static void answer_first_press(uint8_t press)
{
    const bool brief = buttons.last_down_at - buttons.first_down_at < FORGET_HOLD_MS;
    buttons.chosen = 0;
    buttons.wants_take = sign_of_hold(press) == APP_SIGN('R');
    if (APP_LEARNS && press == BOARD_BUTTON_A) enter(CHOOSING);
    else if (buttons.wants_take) enter(COUNTING_DOWN);
    else if (sign_of_hold(press) == APP_SIGN('X')) ask_for_clip(MGM_WHY_WRONG);
    else if (APP_HAS_JOURNAL && press == BOTH && brief) ask_for_clip(MGM_WHY_MISSED);
}

static void await_clip(uint8_t press)
{
    if (press && buttons.phase == TAKING) app_clips_cut(false);
    if (app_clips_outcome() == APP_CLIP_WAITING) return;
    buttons.outcome = app_clips_outcome() == APP_CLIP_STORED ? APP_SIGN('=') : APP_SIGN('!');
    enter(CONFIRMING_CLIP);
}

static void advance(void)
{
    uint32_t now = board_millis(), elapsed = now - buttons.entered_at;
    uint8_t press = released(now);
    switch (buttons.phase) {
    case CONFIRMING_CLIP:
        if (press || elapsed >= OUTCOME_MS) enter(IDLE);
        /* fall through */
    case IDLE:
        if (press) answer_first_press(press);
        break;
    case AWAITING_CLIP:
    case TAKING:
        if (APP_HAS_JOURNAL) await_clip(press);
        break;
    case CHOOSING:
        if (press && APP_LEARNS) choose(press);
        else if (elapsed >= CHOOSING_MS && !buttons.pressed) enter(IDLE);
        break;
    case COUNTING_DOWN:
        if (press) enter(IDLE);
        else if (elapsed >= COUNTDOWN_MS && buttons.wants_take) ask_for_clip(MGM_WHY_TAKE);
        else if (elapsed >= COUNTDOWN_MS && APP_LEARNS) begin_lesson();
        break;
    case AWAITING_GESTURE:
    case LEARNING:
        if (app_sensor_state() != MGM_SENSOR_WORKS) give_up();
        else if (press || buttons.gesture_over || elapsed >= LESSON_MS) end_lesson(!press && !buttons.gesture_over);
        break;
    case SHOWING_OUTCOME:
        if (elapsed >= OUTCOME_MS) enter(IDLE);
        break;
    }
}

uint8_t app_buttons_step(void)
{
    advance();
    uint32_t elapsed = board_millis() - buttons.entered_at;
    switch (buttons.phase) {
    case CHOOSING: return buttons.chosen < app_classes_count() ? buttons.chosen : APP_SIGN('+');
    case COUNTING_DOWN: return APP_SIGN(elapsed < 1000 ? '3' : elapsed < 2000 ? '2' : '1');
    case AWAITING_GESTURE:
    case TAKING:
    case LEARNING: return APP_SIGN('*');
    case CONFIRMING_CLIP:
    case SHOWING_OUTCOME: return buttons.outcome;
    default: return sign_of_hold(buttons.pressed);
    }
}

bool app_buttons_in_use(void) { return buttons.pressed || buttons.phase != IDLE; }

bool app_buttons_hold_events(void) { return buttons.phase >= CHOOSING; }

/* The model's own way to decide finds a gesture's ends. One that keeps paths takes every sample, and picks the gesture
 * out itself. One that decides on bursts is given only those. */
int app_buttons_lesson(void)
{
    if (buttons.phase != AWAITING_GESTURE && buttons.phase != LEARNING) return MGM_UNKNOWN;
    if (mgm_lesson_ended(app_model) || (buttons.in_burst && !mgm_in_burst(app_model))) buttons.gesture_over = true;
    buttons.in_burst = mgm_in_burst(app_model);
    const bool wanted = APP_WINDOW || mgm_paths_size(app_model) || buttons.in_burst;
    return wanted && !buttons.gesture_over ? buttons.chosen : MGM_UNKNOWN;
}
