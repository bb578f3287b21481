/* TIMER0 counts microseconds freely, so no time is lost while a flash erase stalls the core. */
#include "nrf5.h"

#define CRYSTAL_START REGISTER(0x40000000)
#define CRYSTAL_STARTED REGISTER(0x40000100)
#define TIMER(offset) REGISTER(0x40008000 + (offset))
#define TIMER_START TIMER(0x000)
#define TIMER_CAPTURE0 TIMER(0x040)
#define TIMER_COMPARE1 TIMER(0x144)
#define TIMER_INTENSET TIMER(0x304)
#define TIMER_BITMODE TIMER(0x508)
#define TIMER_PRESCALER TIMER(0x510)
#define TIMER_CC0 TIMER(0x540)
#define TIMER_CC1 TIMER(0x544)

enum { BITS_32 = 3, ONE_MHZ = 4, COMPARE1_INTERRUPT = 1 << 17 };

static volatile uint32_t tick_us = LONGEST_TICK_US, ticks, millis;

static uint32_t micros(void)
{
    TIMER_CAPTURE0 = 1;
    return TIMER_CC0;
}

void clock_start(void)
{
    CRYSTAL_STARTED = 0; /* the internal oscillator is too far off for a UART */
    CRYSTAL_START = 1;
    while (!CRYSTAL_STARTED) {}
    TIMER_BITMODE = BITS_32;
    TIMER_PRESCALER = ONE_MHZ;
    TIMER_CC1 = tick_us;
    TIMER_INTENSET = COMPARE1_INTERRUPT;
    TIMER_START = 1;
}

bool clock_interrupt(void)
{
    static uint32_t counted_us;
    if (!take_event(&TIMER_COMPARE1)) return false;
    uint32_t now;
    do { /* a moment that has passed before it is set would come again only after 71 minutes */
        now = micros();
        TIMER_CC1 = now + tick_us;
    } while (micros() - now >= tick_us);
    for (; now - counted_us >= 1000; counted_us += 1000) millis++;
    ticks++;
    return true;
}

void clock_set_tick(uint32_t microseconds) { tick_us = microseconds; }
uint32_t clock_ticks(void) { return ticks; }
uint32_t board_millis(void) { return millis; }
