/* Feeds avr_main.c the samples on standard input. For each it prints the cycles, the answer and the stack's depth. */
#include <simavr/sim_avr.h>
#include <simavr/sim_core.h>
#include <simavr/sim_elf.h>
#include <simavr/sim_io.h>
#include <stdio.h>
#include <stdlib.h>

enum { GPIOR0 = 0x3E, GPIOR1 = 0x4A, GPIOR2 = 0x4B };

static avr_cycle_count_t began;
static int stack_before, stack_lowest;

static uint8_t feed(avr_t *avr, avr_io_addr_t address, void *unused)
{
    const int byte = getchar();
    if (byte == EOF) exit(0);
    return (uint8_t)byte;
}

static void mark(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused)
{
    if (address == GPIOR2) fprintf(stderr, "%d %d %d\n", (int)(avr->cycle - began), (int8_t)value, stack_before - stack_lowest);
    began = avr->cycle;
    stack_before = stack_lowest = _avr_sp_get(avr);
}

int main(int count, char **arguments)
{
    static elf_firmware_t firmware;
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    if (count != 2 || elf_read_firmware(arguments[1], &firmware) || avr_init(avr)) return 1;
    avr_load_firmware(avr, &firmware);
    avr_register_io_read(avr, GPIOR1, feed, NULL);
    avr_register_io_write(avr, GPIOR0, mark, NULL);
    avr_register_io_write(avr, GPIOR2, mark, NULL);
    /* The stack pointer changes a byte at a time, so only a value that lasts three instructions is real. */
    for (int previous = 0, steady = 0; avr_run(avr) != cpu_Crashed; previous = _avr_sp_get(avr)) {
        steady = _avr_sp_get(avr) == previous ? steady + 1 : 0;
        if (steady > 2 && previous < stack_lowest) stack_lowest = previous;
    }
    return 1;
}
