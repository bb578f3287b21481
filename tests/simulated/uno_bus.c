/* simavr's chip as a library, with its I2C bus handed to Python. */
#include <simavr/avr_twi.h>

#include "chip.h"

/* Gets a TWI_COND_ message. Returns the byte that is read, or whether the sensor acknowledges. */
static int (*sensor)(int condition, int address, int data, double microseconds);
static avr_cycle_count_t asleep;

static avr_irq_t *twi(int line) { return avr_io_getirq(chip.avr, AVR_IOCTL_TWI_GETIRQ(0), line); }

static void on_bus(avr_irq_t *irq, uint32_t value, void *unused)
{
    avr_twi_msg_irq_t raw = {.u.v = value};
    avr_twi_msg_t message = raw.u.twi;
    if (!(message.msg & (TWI_COND_START | TWI_COND_WRITE | TWI_COND_READ))) return;
    int answer = sensor(message.msg, message.addr, message.data, chip.avr->cycle * 1e6 / CHIP_HZ);
    bool reading = !(message.msg & TWI_COND_START) && message.msg & TWI_COND_READ;
    if (reading || answer)
        avr_raise_irq(twi(TWI_IRQ_INPUT), avr_twi_irq_msg(reading ? TWI_COND_READ : TWI_COND_ACK, message.addr, answer));
}

static void count_sleep(avr_t *avr, avr_cycle_count_t cycles) { asleep += cycles; }

void start(uint8_t *flash, uint32_t size, int (*on_i2c)(int, int, int, double))
{
    chip_start("atmega328p", flash, size);
    for (int address = 0x100; address <= chip.avr->ramend; address++) chip.avr->data[address] = 0xA5;
    chip.avr->sleep = count_sleep;
    asleep = 0;
    sensor = on_i2c;
    avr_irq_register_notify(twi(TWI_IRQ_OUTPUT), on_bus, NULL);
}

/* As when a host opens the port, on a board whose fuses point at a bootloader. */
void reset_into(uint32_t bootloader)
{
    chip.avr->pc = chip.avr->reset_pc = bootloader;
    avr_regbit_set(chip.avr, chip.avr->reset_flags.extrf);
}

void put(uint8_t byte)
{
    if (chip.input_taken == chip.input_size) chip.input_taken = chip.input_size = 0;
    chip.input[chip.input_size++] = byte;
}

/* The size of the output, or -1 after a crash. */
int run_a_millisecond(void)
{
    chip.output_size = 0;
    return chip_run_a_millisecond() ? (int)chip.output_size : -1;
}

uint8_t *output(void) { return chip.output; }
uint8_t *memory(void) { return chip.avr->data; }
double microseconds(bool only_asleep) { return (only_asleep ? asleep : chip.avr->cycle) * 1e6 / CHIP_HZ; }
