/* A 16 MHz AVR in simavr, with queues for its serial port. This runs on the desktop. */
#ifndef TINYMGM_CHIP_H
#define TINYMGM_CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

enum { CHIP_HZ = 16000000, CHIP_QUEUE = 4096 };

static struct {
    avr_t *avr;
    uint8_t input[CHIP_QUEUE], output[CHIP_QUEUE];
    uint32_t input_size, input_taken, output_size;
    bool input_paused;
} chip;

static avr_irq_t *chip_uart(int line) { return avr_io_getirq(chip.avr, AVR_IOCTL_UART_GETIRQ('0'), line); }

static void chip_on_uart(avr_irq_t *irq, uint32_t value, void *unused)
{
    (void)unused;
    if (irq->irq != UART_IRQ_OUTPUT) chip.input_paused = irq->irq == UART_IRQ_OUT_XOFF && value;
    else if (chip.output_size < CHIP_QUEUE) chip.output[chip.output_size++] = (uint8_t)value;
}

/* Replaces simavr's own sleep, which waits in real time whenever the AVR sleeps. The caller sets the pace instead. */
static void chip_skip_sleep(avr_t *avr, avr_cycle_count_t cycles) { (void)avr, (void)cycles; }

static void chip_start(const char *name, uint8_t *flash, uint32_t size)
{
    uint32_t no_flags = 0;
    chip.avr = avr_make_mcu_by_name(name);
    chip.input_size = chip.input_taken = chip.output_size = 0;
    chip.input_paused = false;
    avr_init(chip.avr);
    chip.avr->frequency = CHIP_HZ;
    chip.avr->sleep = chip_skip_sleep;
    avr_loadcode(chip.avr, flash, size, 0);
    avr_ioctl(chip.avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    for (int line = UART_IRQ_OUTPUT; line <= UART_IRQ_OUT_XOFF; line++)
        avr_irq_register_notify(chip_uart(line), chip_on_uart, NULL);
}

/* Passes on the waiting input, and runs the chip for a millisecond. False once the program has crashed or stopped. */
static bool chip_run_a_millisecond(void)
{
    while (chip.input_taken < chip.input_size && !chip.input_paused)
        avr_raise_irq(chip_uart(UART_IRQ_INPUT), chip.input[chip.input_taken++]);
    for (avr_cycle_count_t end = chip.avr->cycle + CHIP_HZ / 1000; chip.avr->cycle < end;) {
        int state = avr_run(chip.avr);
        if (state == cpu_Done || state == cpu_Crashed) return false;
    }
    return true;
}

#endif
