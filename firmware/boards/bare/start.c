/* Start-up without an operating system: prepares the RAM and the board, and then runs the application loop. */
#include <stddef.h>

#include "app.h"
#include "bare.h"

/* Compilers emit calls to memcpy and memset even where there is no C library, so both are defined here. `volatile`
 * stops the compiler from turning their own loops into such calls. */
void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    for (size_t i = 0; i < size; i++) ((volatile uint8_t *)to)[i] = (uint8_t)value;
    return to;
}

void reset(void)
{
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    for (volatile uint32_t *word = bss_start; word != bss_end; word++) *word = 0;
    board_init();
    app_start();
    for (;;) app_step();
}
