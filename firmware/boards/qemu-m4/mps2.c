/* QEMU's mps2-an386, a Cortex-M4 board. The emulator holds each serial byte back until the one before has been read, so
 * no buffer is needed, and interrupts serve only to wake the core. */
#include "cortex_m.h"

#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CTRL REGISTER(0x40004008)
#define UART_INTCLEAR REGISTER(0x4000400C)
#define UART_BAUDDIV REGISTER(0x40004010)
#define SYSTICK_CTRL REGISTER(0xE000E010)
#define SYSTICK_LOAD REGISTER(0xE000E014)
#define COUNTER_100_HZ REGISTER(0x40028014)

enum { CLOCK_HZ = 25000000, UART_RX_IRQ = 0 };
enum { TX_FULL = 1, RX_FULL = 2 };
enum { TX_ENABLE = 1, RX_ENABLE = 2, RX_INTERRUPT_ENABLE = 8 };

void board_init(void)
{
    UART_BAUDDIV = CLOCK_HZ / 115200;
    UART_CTRL = TX_ENABLE | RX_ENABLE | RX_INTERRUPT_ENABLE;
    NVIC_ENABLE = 1u << UART_RX_IRQ;
    SYSTICK_LOAD = CLOCK_HZ / 100 - 1;
    SYSTICK_CTRL = 7; /* starts SysTick on the core's clock, with its interrupt on */
}

static void uart_interrupt(void) { UART_INTCLEAR = RX_FULL; }

INTERRUPT_HANDLERS = {[UART_RX_IRQ] = uart_interrupt};

bool board_serial_read(uint8_t *byte)
{
    if (!(UART_STATE & RX_FULL)) return false;
    *byte = (uint8_t)UART_DATA;
    return true;
}

void board_serial_write(uint8_t byte)
{
    while (UART_STATE & TX_FULL) {}
    UART_DATA = byte;
}

uint32_t board_millis(void) { return COUNTER_100_HZ * 10; }

/* Sleeps until the next interrupt, however long was asked for. SysTick gives one every 10 ms. */
void board_sleep(uint16_t milliseconds)
{
    (void)milliseconds;
    interrupts_off();
    if (!(UART_STATE & RX_FULL)) wait_for_interrupt();
    interrupts_on();
}
