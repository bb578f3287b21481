#include "app_buttons.h"

#include "app_classes.h"
#include "app_gesture.h"
#include "app_model.h"
#include "app_sensor.h"
#include "board.h"

#define BOTH (BOARD_BUTTON_A | BOARD_BUTTON_B)
#define BOUNCE_MS 30u
#define FORGET_HOLD_MS 2000u
#define CHOOSING_MS 15000u
#define COUNTDOWN_MS 3000u
/* The length of an activity's lesson. It is also the longest wait for a gesture to start, and then for it to end. */
#define LESSON_MS 10000u
#define OUTCOME_MS 1500u

typedef enum { IDLE, CHOOSING, COUNTING_DOWN, AWAITING_GESTURE, LEARNING, SHOWING_OUTCOME } phase_t;

static struct {
    uint8_t pressed; /* every button that was down since all were last up */
    uint32_t first_down_at, last_down_at;
    phase_t phase;
    uint32_t entered_at;
    uint8_t chosen, outcome;
    bool gesture_over;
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
    buttons.gesture_over = false;
    buttons.checksum_before = app_classes_checksum();
    app_gesture_reset();
    /* A model with windows is reset, so that a window starts with the lesson, as it does when a host teaches. */
    if (APP_WINDOW) mgm_reset(app_model);
    enter(APP_WINDOW ? LEARNING : AWAITING_GESTURE);
}

/* Saves the lesson if it changed the counts. If it did not, either the gesture was a mere twitch and the wait for a
 * real one goes on, or the lesson has failed. */
static void end_lesson(void)
{
    if (app_classes_checksum() != buttons.checksum_before) save(APP_SIGN('='));
    else if (buttons.gesture_over) enter(AWAITING_GESTURE);
    else give_up();
    buttons.gesture_over = false;
}

static void advance(void)
{
    uint32_t now = board_millis(), elapsed = now - buttons.entered_at;
    uint8_t press = released(now);
    switch (buttons.phase) {
    case IDLE:
        buttons.chosen = 0;
        if (press == BOARD_BUTTON_A) enter(CHOOSING);
        break;
    case CHOOSING:
        if (press) choose(press);
        else if (elapsed >= CHOOSING_MS && !buttons.pressed) enter(IDLE);
        break;
    case COUNTING_DOWN:
        if (press) enter(IDLE);
        else if (elapsed >= COUNTDOWN_MS) begin_lesson();
        break;
    case AWAITING_GESTURE:
        if (press || elapsed >= LESSON_MS) give_up();
        break;
    case LEARNING:
        if (app_sensor_state() != MGM_SENSOR_WORKS) give_up();
        else if (press || buttons.gesture_over || elapsed >= LESSON_MS) end_lesson();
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
    case LEARNING: return APP_SIGN('*');
    case SHOWING_OUTCOME: return buttons.outcome;
    default: return APP_BLANK;
    }
}

bool app_buttons_in_use(void) { return buttons.pressed || buttons.phase != IDLE; }

int app_buttons_lesson(const int16_t *sample)
{
    if (!APP_WINDOW && (buttons.phase == AWAITING_GESTURE || buttons.phase == LEARNING)) {
        const bool under_way = app_gesture_goes_on(sample);
        if (under_way && buttons.phase == AWAITING_GESTURE) enter(LEARNING);
        if (!under_way && buttons.phase == LEARNING) buttons.gesture_over = true;
    }
    return buttons.phase == LEARNING && !buttons.gesture_over ? buttons.chosen : MGM_UNKNOWN;
}
