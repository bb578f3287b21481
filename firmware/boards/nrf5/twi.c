/* I2C at 100 kHz. Every wait is bounded, and any failure resets the bus: the nRF51's can lock up (anomaly 56). */
#include "nrf5.h"
#include "sensor.h"

#define TWI(offset) REGISTER(0x40003000 + (offset))
#define TWI_STARTRX TWI(0x000)
#define TWI_STARTTX TWI(0x008)
#define TWI_STOP TWI(0x014)
#define TWI_RESUME TWI(0x020)
#define TWI_STOPPED TWI(0x104)
#define TWI_RXDREADY TWI(0x108)
#define TWI_TXDSENT TWI(0x11C)
#define TWI_ERROR TWI(0x124)
#define TWI_SHORTS TWI(0x200)
#define TWI_ENABLE TWI(0x500)
#define TWI_PSELSCL TWI(0x508)
#define TWI_PSELSDA TWI(0x50C)
#define TWI_RXD TWI(0x518)
#define TWI_TXD TWI(0x51C)
#define TWI_FREQUENCY TWI(0x524)
#define TWI_ADDRESS TWI(0x588)
#define TWI_POWER TWI(0xFFC)

enum { ENABLED = 5, KHZ_100 = 0x01980000, SUSPEND_AFTER_BYTE = 1, STOP_AFTER_BYTE = 2, TIMEOUT_MS = 7 };

/* At least this long: a turn of the loop takes four cycles or more. */
static void pause_us(uint32_t microseconds)
{
    for (volatile uint32_t turns = microseconds * CORE_MHZ / 4; turns; turns--) {}
}

/* A sensor that was cut off in mid-byte holds SDA low until it has been clocked to the end. */
static void free_bus(void)
{
    pin_raise(PIN_SCL);
    pin_configure(PIN_SCL, PIN_OPEN_DRAIN_OUTPUT);
    pin_configure(PIN_SDA, PIN_OPEN_DRAIN_INPUT);
    pause_us(5);
    for (int pulse = 0; pulse < 18 && !pin_is_high(PIN_SDA); pulse++) {
        pin_lower(PIN_SCL);
        pause_us(5);
        pin_raise(PIN_SCL);
        pause_us(5);
    }
    pin_configure(PIN_SCL, PIN_OPEN_DRAIN_INPUT);
}

void twi_start(void)
{
    TWI_ENABLE = 0;
    TWI_POWER = 0;
    free_bus();
    TWI_POWER = 1;
    TWI_PSELSCL = PIN_SCL;
    TWI_PSELSDA = PIN_SDA;
    TWI_FREQUENCY = KHZ_100;
    TWI_ENABLE = ENABLED;
}

static bool await(volatile uint32_t *event)
{
    uint32_t since = board_millis();
    while (!take_event(event))
        if (TWI_ERROR || board_millis() - since > TIMEOUT_MS) return false;
    return !TWI_ERROR;
}

static bool send(uint8_t byte)
{
    TWI_TXD = byte;
    return await(&TWI_TXDSENT);
}

static bool select_register(uint8_t address, uint8_t reg)
{
    TWI_STOPPED = 0;
    TWI_RXDREADY = 0;
    TWI_TXDSENT = 0;
    TWI_ERROR = 0;
    TWI_ADDRESS = address;
    TWI_SHORTS = 0;
    TWI_STARTTX = 1;
    return send(reg);
}

static bool give_up(void)
{
    TWI_ERROR = 0;
    TWI_STOP = 1;
    await(&TWI_STOPPED);
    twi_start();
    return false;
}

bool i2c_write(uint8_t address, uint8_t reg, uint8_t value)
{
    if (!select_register(address, reg) || !send(value)) return give_up();
    TWI_STOP = 1;
    return await(&TWI_STOPPED) || give_up();
}

bool i2c_read(uint8_t address, uint8_t reg, uint8_t *bytes, uint8_t count)
{
    if (!select_register(address, reg)) return give_up();
    TWI_SHORTS = count == 1 ? STOP_AFTER_BYTE : SUSPEND_AFTER_BYTE;
    TWI_STARTRX = 1;
    while (count--) {
        if (!await(&TWI_RXDREADY)) return give_up();
        *bytes++ = (uint8_t)TWI_RXD;
        if (count == 1) TWI_SHORTS = STOP_AFTER_BYTE;
        if (count) {
            pause_us(20); /* resuming sooner is what locks it up */
            TWI_RESUME = 1;
        }
    }
    return await(&TWI_STOPPED) || give_up();
}
