/* Empty stand-ins for the sensor and the display, for a board that has only a serial port and a clock. */
#include "board.h"

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    (void)wanted, (void)native;
    return false;
}

board_reading_t board_sensor_read(int16_t *sample)
{
    (void)sample;
    return BOARD_NO_SAMPLE;
}

void board_show(const char *text, bool prompt) { (void)text, (void)prompt; }

void board_event(uint8_t index, const char *label, uint8_t confidence) { (void)index, (void)label, (void)confidence; }
