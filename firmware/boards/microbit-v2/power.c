/* Switches the board off when its reset button is held. The button is wired to the USB interface chip, which pulls
 * PIN_INTERFACE_CALLS low when it has a message to be read over I2C. The steps are those of the micro:bit's I2C
 * protocol and power management specifications. */
#include "nrf5.h"

enum { PIN_INTERFACE_CALLS = 25, INTERFACE_ADDRESS = 0x70, ANSWER_SIZE = 8 };
enum { READ_RESPONSE = 0x11, WRITE_REQUEST = 0x12, WRITE_RESPONSE = 0x13 };
enum { POWER_MODE = 0x07, POWER_LED_IN_SLEEP = 0x08, USER_EVENT = 0x09 };
enum { POWER_DOWN = 0x08, LONG_PRESS = 0x03 };
enum { SETTLE_MS = 10, ASK_EVERY_MS = 1000, TRIES_TO_SWITCH_OFF = 3 };
/* The interface chip restarts this one when the button is let go, and announces a long press about 20 ms later. It has
 * room for one message, so a request sent sooner than this would replace the announcement with its own answer. */
enum { FIRST_ASK_MS = 100 };

static uint32_t asked_at;

/* Wakes the interface chip with a message that does nothing, since on a micro:bit v2.0 the waking message is lost. */
static bool wake_interface(void)
{
    static const uint8_t nothing[] = {0, 0, 0};
    if (!twi_transfer(INTERFACE_ADDRESS, nothing, sizeof nothing, 0, 0)) return false;
    clock_sleep(RTC_COUNTS(SETTLE_MS));
    return true;
}

static bool read_answer(uint8_t answer[ANSWER_SIZE])
{
    return wake_interface() && twi_transfer(INTERFACE_ADDRESS, 0, 0, answer, ANSWER_SIZE);
}

/* Sets a property of the interface chip, and returns whether the chip confirmed it. */
static bool set_property(uint8_t property, uint8_t value)
{
    const uint8_t request[] = {WRITE_REQUEST, property, 1, value};
    uint8_t answer[ANSWER_SIZE];
    if (!wake_interface() || !twi_transfer(INTERFACE_ADDRESS, request, sizeof request, 0, 0)) return false;
    return read_answer(answer) && answer[0] == WRITE_RESPONSE && answer[1] == property;
}

/* Switches the board off, and never returns. Pressing reset, or plugging in USB, starts it again from the beginning. */
static void switch_off(void)
{
    matrix_stop();
    uart_stop();
    accelerometer_stop();
    for (int tries = TRIES_TO_SWITCH_OFF; tries; tries--)
        if (set_property(POWER_LED_IN_SLEEP, 0) && set_property(POWER_MODE, POWER_DOWN)) break;
    clock_sleep(RTC_COUNTS(SETTLE_MS));
    pin_configure(PIN_BUTTON_A, PIN_INPUT);
    pin_configure(PIN_BUTTON_B, PIN_INPUT);
    pin_configure(PIN_RX, PIN_INPUT);
    pin_configure(PIN_INTERFACE_CALLS, PIN_INPUT | PIN_PULL_UP | PIN_WAKES_WHEN_LOW);
    POWER_SYSTEMOFF = 1;
    for (;;) wait_for_interrupt(); /* reached only under a debugger, where switching off is merely simulated */
}

void power_start(void)
{
    pin_configure(PIN_INTERFACE_CALLS, PIN_INPUT | PIN_PULL_UP);
    asked_at = board_millis() + FIRST_ASK_MS - ASK_EVERY_MS;
}

/* Switches off if the interface chip reports a long press. Otherwise it has that chip put the red power LED out while
 * it sleeps, as it does on batteries, where the LED would draw more than all the rest of the board. The request is
 * repeated until it is confirmed, since the chip can take a second to start, and again after any event, since plugging
 * in USB undoes it. The accelerometer may hold the shared line low, so the chip is asked once a second at most. */
void power_check(void)
{
    static bool led_is_out;
    uint8_t answer[ANSWER_SIZE];
    const bool calls = !pin_is_high(PIN_INTERFACE_CALLS);
    if ((led_is_out && !calls) || board_millis() - asked_at < ASK_EVERY_MS) return;
    asked_at = board_millis();
    if (calls && read_answer(answer) && answer[0] == READ_RESPONSE && answer[1] == USER_EVENT) {
        if (answer[3] == LONG_PRESS) switch_off();
        led_is_out = false;
    }
    if (!led_is_out) led_is_out = set_property(POWER_LED_IN_SLEEP, 0);
}
