/* Time comes from the real-time counter (RTC) and the chip's own 32 kHz oscillator, which draw about a microamp and
 * need no crystal. The RTC goes on counting while a flash erase stalls the core. */
#include "nrf5.h"

/* The bits of RTC0_INTENSET for two alarms: COMPARE0 ends a sleep, and COMPARE2 resumes an nRF51's I2C bus. */
enum { SLEEP_ALARM = 1 << 16, BUS_ALARM = 1 << 18 };

void clock_start(void)
{
    CLOCK_EVENTS_LFCLKSTARTED = 0;
    CLOCK_TASKS_LFCLKSTART = 1;
    /* The oscillator starts in under a millisecond. The core cannot sleep meanwhile, as no clock would wake it. */
    while (!CLOCK_EVENTS_LFCLKSTARTED) {}
    RTC0_TASKS_STOP = 0; /* or an nRF52833's RTC may read back wrong values (Nordic's anomaly 20) */
    RTC0_INTENSET = SLEEP_ALARM | (NRF51 ? BUS_ALARM : 0);
    RTC0_TASKS_START = 1;
}

static bool never(void) { return false; }

void clock_sleep(uint32_t counts) { sleep_until(never, counts); }

/* The UART and the radio both need the crystal, and the radio gives it up in an interrupt. */
static uint8_t crystal_users;

static uint8_t count_crystal_users(int8_t change)
{
    interrupts_off();
    const uint8_t users = crystal_users = (uint8_t)(crystal_users + change);
    if (!users) CLOCK_TASKS_HFCLKSTOP = 1;
    interrupts_on();
    return users;
}

void clock_start_crystal(void)
{
    if (count_crystal_users(1) > 1) return;
    CLOCK_EVENTS_HFCLKSTARTED = 0;
    CLOCK_TASKS_HFCLKSTART = 1;
    while (!CLOCK_EVENTS_HFCLKSTARTED) clock_sleep(RTC_COUNTS(1) / 4);
    /* Calibrates the 32 kHz oscillator against the crystal. It is otherwise a few percent off, and so would be the
     * sensor's rate as a host measures it from the board's times. */
    CLOCK_TASKS_CAL = 1;
}

void clock_stop_crystal(void) { count_crystal_users(-1); }

/* The milliseconds since start-up. Each call adds the time since the call before, so calls must be less than 512 s
 * apart, after which the RTC wraps. The application loop calls far more often than that. */
uint32_t board_millis(void)
{
    static uint32_t counted, millis, fraction; /* `fraction` is in 4096ths of a ms; one RTC count is 125 of those */
    const uint32_t now = RTC0_COUNTER;
    fraction += ((now - counted) & RTC_MASK) * 125;
    counted = now;
    millis += fraction >> 12;
    fraction &= 0xFFF;
    return millis;
}
