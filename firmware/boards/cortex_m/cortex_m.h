/* What every Cortex-M core has. */
#ifndef TINYMGM_CORTEX_M_H
#define TINYMGM_CORTEX_M_H

#include "bare.h"

#define NVIC_ENABLE REGISTER(0xE000E100)

/* The board's one handler, for SysTick and the first 16 interrupts. */
void board_interrupt(void);

static inline void interrupts_off(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static inline void interrupts_on(void) { __asm__ volatile("cpsie i" ::: "memory"); }
/* Wakes on a pending interrupt even while they are off, so that checking and sleeping leave no gap. */
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" ::: "memory"); }

#endif
