/* Storage that notes every write and erase, so that a test can replay a save up to any point. */
#include "board.h"

uint32_t words[1024], storage_size, page_size, worn_out_bits;
struct {
    uint32_t erase, offset, word;
} operations[1024];
uint32_t operation_count;

static void note(uint32_t erase, uint32_t offset, uint32_t word)
{
    operations[operation_count].erase = erase;
    operations[operation_count].offset = offset;
    operations[operation_count++].word = word;
}

uint32_t board_storage_size(void) { return storage_size; }
uint32_t board_storage_page_size(void) { return page_size; }
uint32_t board_storage_read(uint32_t offset) { return words[offset / 4]; }

void board_storage_write(uint32_t offset, uint32_t word)
{
    note(0, offset, word);
    words[offset / 4] &= word | worn_out_bits;
}

bool board_storage_erase(uint32_t page_offset)
{
    note(1, page_offset, 0);
    for (uint32_t i = 0; i < page_size / 4; i++) words[page_offset / 4 + i] = UINT32_MAX;
    return true;
}
