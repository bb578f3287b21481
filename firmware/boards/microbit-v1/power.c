/* A v1 has no power button: its reset button only resets it. */
#include "nrf5.h"

enum { LOOK_EVERY_MS = 1000, SETTLE_US = 5 };

static bool from_usb;

/* The USB chip has power only from USB, and then holds the idle serial line high, even against a pull-down. */
static void look_for_usb(void)
{
    const uint32_t mode = GPIO_PIN_CNF(0, PIN_RX);
    pin_configure(PIN_RX, PIN_INPUT | PIN_PULL_DOWN);
    spin_us(SETTLE_US);
    from_usb = pin_is_high(PIN_RX);
    pin_configure(PIN_RX, mode & ~(uint32_t)PIN_WAKES_WHEN_LOW);
    spin_us(SETTLE_US);
    pin_configure(PIN_RX, mode);
}

void power_start(void) { look_for_usb(); }

/* A UART that is on would take the pull-down for a byte, and a host's bytes would be taken for no USB. */
void power_check(void)
{
    static uint32_t looked_at;
    if (uart_is_on() || board_millis() - looked_at < LOOK_EVERY_MS) return;
    looked_at = board_millis();
    look_for_usb();
}

bool power_from_usb(void) { return from_usb; }
