/* Serial by interrupt in both directions, so that neither scoring nor reporting loses bytes or samples. */
#include "nrf5.h"

#define UART(offset) REGISTER(0x40002000 + (offset))
#define UART_STARTRX UART(0x000)
#define UART_STARTTX UART(0x008)
#define UART_RXDRDY UART(0x108)
#define UART_TXDRDY UART(0x11C)
#define UART_INTENSET UART(0x304)
#define UART_ENABLE UART(0x500)
#define UART_PSELTXD UART(0x50C)
#define UART_PSELRXD UART(0x514)
#define UART_RXD UART(0x518)
#define UART_TXD UART(0x51C)
#define UART_BAUDRATE UART(0x524)

enum { ENABLED = 4, BAUD_115200 = 0x01D7E000, RXDRDY_INTERRUPT = 1 << 2, TXDRDY_INTERRUPT = 1 << 7 };

typedef struct {
    uint8_t head, tail, bytes[256]; /* the indices wrap by themselves */
} ring_t;

static volatile ring_t received, unsent;
static volatile bool sending;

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
    if (sending) UART_TXD = take(&unsent);
}

void uart_start(void)
{
    pin_raise(PIN_TX);
    pin_configure(PIN_TX, PIN_OUTPUT);
    pin_configure(PIN_RX, PIN_INPUT);
    UART_PSELTXD = PIN_TX;
    UART_PSELRXD = PIN_RX;
    UART_BAUDRATE = BAUD_115200;
    UART_ENABLE = ENABLED;
    UART_INTENSET = RXDRDY_INTERRUPT | TXDRDY_INTERRUPT;
    UART_STARTTX = 1;
    UART_STARTRX = 1;
}

void uart_interrupt(void)
{
    while (take_event(&UART_RXDRDY)) {
        uint8_t byte = (uint8_t)UART_RXD;
        if (!is_full(&received)) put(&received, byte);
    }
    if (take_event(&UART_TXDRDY)) send_next();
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
    while (is_full(&unsent)) wait_for_interrupt();
    interrupts_off();
    put(&unsent, byte);
    if (!sending) send_next();
    interrupts_on();
}
