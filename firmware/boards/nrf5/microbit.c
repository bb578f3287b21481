/* The start-up, interrupts, buttons and sleep of both micro:bits. */
#include "app_config.h"
#include "nrf5.h"

enum { SENSOR_BOOT_US = 7000, PORT_INTERRUPT_BIT = 31 };
enum { SERIAL_LINE = 4 }; /* the bit of `watched` for the serial input pin; the buttons have the two below it */

volatile bool alarm_rang;
static volatile bool pin_fell;
static uint8_t watched; /* the lines that wake the core by going low */

static void rtc_interrupt(void)
{
    if (NRF51 && take_event(&RTC0_EVENTS_COMPARE2)) {
        twi_resume();
        return; /* if another alarm has rung too, the interrupt comes again */
    }
    if (take_event(&RTC0_EVENTS_COMPARE0)) alarm_rang = true;
    if (take_event(&RTC0_EVENTS_COMPARE1)) matrix_interrupt();
}

static void pin_interrupt(void)
{
    if (take_event(&GPIOTE_EVENTS_PORT)) pin_fell = true;
}

INTERRUPT_HANDLERS = {
    [UART0_IRQ] = uart_interrupt,
    [TWI0_IRQ] = twi_interrupt,
    [GPIOTE_IRQ] = pin_interrupt,
    [RTC0_IRQ] = rtc_interrupt,
#if APP_BROADCASTS
    [RTC1_IRQ] = radio_interrupt,
#endif
};

void board_init(void)
{
    pin_configure(PIN_BUTTON_A, PIN_INPUT);
    pin_configure(PIN_BUTTON_B, PIN_INPUT);
    matrix_start();
    clock_start();
    GPIOTE_INTENSET = 1u << PORT_INTERRUPT_BIT;
    NVIC_ENABLE = 1u << UART0_IRQ | 1u << TWI0_IRQ | 1u << GPIOTE_IRQ | 1u << RTC0_IRQ;
    uart_start();
    /* A timer is started and stopped only for QEMU, which otherwise does not notice that its UART has started. */
    if (NRF51) {
        TIMER0_TASKS_START = 1;
        TIMER0_TASKS_SHUTDOWN = 1;
    }
    /* Waits for the sensor to start. A sleep would never end in QEMU, whose real-time counter does not count. */
    spin_us(SENSOR_BOOT_US);
    twi_start();
    power_start();
}

uint8_t board_buttons(void)
{
    return (uint8_t)(!pin_is_high(PIN_BUTTON_A) * BOARD_BUTTON_A | !pin_is_high(PIN_BUTTON_B) * BOARD_BUTTON_B);
}

/* Chooses which of the buttons and the serial input will wake the core by going low. Only lines that are high now are
 * chosen, because all share one wake-up signal, and one that stayed low would hide the others. That does happen: on
 * batteries a v1's USB chip has no power, and its serial line may stay low all day. */
static void watch_high_lines(uint8_t buttons_down)
{
    uint8_t lines = (BOARD_BUTTON_A | BOARD_BUTTON_B) ^ buttons_down;
    if (!uart_is_on() && pin_is_high(PIN_RX)) lines |= SERIAL_LINE;
    if (lines == watched) return;
    watched = lines;
    pin_configure(PIN_BUTTON_A, PIN_INPUT | (lines & BOARD_BUTTON_A ? PIN_WAKES_WHEN_LOW : 0));
    pin_configure(PIN_BUTTON_B, PIN_INPUT | (lines & BOARD_BUTTON_B ? PIN_WAKES_WHEN_LOW : 0));
    pin_configure(PIN_RX, PIN_INPUT | PIN_PULL_UP | (lines & SERIAL_LINE ? PIN_WAKES_WHEN_LOW : 0));
}

/* Wakes the display or the UART after a watched line has gone low. A serial byte's start bit is over long before the
 * core can look at the pin, so if no button is down, the cause is taken to be a byte from a host. */
static void answer_pin(void)
{
    pin_fell = false;
    if (board_buttons() & watched) matrix_wake();
    else if (watched & SERIAL_LINE) uart_wake();
}

static bool has_news(void) { return pin_fell || uart_has_input(); }

void board_sleep(uint16_t milliseconds)
{
    power_check();
    uart_stop_if_quiet();
    if (!pin_fell) {
        watch_high_lines(board_buttons());
        sleep_until(has_news, RTC_COUNTS(milliseconds) + RTC_FEWEST_COUNTS);
    }
    if (pin_fell) answer_pin();
}
