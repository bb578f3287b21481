/* Bare metal: what start.c and a board without an operating system share. */
#ifndef TINYMGM_BARE_H
#define TINYMGM_BARE_H

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Where the variables, the stack and the storage lie. The linker script defines these names, and only their addresses
 * have meaning: the address of storage_page_size is the size of a page, in bytes. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
extern uint32_t journal_start[], storage_start[], storage_end[], key_start[], storage_page_size[];

void reset(void);      /* the first C to run; it needs only a stack */
void board_init(void); /* sets the board up before the loop starts */

#endif
