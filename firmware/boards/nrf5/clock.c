/* Time comes from the RTC and the chip's own 32 kHz oscillator, which draw about a microamp and need no crystal.
 * The RTC counts on while a flash erase stalls the core. */
#include "nrf5.h"

enum { SLEEP_ALARM = 1 << 16, BUS_ALARM = 1 << 18 }; /* COMPARE0 and COMPARE2, in INTENSET */

void clock_start(void)
{
    CLOCK_EVENTS_LFCLKSTARTED = 0;
    CLOCK_TASKS_LFCLKSTART = 1;
    while (!CLOCK_EVENTS_LFCLKSTARTED) {} /* This takes under a millisecond, and there is no clock to sleep by yet. */
    RTC0_INTENSET = SLEEP_ALARM | (NRF51 ? BUS_ALARM : 0);
    RTC0_TASKS_START = 1;
}

static bool never(void) { return false; }

void clock_sleep(uint32_t counts) { sleep_until(never, counts); }

void clock_start_crystal(void)
{
    CLOCK_EVENTS_HFCLKSTARTED = 0;
    CLOCK_TASKS_HFCLKSTART = 1;
    while (!CLOCK_EVENTS_HFCLKSTARTED) clock_sleep(RTC_COUNTS(1) / 4);
    /* The 32 kHz oscillator is a few percent off until it is calibrated, and a host measures the sensor's rate by it. */
    CLOCK_TASKS_CAL = 1;
}

void clock_stop_crystal(void) { CLOCK_TASKS_HFCLKSTOP = 1; }

/* Adds up the RTC's counts since the last call. The RTC wraps every 512 s, and the loop calls this far more often. */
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
