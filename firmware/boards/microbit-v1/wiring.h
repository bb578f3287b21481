/* The pins of the micro:bit v1, whose processor is an nRF51822. */
#ifndef TINYMGM_WIRING_H
#define TINYMGM_WIRING_H

#define NRF51 1

enum { CORE_MHZ = 16, GPIO_PORTS = 1 };
enum { PIN_TX = 24, PIN_RX = 25, PIN_SCL = 0, PIN_SDA = 30, PIN_BUTTON_A = 17, PIN_BUTTON_B = 26 };

#define LED_PIN_MODE PIN_OUTPUT
#define ROW_PINS {13, 14, 15}
#define COLUMN_PINS {4, 5, 6, 7, 8, 9, 10, 11, 12}
/* How each pixel is wired: the first hex digit is an index into ROW_PINS, and the second into COLUMN_PINS. */
#define PIXELS                       \
    {{0x00, 0x13, 0x01, 0x14, 0x02}, \
     {0x23, 0x24, 0x25, 0x26, 0x27}, \
     {0x11, 0x08, 0x12, 0x28, 0x10}, \
     {0x07, 0x06, 0x05, 0x04, 0x03}, \
     {0x22, 0x16, 0x20, 0x15, 0x21}}

#endif
