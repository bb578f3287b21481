/* The store and the journal, in the flash that the program leaves free. The linker script lays them out. */
#include "nrf5.h"

enum { READ_ONLY, WRITE, ERASE };

static void enter(uint32_t mode)
{
    /* The barriers keep writes to flash and to its controller (NVMC) in order, as the two are on different buses. */
    __asm__ volatile("dsb" ::: "memory");
    while (!NVMC_READY) {}
    NVMC_CONFIG = mode;
    __asm__ volatile("dsb" ::: "memory");
}

void flash_write(uintptr_t address, uint32_t word)
{
    enter(WRITE);
    REGISTER(address) = word;
    enter(READ_ONLY);
}

void flash_erase(uintptr_t page_address)
{
    enter(ERASE);
    NVMC_ERASEPAGE = page_address;
    enter(READ_ONLY);
}

uint32_t board_storage_size(void) { return (uintptr_t)storage_end - (uintptr_t)storage_start; }
uint32_t board_journal_size(void) { return (uintptr_t)storage_start - (uintptr_t)journal_start; }
uint32_t board_storage_page_size(void) { return (uintptr_t)storage_page_size; }

static uintptr_t address_of(uint32_t offset)
{
    const uint32_t store = board_storage_size();
    return offset < store ? (uintptr_t)storage_start + offset : (uintptr_t)journal_start + (offset - store);
}

uint32_t board_storage_read(uint32_t offset) { return REGISTER(address_of(offset)); }
void board_storage_write(uint32_t offset, uint32_t word) { flash_write(address_of(offset), word); }

bool board_storage_erase(uint32_t page_offset)
{
#if NRF51
    flash_erase(address_of(page_offset));
    return true;
#else
    /* A whole erase stalls an nRF52833 for 87.5 ms, which at 400 Hz is longer than the sensor's FIFO lasts. */
    enum { PART_MS = 10, PARTS = 9 };
    static uint32_t page, parts_left;
    if (!parts_left || page != page_offset) parts_left = PARTS;
    page = page_offset;
    enter(ERASE);
    NVMC_ERASEPAGEPARTIALCFG = PART_MS;
    NVMC_ERASEPAGEPARTIAL = address_of(page_offset);
    enter(READ_ONLY);
    return !--parts_left;
#endif
}
