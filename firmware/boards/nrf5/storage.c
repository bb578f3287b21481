/* The storage for what the board is taught, which is the last pages of the chip's flash. */
#include "nrf5.h"

#define STORED(offset) REGISTER((uintptr_t)storage_start + (offset))

enum { READ_ONLY, WRITE, ERASE };

static void enter(uint32_t mode)
{
    /* The barriers keep writes to flash and to its controller (NVMC) in order, as the two are on different buses. */
    __asm__ volatile("dsb" ::: "memory");
    while (!NVMC_READY) {}
    NVMC_CONFIG = mode;
    __asm__ volatile("dsb" ::: "memory");
}

uint32_t board_storage_size(void) { return (uintptr_t)storage_end - (uintptr_t)storage_start; }
uint32_t board_storage_page_size(void) { return (uintptr_t)storage_page_size; }
uint32_t board_storage_read(uint32_t offset) { return STORED(offset); }

void board_storage_write(uint32_t offset, uint32_t word)
{
    enter(WRITE);
    STORED(offset) = word;
    enter(READ_ONLY);
}

void board_storage_erase(uint32_t page_offset)
{
    enter(ERASE);
    NVMC_ERASEPAGE = (uintptr_t)&STORED(page_offset);
    enter(READ_ONLY);
}
