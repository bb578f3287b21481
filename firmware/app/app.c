#include "app.h"

#include "app_buttons.h"
#include "app_classes.h"
#include "app_host.h"
#include "app_model.h"
#include "app_sensor.h"
#include "board.h"

#define LESSON_MOST_REPEATS 8u /* a sensor that is about to be found stuck must not be learned meanwhile */

static bool following_sensor; /* whether the model's stream is the sensor's, unbroken */
static uint8_t decision, shown;

static void show(uint8_t what)
{
    static char sign[2];
    if (what == shown) return;
    shown = what;
    sign[0] = (char)(what & 0x7F);
    board_show(what >= APP_BLANK ? sign : app_classes_label(what));
}

void app_start(void)
{
    following_sensor = false;
    decision = shown = APP_BLANK;
    app_classes_start();
    app_model_reset();
    app_host_start();
    app_buttons_reset();
    app_sensor_start();
}

static void classify(const app_sample_t *sample)
{
    if (!following_sensor) app_model_reset();
    following_sensor = true;
    int lesson = APP_LEARNS && sample->repeats < LESSON_MOST_REPEATS ? app_buttons_lesson() : APP_NO_CLASS;
    bool frozen = APP_WINDOW && sample->repeats >= (uint32_t)(APP_WINDOW - 1); /* one value fills the window */
    bool decided = app_classes_push(sample->mg, lesson) && !frozen;
    if (decided) decision = (uint8_t)(app_model_label() < 0 ? APP_SIGN('?') : app_model_label());
    app_host_report(sample, decided);
}

static void leave_sensor(void)
{
    following_sensor = false;
    decision = APP_BLANK;
}

void app_step(void)
{
    bool busy = app_host_step();
    if (app_host_feeds()) {
        leave_sensor();
        app_sensor_resume();
        app_buttons_reset();
        show(APP_BLANK);
    } else {
        const app_sample_t *sample = app_sensor_read();
        bool faulty = app_sensor_state() != APP_SENSOR_WORKS;
        if (sample) classify(sample);
        if (faulty) leave_sensor();
        uint8_t prompt = APP_LEARNS ? app_buttons_step() : APP_BLANK;
        show(prompt != APP_BLANK ? prompt : faulty ? APP_SIGN('!') : decision);
        busy = busy || sample;
    }
    if (!busy) board_sleep();
}
