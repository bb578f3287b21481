/* The 5 by 5 LEDs, one row of pins a tick. A text shows its first letter, then scrolls if there is more. */
#include "font.h"
#include "nrf5.h"

enum { MOST_LETTERS = 24, LETTER_WIDTH = 6, FIRST_LETTER_MS = 800, STEP_MS = 120 };

static const uint8_t row_pins[] = ROW_PINS, column_pins[] = COLUMN_PINS;
static const uint8_t pixels[5][5] = PIXELS;

static uint32_t matrix_pins[GPIO_PORTS], high_pins[sizeof row_pins][GPIO_PORTS];
static uint8_t letters[MOST_LETTERS], letter_count;
static uint32_t scrolled, drawn_at_ms;
static bool changed;

static void flip(uint32_t *ports, uint8_t pin) { ports[pin / 32] ^= 1u << pin % 32; }

/* An LED is lit while its row is high and its column low. */
static void draw(void)
{
    for (uint32_t row = 0; row < sizeof row_pins; row++) {
        for (uint32_t port = 0; port < GPIO_PORTS; port++) high_pins[row][port] = matrix_pins[port];
        for (uint32_t other = 0; other < sizeof row_pins; other++)
            if (other != row) flip(high_pins[row], row_pins[other]);
    }
    for (uint32_t x = 0; x < 5; x++) {
        uint32_t letter = (scrolled + x) / LETTER_WIDTH, column = (scrolled + x) % LETTER_WIDTH;
        for (uint32_t y = 0; y < 5 && letter < letter_count; y++)
            if (font[letters[letter]][y] << column & 0x10)
                flip(high_pins[pixels[y][x] >> 4], column_pins[pixels[y][x] & 0xF]);
    }
    drawn_at_ms = board_millis();
    changed = false;
}

static void claim(const uint8_t *pins, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        flip(matrix_pins, pins[i]);
        pin_configure(pins[i], PIN_OUTPUT);
    }
}

void matrix_start(void)
{
    claim(row_pins, sizeof row_pins);
    claim(column_pins, sizeof column_pins);
    changed = true;
}

void matrix_tick(void)
{
    static uint32_t row;
    if (letter_count > 1 && board_millis() - drawn_at_ms >= (scrolled ? STEP_MS : FIRST_LETTER_MS) && !changed) {
        if (++scrolled == letter_count * (uint32_t)LETTER_WIDTH) scrolled = 0;
        changed = true;
    }
    if (changed) draw();
    if (++row == sizeof row_pins) row = 0;
    for (uint32_t port = 0; port < GPIO_PORTS; port++) {
        GPIO_OUTCLR(port) = matrix_pins[port] & ~high_pins[row][port];
        GPIO_OUTSET(port) = high_pins[row][port];
    }
}

void board_show(const char *text)
{
    uint8_t found[MOST_LETTERS], count = 0;
    for (; *text && count < MOST_LETTERS; text++)
        if ((*text & 0xC0) != 0x80) found[count++] = font_index(*text); /* one per UTF-8 character */
    interrupts_off(); /* briefly: the UART holds only six bytes */
    for (letter_count = 0; letter_count < count; letter_count++) letters[letter_count] = found[letter_count];
    scrolled = 0;
    changed = true;
    interrupts_on();
}
