/* Empty stand-ins for the buttons and the storage. A host can still teach the board, but a reset loses the lessons. */
#include "board.h"

uint8_t board_buttons(void) { return 0; }

uint32_t board_storage_size(void) { return 0; }
uint32_t board_journal_size(void) { return 0; }
uint32_t board_storage_page_size(void) { return 4; }
uint32_t board_storage_read(uint32_t offset) { return (void)offset, 0; }
void board_storage_write(uint32_t offset, uint32_t word) { (void)offset, (void)word; }
bool board_storage_erase(uint32_t page_offset) { return (void)page_offset, true; }
