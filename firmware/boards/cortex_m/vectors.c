#include "cortex_m.h"

#define AIRCR REGISTER(0xE000ED0C)

/* Restarts the chip. A wearable that restarts is of more use than one that hangs, and the host reports the restart. */
static void fault(void)
{
    AIRCR = 0x05FA0004;
    for (;;) {}
}

/* The first code to run. A chip that must be prepared before its RAM is used defines its own `entry`, which ends by
 * jumping to `reset`. */
__attribute__((weak)) void entry(void) { reset(); }

__attribute__((weak)) void systick_interrupt(void) {}

/* The core's own part of the vector table. The linker puts the board's INTERRUPT_HANDLERS straight after it. */
static const struct {
    uint32_t *stack;
    void (*exceptions[15])(void);
} vectors __attribute__((section(".vectors"), used)) = {
    stack_top,
    {
        entry, fault, fault,
/* The handlers of memory, bus and usage faults. Without them, a micro:bit v2 refuses the image as a v1's. */
#if __ARM_ARCH >= 7
        fault, fault, fault,
#endif
        [14] = systick_interrupt,
    },
};
