/* Serial by interrupt in both directions, so that neither scoring nor reporting loses bytes or samples.
 * The UART and its crystal draw far more than the rest of the chip, so they run only while bytes are passing. */
#include "nrf5.h"

enum { ENABLED = 4, BAUD_115200 = 0x01D7E000, RXDRDY_INTERRUPT = 1 << 2, TXDRDY_INTERRUPT = 1 << 7 };
enum { QUIET_MS = 15000 }; /* the UART stops after this long unused, as the link then takes the host to have left */

typedef struct {
    uint8_t head, tail, bytes[256]; /* with 256 bytes, the 8-bit indices wrap round without a check */
} ring_t;

static volatile ring_t received, unsent;
static volatile bool sending, used;
static bool on;
static uint32_t used_at;

static bool is_empty(const volatile ring_t *ring) { return ring->head == ring->tail; }
static bool is_full(const volatile ring_t *ring) { return (uint8_t)(ring->head + 1) == ring->tail; }

static void put(volatile ring_t *ring, uint8_t byte)
{
    ring->bytes[ring->head] = byte;
    ring->head++;
}

static uint8_t take(volatile ring_t *ring)
{
    uint8_t byte = ring->bytes[ring->tail];
    ring->tail++;
    return byte;
}

static void send_next(void)
{
    sending = !is_empty(&unsent);
    if (sending) UART0_TXD = take(&unsent);
}

void uart_start(void)
{
    pin_raise(PIN_TX);
    pin_configure(PIN_TX, PIN_OUTPUT);
    pin_configure(PIN_RX, PIN_INPUT | PIN_PULL_UP);
    uart_wake();
}

void uart_wake(void)
{
    used = true;
    if (on) return;
    on = true;
    clock_start_crystal(); /* the chip's internal oscillator is not exact enough for the baud rate */
    UART0_PSELTXD = PIN_TX;
    UART0_PSELRXD = PIN_RX;
    UART0_BAUDRATE = BAUD_115200;
    UART0_ENABLE = ENABLED;
    UART0_INTENSET = RXDRDY_INTERRUPT | TXDRDY_INTERRUPT;
    UART0_TASKS_STARTTX = 1;
    UART0_TASKS_STARTRX = 1;
}

void uart_stop(void)
{
    if (!on) return;
    UART0_TASKS_STOPTX = 1;
    UART0_TASKS_STOPRX = 1;
    UART0_ENABLE = 0;
    clock_stop_crystal();
    on = false;
}

void uart_stop_if_quiet(void)
{
    if (!on) return;
    const uint32_t now = board_millis();
    if (used || sending) used_at = now;
    used = false;
    if (now - used_at > QUIET_MS) uart_stop();
}

bool uart_is_on(void) { return on; }

void uart_interrupt(void)
{
    while (take_event(&UART0_EVENTS_RXDRDY)) {
        uint8_t byte = (uint8_t)UART0_RXD;
        if (!is_full(&received)) put(&received, byte);
        used = true;
    }
    if (take_event(&UART0_EVENTS_TXDRDY)) send_next();
}

bool uart_has_input(void) { return !is_empty(&received); }

bool board_serial_read(uint8_t *byte)
{
    if (is_empty(&received)) return false;
    *byte = take(&received);
    return true;
}

void board_serial_write(uint8_t byte)
{
    uart_wake();
    while (is_full(&unsent)) wait_for_interrupt();
    interrupts_off();
    put(&unsent, byte);
    if (!sending) send_next();
    interrupts_on();
}
