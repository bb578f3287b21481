/* What a board supplies to the application loop. The loop calls these from app_start and app_step only. */
#ifndef TINYMGM_BOARD_H
#define TINYMGM_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Serial, 115200 baud. The host has at most 63 bytes under way: hold that many between reads. */
bool board_serial_read(uint8_t *byte); /* false at once if none is waiting */
void board_serial_write(uint8_t byte); /* may wait for room */

/* Milliseconds since any moment; wraps at 2^32. The loop takes 15 s of silence for a host that has left,
 * so an emulator must not let this run far ahead of real time. */
uint32_t board_millis(void);

/* The accelerometer. */
typedef struct {
    uint32_t rate_millihz; /* from 1 to 4,000,000 */
    uint16_t range_mg;     /* 2000 for +-2 g */
} board_sensor_t;

typedef enum {
    BOARD_NO_SAMPLE, /* none yet, or the bus failed: the loop notices a sensor that stays silent */
    BOARD_SAMPLE,
    BOARD_SAMPLE_AFTER_OVERRUN /* a good sample, but at least one before it was lost */
} board_reading_t;

/* Run at the lowest native rate and range that reach the wanted ones, or else the highest, and say which.
 * The loop resamples. False if there is no sensor; after a fault the loop calls this again every few seconds. */
bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native);
/* x, y and z in true milli-g. Does not wait. */
board_reading_t board_sensor_read(int16_t sample[3]);

/* Storage that behaves as NOR flash: an erase sets a page to ones, and the loop writes each word once per erase.
 * What it holds before the first erase does not matter. Offsets are bytes from its start, in multiples of 4.
 * A save needs a little more than the learned counts, twice over. */
uint32_t board_storage_size(void);      /* 0 if there is none: the other four are then never called */
uint32_t board_storage_page_size(void); /* a multiple of 4 */
uint32_t board_storage_read(uint32_t offset);
void board_storage_write(uint32_t offset, uint32_t word);
void board_storage_erase(uint32_t page_offset);

/* The buttons that are down now, or 0 if there are none. The loop debounces. */
#define BOARD_BUTTON_A 1u
#define BOARD_BUTTON_B 2u
uint8_t board_buttons(void);

/* Show as much of a UTF-8 text as fits: a label, "" for nothing, or one of the signs ? ! + * - = 1 2 3.
 * Called when it changes; the text, which is in RAM on an AVR, stays valid until the next call. */
void board_show(const char *text);

/* Nothing is left to do. Return when a serial byte arrives, and soon enough not to miss a sample or a
 * press: within half the sensor's period and 20 ms. Returning at once is allowed. */
void board_sleep(void);

#ifdef __cplusplus
}
#endif

#endif
