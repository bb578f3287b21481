/* QEMU's 32-bit RISC-V virt machine. No interrupt handler ever runs: an interrupt only wakes the core from `wfi`, the
 * instruction that sleeps. */
#include "bare.h"

#define UART(offset) (*(volatile uint8_t *)(0x10000000 + (offset)))
#define UART_DATA UART(0)
#define UART_INTERRUPTS UART(1)
#define UART_FIFO UART(2)
#define UART_STATUS UART(5)
#define TIME (*(volatile uint64_t *)0x0200BFF8)
#define TIME_COMPARE (*(volatile uint64_t *)0x02004000)
#define PLIC_PRIORITY(irq) REGISTER(0x0C000000 + 4 * (irq))
#define PLIC_ENABLE REGISTER(0x0C002000)
#define PLIC_CLAIM REGISTER(0x0C200004)

enum { TICKS_PER_MS = 10000, UART_IRQ = 10 };
enum { RX_READY = 0x01, TX_EMPTY = 0x20, FIFO_OF_14 = 0xC1 };
enum { MIE_TIMER = 1 << 7, MIE_EXTERNAL = 1 << 11 };

__asm__(".pushsection .vectors, \"ax\"\n"
        "la sp, stack_top\n"
        "tail reset\n"
        ".popsection");

void board_init(void)
{
    UART_FIFO = FIFO_OF_14;
    UART_INTERRUPTS = RX_READY;
    PLIC_PRIORITY(UART_IRQ) = 1;
    PLIC_ENABLE = 1u << UART_IRQ;
    /* Lets the timer and the UART wake the core. The instruction is "csrw mie", given as numbers because assemblers
     * disagree on whether rv32imac includes it. */
    __asm__ volatile(".insn i 0x73, 1, x0, %0, 0x304" : : "r"(MIE_TIMER | MIE_EXTERNAL));
}

bool board_serial_read(uint8_t *byte)
{
    if (!(UART_STATUS & RX_READY)) return false;
    *byte = UART_DATA;
    return true;
}

void board_serial_write(uint8_t byte)
{
    while (!(UART_STATUS & TX_EMPTY)) {}
    UART_DATA = byte;
}

/* The timer's count. The core reads it in two halves, so it is read again if the upper half changed meanwhile. */
static uint64_t now(void)
{
    uint64_t time;
    do time = TIME;
    while (time >> 32 != TIME >> 32);
    return time;
}

uint32_t board_millis(void) { return (uint32_t)(now() / TICKS_PER_MS); }

void board_sleep(uint16_t milliseconds)
{
    TIME_COMPARE = now() + (uint32_t)milliseconds * TICKS_PER_MS;
    PLIC_CLAIM = PLIC_CLAIM;
    if (!(UART_STATUS & RX_READY)) __asm__ volatile("wfi");
}
