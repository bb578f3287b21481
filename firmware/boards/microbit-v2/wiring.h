/* The pins of the micro:bit v2, whose processor is an nRF52833. */
#ifndef TINYMGM_WIRING_H
#define TINYMGM_WIRING_H

#define NRF51 0

enum { CORE_MHZ = 64, GPIO_PORTS = 2 };
enum { PIN_TX = 6, PIN_RX = 32 + 8, PIN_SCL = 8, PIN_SDA = 16, PIN_BUTTON_A = 14, PIN_BUTTON_B = 23 };

#define LED_PIN_MODE (PIN_OUTPUT | PIN_HIGH_DRIVE) /* the mode that the micro:bit's own runtime gives the LEDs' pins */
#define ROW_PINS {21, 22, 15, 24, 19}
#define COLUMN_PINS {28, 11, 31, 32 + 5, 30}
#define LINE(row) {0x##row##0, 0x##row##1, 0x##row##2, 0x##row##3, 0x##row##4}
#define PIXELS {LINE(0), LINE(1), LINE(2), LINE(3), LINE(4)}

#endif
