/* I2C at 100 kHz. The core sleeps while each byte passes. Every wait is bounded, and any failure resets the bus,
 * because the nRF51's can lock up (Nordic's anomaly 56). */
#include "nrf5.h"
#include "sensor.h"

enum { ENABLED = 5, KHZ_100 = 0x01980000, SUSPEND_AFTER_BYTE = 1, STOP_AFTER_BYTE = 2, TIMEOUT_MS = 7 };
/* The bits of the events in INTENSET. */
enum { STOPPED = 1 << 1, RXDREADY = 1 << 2, TXDSENT = 1 << 7, ERROR = 1 << 9 };

static volatile uint32_t *awaited;

/* A sensor that was cut off in mid-byte holds SDA low until it has been clocked to the end. */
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

void twi_start(void)
{
    TWI0_ENABLE = 0;
#if NRF51 /* only cutting its power ends a lock-up */
    TWI0_POWER = 0;
    spin_us(5);
    TWI0_POWER = 1;
#endif
    free_bus();
    TWI0_PSELSCL = PIN_SCL;
    TWI0_PSELSDA = PIN_SDA;
    TWI0_FREQUENCY = KHZ_100;
    TWI0_ENABLE = ENABLED;
}

/* The interrupt only wakes the core. The event stays set for `await` to see. */
void twi_interrupt(void)
{
    TWI0_INTENCLR = STOPPED | RXDREADY | TXDSENT | ERROR;
    (void)TWI0_INTENCLR;
}

static bool has_come(void) { return *awaited || TWI0_EVENTS_ERROR; }

static bool await(volatile uint32_t *event, uint32_t interrupt)
{
    awaited = event;
    TWI0_INTENSET = interrupt | ERROR;
    const bool came = sleep_until(has_come, RTC_COUNTS(TIMEOUT_MS));
    *event = 0;
    return came && !TWI0_EVENTS_ERROR;
}

static bool send(const uint8_t *bytes, uint8_t count)
{
    TWI0_SHORTS = 0;
    TWI0_TASKS_STARTTX = 1;
    while (count--) {
        TWI0_TXD = *bytes++;
        if (!await(&TWI0_EVENTS_TXDSENT, TXDSENT)) return false;
    }
    return true;
}

static bool receive(uint8_t *bytes, uint8_t count)
{
    TWI0_SHORTS = count == 1 ? STOP_AFTER_BYTE : SUSPEND_AFTER_BYTE;
    TWI0_TASKS_STARTRX = 1;
    while (count--) {
        if (!await(&TWI0_EVENTS_RXDREADY, RXDREADY)) return false;
        *bytes++ = (uint8_t)TWI0_RXD;
        if (count == 1) TWI0_SHORTS = STOP_AFTER_BYTE;
        if (count && NRF51) clock_sleep(RTC_FEWEST_COUNTS); /* resuming within 20 us is what locks it up */
        if (count) TWI0_TASKS_RESUME = 1;
    }
    return true;
}

static bool give_up(void)
{
    TWI0_EVENTS_ERROR = 0;
    TWI0_TASKS_STOP = 1;
    await(&TWI0_EVENTS_STOPPED, STOPPED);
    twi_start();
    return false;
}

bool twi_transfer(uint8_t address, const uint8_t *sent, uint8_t sent_count, uint8_t *received, uint8_t received_count)
{
    TWI0_EVENTS_STOPPED = 0;
    TWI0_EVENTS_RXDREADY = 0;
    TWI0_EVENTS_TXDSENT = 0;
    TWI0_EVENTS_ERROR = 0;
    TWI0_ADDRESS = address;
    if (sent_count && !send(sent, sent_count)) return give_up();
    if (!received_count) TWI0_TASKS_STOP = 1;
    else if (!receive(received, received_count)) return give_up();
    return await(&TWI0_EVENTS_STOPPED, STOPPED) || give_up();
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
