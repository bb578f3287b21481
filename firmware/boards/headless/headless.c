/* For a machine that has nothing but a serial port and a clock. */
#include "board.h"

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    (void)wanted, (void)native;
    return false;
}

board_reading_t board_sensor_read(int16_t sample[3])
{
    (void)sample;
    return BOARD_NO_SAMPLE;
}

void board_show(const char *text) { (void)text; }
