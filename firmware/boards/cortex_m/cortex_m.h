/* What every Cortex-M core has. */
#ifndef TINYMGM_CORTEX_M_H
#define TINYMGM_CORTEX_M_H

#include "bare.h"

#define NVIC_ENABLE REGISTER(0xE000E100)

/* A board defines its table of handlers, by interrupt number, as: INTERRUPT_HANDLERS = {...}; */
#define INTERRUPT_HANDLERS static void (*const handlers[])(void) __attribute__((section(".interrupts"), used))
/* The handler of SysTick, the core's timer. A board that starts the timer may define it; the default does nothing. */
void systick_interrupt(void);

static inline void interrupts_off(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static inline void interrupts_on(void) { __asm__ volatile("cpsie i" ::: "memory"); }
/* Turns interrupts on just long enough for the pending ones to run. Without the `isb`, a core may skip them. */
static inline void serve_interrupts(void) { __asm__ volatile("cpsie i\n isb\n cpsid i" ::: "memory"); }
/* Sleeps until an interrupt is pending, even while interrupts are off. So a caller can turn them off, check for work,
 * and then sleep, without missing one that comes in between. */
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" ::: "memory"); }

#endif
