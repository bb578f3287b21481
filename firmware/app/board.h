/* What a board supplies to the application loop. The loop calls these from app_start and app_step only. */
#ifndef TINYMGM_BOARD_H
#define TINYMGM_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The serial port, at 115200 baud. It must buffer 63 received bytes, the most that a host sends before it waits. A port
 * may switch itself off while it is quiet, and lose the request that wakes it: the host sends that again. */
bool board_serial_read(uint8_t *byte); /* returns false at once if no byte is waiting */
void board_serial_write(uint8_t byte); /* may wait for room */

/* Milliseconds since any fixed moment, wrapping at 2^32. After 15 s without a request the loop assumes that the host
 * has left, so an emulator must not let this clock run far ahead of real time. */
uint32_t board_millis(void);

/* How a sensor keeps its readings until they are fetched. The loop chooses from this when to ask for them. */
typedef enum {
    BOARD_ASK_ANY_TIME, /* asking costs nothing, so the loop asks at every step */
    BOARD_KEEPS_ONE,    /* each reading replaces the one before */
    BOARD_KEEPS_MANY    /* it has a FIFO of 32 readings or more */
} board_keeping_t;

/* A motion sensor's settings. Its channels are either 3, the acceleration along x, y and z in milli-g (1000 is 1 g), or
 * 6, which add a gyroscope's three in milli-rad/s. */
typedef struct {
    uint32_t rate_millihz; /* readings in 1,000 seconds; must be above zero */
    uint16_t range_mg;     /* 2000 for +-2 g */
    uint8_t channels;
    board_keeping_t keeping;
} board_sensor_t;

typedef enum {
    BOARD_NO_SAMPLE, /* none yet, or the bus failed: the loop notices a sensor that stays silent */
    BOARD_SAMPLE,
    BOARD_SAMPLE_AFTER_OVERRUN, /* a good sample, but at least one before it was lost */
    BOARD_START_AGAIN           /* no sample: the board wants other settings, and so board_sensor_start */
} board_reading_t;

/* Starts the sensor at its lowest rate and range that reach the wanted ones, or else at its highest, and with no more
 * than the wanted channels. Fills `native` with what it chose; the loop resamples. False if there is no sensor.
 * After a fault the loop calls this again every few seconds. */
bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native);
/* Fetches the oldest reading, with a value for each native channel. It does not wait for one. */
board_reading_t board_sensor_read(int16_t *sample);

/* Storage that behaves as NOR flash: an erase sets a page to ones, and the loop writes each word once per erase. What
 * it holds before the first erase does not matter. Offsets are bytes from its start, in multiples of 4. First comes the
 * store, with room for two saves, each a little larger than the model's counts. The journal's pages follow. */
uint32_t board_storage_size(void);      /* the store's bytes, or 0 */
uint32_t board_journal_size(void);      /* the journal's bytes, or 0 */
uint32_t board_storage_page_size(void); /* in bytes, and a multiple of 4 */
uint32_t board_storage_read(uint32_t offset);
void board_storage_write(uint32_t offset, uint32_t word);
/* An erase may be done in parts, to stall the core for less long. False if it must be called again to go on. */
bool board_storage_erase(uint32_t page_offset);

/* board_buttons returns these bits for the buttons that are down now, or 0 if none is. The loop debounces them. */
#define BOARD_BUTTON_A 1u
#define BOARD_BUTTON_B 2u
uint8_t board_buttons(void);

/* Shows as much of a UTF-8 text as fits: a label, "" for nothing, or one of the signs ? ! + * - = 1 2 3 X R.
 * The loop calls this when the text changes. The text, which is in RAM on an AVR, stays valid until the next call.
 * The board may go dark after a few seconds, unless the text is a prompt for someone who is using the buttons. */
void board_show(const char *text, bool prompt);

/* Called once for every event, after board_show, even if it has the class of the event before. */
void board_event(uint8_t index, const char *label, uint8_t confidence);

/* Only firmware that broadcasts its events needs these three. The identity is the board's address, key and counter. The
 * board first adopts the key and counter that are `given`, unless that is null. */
#define BOARD_IDENTITY_SIZE 26
#define BOARD_SECRET_SIZE 20
void board_broadcast_start(void);
void board_broadcast(uint8_t index, uint8_t confidence);
void board_broadcast_identity(const uint8_t *given, uint8_t identity[BOARD_IDENTITY_SIZE]);

/* Sleeps for up to this long, as the loop has nothing to do. Return sooner when a serial byte arrives or a button goes
 * down. Returning at once is allowed. */
void board_sleep(uint16_t milliseconds);

#ifdef __cplusplus
}
#endif

#endif
