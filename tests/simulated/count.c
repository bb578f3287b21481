/* A unicorn hook that counts Thumb instructions. It is in C because one in Python would be a hundred times slower. */
#include <stdint.h>

typedef struct {
    const uint8_t *flash;
    uint64_t count, block_start, block_end;
} counter_t;

/* Unicorn does not report the instructions that an IT block skips, so a whole block is counted at its IT. */
void count_instruction(void *core, uint64_t address, uint32_t size, counter_t *counter)
{
    (void)core, (void)size;
    if (address > counter->block_start && address < counter->block_end) return;
    counter->count++;
    counter->block_end = 0;
    if (counter->flash[address + 1] != 0xBF || !(counter->flash[address] & 0xF)) return;
    counter->block_start = address;
    counter->block_end = address + 2;
    for (unsigned mask = counter->flash[address] & 0xFu; mask & 0xF; mask <<= 1, counter->count++)
        counter->block_end += counter->flash[counter->block_end + 1] >= 0xE8 ? 4 : 2;
}
