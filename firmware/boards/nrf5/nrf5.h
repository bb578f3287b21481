/* The drivers that both micro:bits share. wiring.h, in each board's folder, says what differs. */
#ifndef TINYMGM_NRF5_H
#define TINYMGM_NRF5_H

#include "cortex_m.h"
#include "registers.h"

/* The modes of a pin. A pin's number is 32 * port + pin. */
enum {
    PIN_INPUT = 0,
    PIN_OUTPUT = 3,
    PIN_PULL_DOWN = 0x4,
    PIN_PULL_UP = 0xC,
    PIN_HIGH_DRIVE = 0x300,
    PIN_OPEN_DRAIN_INPUT = 0x60C,
    PIN_OPEN_DRAIN_OUTPUT = 0x60D,
    PIN_WAKES_WHEN_LOW = 0x30000
};

static inline void pin_configure(uint32_t pin, uint32_t mode) { GPIO_PIN_CNF(pin / 32, pin % 32) = mode; }
static inline void pin_raise(uint32_t pin) { GPIO_OUTSET(pin / 32) = 1u << pin % 32; }
static inline void pin_lower(uint32_t pin) { GPIO_OUTCLR(pin / 32) = 1u << pin % 32; }
static inline bool pin_is_high(uint32_t pin) { return GPIO_IN(pin / 32) >> pin % 32 & 1; }

/* Returns whether one of the chip's EVENTS registers is set, and clears it. Reading it back makes the write take effect
 * before an interrupt handler returns, so that the interrupt does not come again. */
static inline bool take_event(volatile uint32_t *event)
{
    if (!*event) return false;
    *event = 0;
    (void)*event;
    return true;
}

/* Keeps the core busy for at least this long, since a turn of the loop takes four cycles or more. Only start-up and
 * the repair of a stuck bus use it. */
static inline void spin_us(uint32_t microseconds)
{
    for (volatile uint32_t turns = microseconds * CORE_MHZ / 4; turns; turns--) {}
}

/* The real-time counter (RTC) has 24 bits, and counts 32,768 times a second. */
#define RTC_MASK 0xFFFFFFu
#define RTC_COUNTS(milliseconds) ((uint32_t)(milliseconds) * 4194u >> 7) /* 4194 / 128 is about 32.77 counts a ms */
/* The fewest counts ahead that an alarm may be set, as the RTC can miss one set for its very next count. A wait of two
 * counts lasts 30 us or more. */
#define RTC_FEWEST_COUNTS 2u

/* The RTC's interrupt sets this when the alarm of sleep_until rings. */
extern volatile bool alarm_rang;

/* Sleeps until `done` returns true, or for `counts` of the RTC at most. Returns what `done` last said.
 * `done` runs with interrupts off, and some interrupt must come when its answer changes. */
static inline __attribute__((always_inline)) bool sleep_until(bool (*done)(void), uint32_t counts)
{
    bool is_done;
    interrupts_off();
    const uint32_t start = RTC0_COUNTER;
    RTC0_CC0 = (start + counts + 1) & RTC_MASK;
    alarm_rang = false;
    /* The alarm that rings may be that of an earlier call, so the counter must agree that the time is up. */
    while (!(is_done = done()) && !(alarm_rang && ((RTC0_COUNTER - start) & RTC_MASK) >= counts)) {
        wait_for_interrupt();
        serve_interrupts();
    }
    interrupts_on();
    return is_done;
}

void clock_start(void);
void clock_sleep(uint32_t counts);
/* The crystal runs until each call of clock_start_crystal has had its clock_stop_crystal. */
void clock_start_crystal(void);
void clock_stop_crystal(void);

/* The serial port. To save power, the UART and its crystal stop 15 s after the latest byte, until uart_wake. */
void uart_start(void);
void uart_wake(void);
void uart_stop(void);
void uart_stop_if_quiet(void);
bool uart_is_on(void);
bool uart_has_input(void);
void uart_interrupt(void);

void twi_start(void);
/* Writes some bytes to the I2C chip at `address`, and then reads some. Either count may be zero. False if the chip does
 * not answer. (TWI is Nordic's name for I2C.) */
bool twi_transfer(uint8_t address, const uint8_t *sent, uint8_t sent_count, uint8_t *received, uint8_t received_count);
void twi_interrupt(void);
void twi_resume(void);

void accelerometer_stop(void);

void flash_write(uintptr_t address, uint32_t word);
void flash_erase(uintptr_t page_address);

void matrix_start(void);
/* Shows the latest text again, from its start. */
void matrix_wake(void);
void matrix_stop(void);
void matrix_interrupt(void);

void radio_interrupt(void); /* only in firmware that broadcasts */

/* Each board's power.c defines these. On a v2, power_check switches the board off if its reset button was held. */
void power_start(void);
void power_check(void);
bool power_from_usb(void); /* as power_check last found it */

#endif
