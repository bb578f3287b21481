/* Start-up, interrupts, buttons and sleep. */
#include "nrf5.h"

enum { UART_IRQ = 2, TIMER_IRQ = 8, SENSOR_BOOT_MS = 10 };

void board_init(void)
{
    pin_configure(PIN_BUTTON_A, PIN_INPUT);
    pin_configure(PIN_BUTTON_B, PIN_INPUT);
    matrix_start();
    clock_start();
    uart_start();
    NVIC_ENABLE = 1u << UART_IRQ | 1u << TIMER_IRQ;
    while (board_millis() < SENSOR_BOOT_MS) wait_for_interrupt();
    twi_start();
}

void board_interrupt(void)
{
    uart_interrupt();
    if (clock_interrupt()) matrix_tick();
}

uint8_t board_buttons(void)
{
    return (uint8_t)(!pin_is_high(PIN_BUTTON_A) * BOARD_BUTTON_A | !pin_is_high(PIN_BUTTON_B) * BOARD_BUTTON_B);
}

void board_sleep(void)
{
    interrupts_off();
    if (!uart_has_input()) wait_for_interrupt();
    interrupts_on();
}
