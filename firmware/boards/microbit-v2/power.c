/* Talks to the v2's USB interface chip, which has the reset button, the red power LED and the source of power. It pulls
 * PIN_INTERFACE_CALLS low when it has a message to be read over I2C. The steps are those of the micro:bit's I2C
 * protocol and power management specifications. */
#include "nrf5.h"

enum { PIN_INTERFACE_CALLS = 25, INTERFACE_ADDRESS = 0x70 };
enum { READ_REQUEST = 0x10, READ_RESPONSE = 0x11, WRITE_REQUEST = 0x12 };
enum { POWER_SOURCE = 0x04, POWER_MODE = 0x07, POWER_LED_IN_SLEEP = 0x08, USER_EVENT = 0x09 };
enum { POWER_DOWN = 0x08, LONG_PRESS = 0x03, FROM_USB = 0x01 };
enum { SETTLE_MS = 10, RETRY_MS = 1000, ASK_ON_USB_MS = 4000, TRIES_TO_SWITCH_OFF = 3 };
/* The interface chip restarts this one when the button is let go, and announces a long press about 20 ms later. It has
 * room for one message, so a request sent before the first step would replace the announcement with its own answer. */
enum { STEP_MS = 100 };

/* On batteries the interface chip sleeps, and the LED would then draw more than all the rest of the board. */
static const uint8_t put_led_out[] = {WRITE_REQUEST, POWER_LED_IN_SLEEP, 1, 0};
static const uint8_t power_down[] = {WRITE_REQUEST, POWER_MODE, 1, POWER_DOWN};
static const uint8_t tell_source[] = {READ_REQUEST, POWER_SOURCE};

static uint8_t message[8]; /* its kind, a property, a size and the property's value */
static uint32_t stepped_at;
static bool on_usb;

/* Wakes the interface chip with a message that does nothing, since on a micro:bit v2.0 the waking message is lost. */
static bool wake_interface(void)
{
    static const uint8_t nothing[] = {0, 0, 0};
    if (!twi_transfer(INTERFACE_ADDRESS, nothing, sizeof nothing, 0, 0)) return false;
    clock_sleep(RTC_COUNTS(SETTLE_MS));
    return true;
}

static bool send(const uint8_t *request)
{
    return wake_interface() && twi_transfer(INTERFACE_ADDRESS, request, request[0] == WRITE_REQUEST ? 4 : 2, 0, 0);
}

static bool reads(uint8_t kind, uint8_t property)
{
    return wake_interface() && twi_transfer(INTERFACE_ADDRESS, 0, 0, message, sizeof message) && message[0] == kind &&
           message[1] == property;
}

static bool is_answered(const uint8_t *request) { return reads((uint8_t)(request[0] + 1), request[1]); }

/* Switches the board off, and never returns. Pressing reset, or plugging in USB, starts it again from the beginning. */
static void switch_off(void)
{
    matrix_stop();
    uart_stop();
    accelerometer_stop();
    for (int tries = TRIES_TO_SWITCH_OFF; tries; tries--)
        if (send(put_led_out) && is_answered(put_led_out) && send(power_down) && is_answered(power_down)) break;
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
    stepped_at = board_millis() + STEP_MS - RETRY_MS;
}

/* One step of a talk with the interface chip. Each takes little more than SETTLE_MS, so that no sample is missed. */
enum { HEAR_EVENT, SET_LED, CONFIRM_LED, ASK_SOURCE, HEAR_SOURCE, STEPS };

static bool take_step(uint8_t step)
{
    switch (step) {
    case HEAR_EVENT:
        if (!pin_is_high(PIN_INTERFACE_CALLS) && reads(READ_RESPONSE, USER_EVENT) && message[3] == LONG_PRESS)
            switch_off();
        return true;
    case SET_LED: return send(put_led_out);
    case CONFIRM_LED: return is_answered(put_led_out);
    case ASK_SOURCE: return send(tell_source);
    default: return is_answered(tell_source);
    }
}

/* The talk is repeated until it succeeds, as the chip can take a second to start; whenever the chip calls, as plugging
 * in USB undoes the LED's setting; and now and then on USB, as nothing announces that the cable is pulled. */
void power_check(void)
{
    static uint8_t step;
    static bool succeeded;
    const bool is_settled = succeeded && pin_is_high(PIN_INTERFACE_CALLS);
    if (!step && is_settled && !on_usb) return;
    if (board_millis() - stepped_at < (step ? STEP_MS : is_settled ? ASK_ON_USB_MS : RETRY_MS)) return;
    stepped_at = board_millis();
    succeeded = take_step(step);
    if (succeeded && ++step < STEPS) return;
    on_usb = succeeded && message[3] & FROM_USB;
    step = 0;
}

bool power_from_usb(void) { return on_usb; }
