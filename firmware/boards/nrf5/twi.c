/* I2C, which Nordic calls TWI, at 100 kHz. The interrupt moves each byte, and the core sleeps in between. Every wait is
 * bounded, and any failure resets the bus, because the nRF51's controller can lock up (Nordic's anomaly 56). In this
 * file an event is one of the controller's EVENTS registers, which it sets when a step is done or has failed. */
#include "nrf5.h"
#include "sensor.h"

enum { ENABLED = 5, KHZ_100 = 0x01980000, SUSPEND_AFTER_BYTE = 1, STOP_AFTER_BYTE = 2, TIMEOUT_MS = 7 };
/* The bits of TWI0_INTENSET that turn on the interrupt for the events STOPPED, RXDREADY, TXDSENT and ERROR. */
enum { ALL_EVENTS = 1 << 1 | 1 << 2 | 1 << 7 | 1 << 9 };

typedef struct {
    const uint8_t *sent;
    uint8_t *received;
    uint32_t to_send, to_receive;
} transfer_t;

static transfer_t transfer;
static volatile uint32_t *volatile awaited; /* the event that comes next, or null once the transfer is complete */
static volatile bool failed;

/* Pulses the clock line until the data line, SDA, is free. A sensor that was cut off in mid-byte holds SDA low until it
 * has been clocked to the end of the byte. */
static void free_bus(void)
{
    pin_raise(PIN_SCL);
    pin_configure(PIN_SCL, PIN_OPEN_DRAIN_OUTPUT);
    pin_configure(PIN_SDA, PIN_OPEN_DRAIN_INPUT);
    spin_us(5);
    for (int pulse = 0; pulse < 18 && !pin_is_high(PIN_SDA); pulse++) {
        pin_lower(PIN_SCL);
        spin_us(5);
        pin_raise(PIN_SCL);
        spin_us(5);
    }
    pin_configure(PIN_SCL, PIN_OPEN_DRAIN_INPUT);
}

static void clear_events(void)
{
    TWI0_EVENTS_STOPPED = 0;
    TWI0_EVENTS_RXDREADY = 0;
    TWI0_EVENTS_TXDSENT = 0;
    TWI0_EVENTS_ERROR = 0;
}

void twi_start(void)
{
    TWI0_ENABLE = 0;
#if NRF51 /* Only cutting the controller's power ends a lock-up. */
    TWI0_POWER = 0;
    spin_us(5);
    TWI0_POWER = 1;
#endif
    free_bus();
    TWI0_PSELSCL = PIN_SCL;
    TWI0_PSELSDA = PIN_SDA;
    TWI0_FREQUENCY = KHZ_100;
    clear_events();
    TWI0_ENABLE = ENABLED;
}

static volatile uint32_t *send_next(void)
{
    if (transfer.to_send) {
        transfer.to_send--;
        TWI0_TXD = *transfer.sent++;
        return &TWI0_EVENTS_TXDSENT;
    }
    if (!transfer.to_receive) {
        TWI0_TASKS_STOP = 1;
        return &TWI0_EVENTS_STOPPED;
    }
    TWI0_SHORTS = transfer.to_receive == 1 ? STOP_AFTER_BYTE : SUSPEND_AFTER_BYTE;
    TWI0_TASKS_STARTRX = 1;
    return &TWI0_EVENTS_RXDREADY;
}

void twi_resume(void) { TWI0_TASKS_RESUME = 1; }

static inline __attribute__((always_inline)) volatile uint32_t *receive_next(void)
{
    *transfer.received++ = (uint8_t)TWI0_RXD;
    if (!--transfer.to_receive) return &TWI0_EVENTS_STOPPED;
    if (transfer.to_receive == 1) TWI0_SHORTS = STOP_AFTER_BYTE;
    /* The bus pauses after each received byte. An nRF51 locks up if it is resumed within 20 us, so on that chip an
     * alarm of the real-time counter calls twi_resume a little later. */
    if (NRF51) RTC0_CC2 = (RTC0_COUNTER + RTC_FEWEST_COUNTS + 1) & RTC_MASK;
    else twi_resume();
    return &TWI0_EVENTS_RXDREADY;
}

/* Takes the transfer's next step. False if the event that it waits for has not come. */
static inline __attribute__((always_inline)) bool advance(void)
{
    volatile uint32_t *const event = awaited;
    if (!event || !take_event(event)) return false;
    awaited = event == &TWI0_EVENTS_RXDREADY ? receive_next() : event == &TWI0_EVENTS_TXDSENT ? send_next() : 0;
    return true;
}

/* Moves the transfer on. An interrupt for any event but the awaited one means that the transfer has failed. */
void twi_interrupt(void)
{
    if (advance()) return;
    TWI0_INTENCLR = ALL_EVENTS;
    (void)TWI0_INTENCLR;
    failed = true;
}

static bool is_over(void) { return !awaited || failed; }

static bool finish(volatile uint32_t *first_event)
{
    awaited = first_event;
    failed = false;
    while (advance()) {} /* QEMU's bus answers at once, and has no interrupt */
    __asm__ volatile("" ::: "memory"); /* `transfer` must be in memory before the interrupt can use it */
    TWI0_INTENSET = ALL_EVENTS;
    sleep_until(is_over, RTC_COUNTS(TIMEOUT_MS));
    TWI0_INTENCLR = ALL_EVENTS;
    return !awaited && !TWI0_EVENTS_ERROR;
}

bool twi_transfer(uint8_t address, const uint8_t *sent, uint8_t sent_count, uint8_t *received, uint8_t received_count)
{
    transfer = (transfer_t){sent, received, sent_count, received_count};
    TWI0_ADDRESS = address;
    TWI0_SHORTS = 0;
    if (sent_count) TWI0_TASKS_STARTTX = 1;
    if (finish(send_next())) return true;
    clear_events();
    TWI0_TASKS_STOP = 1;
    finish(&TWI0_EVENTS_STOPPED);
    twi_start();
    return false;
}

bool i2c_write(uint8_t address, uint8_t reg, uint8_t value)
{
    const uint8_t bytes[] = {reg, value};
    return twi_transfer(address, bytes, sizeof bytes, 0, 0);
}

bool i2c_read(uint8_t address, uint8_t reg, uint8_t *bytes, uint8_t count)
{
    return twi_transfer(address, &reg, 1, bytes, count);
}
