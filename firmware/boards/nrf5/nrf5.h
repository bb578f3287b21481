/* The drivers that both micro:bits share. wiring.h, in each board's folder, says what differs. */
#ifndef TINYMGM_NRF5_H
#define TINYMGM_NRF5_H

#include "cortex_m.h"
#include "wiring.h"

/* A pin's number is 32 * port + pin. */
#define GPIO(port, offset) REGISTER(0x50000000u + 0x300u * (port) + (offset))
#define GPIO_OUTSET(port) GPIO(port, 0x508)
#define GPIO_OUTCLR(port) GPIO(port, 0x50C)
#define GPIO_IN(port) GPIO(port, 0x510)

enum { PIN_INPUT = 0, PIN_OUTPUT = 3, PIN_OPEN_DRAIN_INPUT = 0x60C, PIN_OPEN_DRAIN_OUTPUT = 0x60D };

static inline void pin_configure(uint32_t pin, uint32_t mode) { GPIO(pin / 32, 0x700 + 4 * (pin % 32)) = mode; }
static inline void pin_raise(uint32_t pin) { GPIO_OUTSET(pin / 32) = 1u << pin % 32; }
static inline void pin_lower(uint32_t pin) { GPIO_OUTCLR(pin / 32) = 1u << pin % 32; }
static inline bool pin_is_high(uint32_t pin) { return GPIO_IN(pin / 32) >> pin % 32 & 1; }

/* Clears the event if it has come. Reading it back lets the write land before a handler returns. */
static inline bool take_event(volatile uint32_t *event)
{
    if (!*event) return false;
    *event = 0;
    (void)*event;
    return true;
}

/* One timer tick wakes the core, moves the display on by a row, and paces the sensor's polling. */
enum { LONGEST_TICK_US = 3000 };
void clock_start(void);
bool clock_interrupt(void); /* true on a tick */
void clock_set_tick(uint32_t microseconds);
uint32_t clock_ticks(void);

void uart_start(void);
void uart_interrupt(void);
bool uart_has_input(void);

void twi_start(void);

void matrix_start(void);
void matrix_tick(void);

#endif
