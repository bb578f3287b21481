/* The 5 by 5 LEDs, lit one row of pins at a time from the interrupt of the real-time counter (RTC). A text shows its
 * first letter, and scrolls by if there is more. Then the LEDs go dark, unless it is a prompt for someone at the
 * buttons, which repeats. An event starts with a blink, in which all the LEDs are lit for a moment. */
#include "font.h"
#include "nrf5.h"

enum { MOST_LETTERS = 24, LETTER_WIDTH = 6, COMPARE1_INTERRUPT = 1 << 17 };
/* A turn is the time for which one row is lit. */
enum { TURN_MS = 3, BLINK_TURNS = 100 / TURN_MS, LONE_LETTER_TURNS = 3000 / TURN_MS };
enum { FIRST_LETTER_TURNS = 800 / TURN_MS, STEP_TURNS = 120 / TURN_MS };

static const uint8_t row_pins[] = ROW_PINS, column_pins[] = COLUMN_PINS;
static const uint8_t pixels[5][5] = PIXELS;

static uint32_t matrix_pins[GPIO_PORTS], high_pins[sizeof row_pins][GPIO_PORTS];
static uint8_t letters[MOST_LETTERS], letter_count;
static bool is_prompt, blinks;
static uint32_t next_column; /* the column of the text that the next picture has at its left edge */
static uint32_t turns_left;  /* turns until the next picture is drawn */

static void flip(uint32_t *ports, uint8_t pin) { ports[pin / 32] ^= 1u << pin % 32; }

/* Works out which pins are high in each row's turn, for the text or for `all` the LEDs. An LED is lit while its row is
 * high and its column low. */
static void draw(bool all)
{
    for (uint32_t row = 0; row < sizeof row_pins; row++) {
        for (uint32_t port = 0; port < GPIO_PORTS; port++) high_pins[row][port] = matrix_pins[port];
        for (uint32_t other = 0; other < sizeof row_pins; other++)
            if (other != row) flip(high_pins[row], row_pins[other]);
    }
    for (uint32_t x = 0; x < 5; x++) {
        uint32_t letter = (next_column + x) / LETTER_WIDTH, column = (next_column + x) % LETTER_WIDTH;
        for (uint32_t y = 0; y < 5; y++)
            if (all || (letter < letter_count && font[letters[letter]][y] << column & 0x10))
                flip(high_pins[pixels[y][x] >> 4], column_pins[pixels[y][x] & 0xF]);
    }
}

/* Draws the blink, or the text scrolled on by a column, and sets how long it stays. False if nothing is left. */
static bool draw_next_picture(void)
{
    const uint32_t columns = letter_count > 1 ? letter_count * (uint32_t)LETTER_WIDTH : letter_count;
    if (is_prompt && next_column == columns) next_column = 0;
    if (!blinks && next_column == columns) return false;
    draw(blinks);
    if (blinks) turns_left = BLINK_TURNS;
    else if (next_column++) turns_left = STEP_TURNS;
    else turns_left = letter_count > 1 ? FIRST_LETTER_TURNS : LONE_LETTER_TURNS;
    blinks = false;
    return true;
}

static void claim(const uint8_t *pins, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        flip(matrix_pins, pins[i]);
        pin_configure(pins[i], LED_PIN_MODE);
    }
}

void matrix_start(void)
{
    claim(row_pins, sizeof row_pins);
    claim(column_pins, sizeof column_pins);
}

void matrix_stop(void)
{
    RTC0_INTENCLR = COMPARE1_INTERRUPT;
    RTC0_EVENTS_COMPARE1 = 0;
    for (uint32_t port = 0; port < GPIO_PORTS; port++) GPIO_OUTCLR(port) = matrix_pins[port];
}

static void set_alarm(void) { RTC0_CC1 = (RTC0_COUNTER + RTC_COUNTS(TURN_MS)) & RTC_MASK; }

void matrix_interrupt(void)
{
    static uint32_t row;
    if (!turns_left && !draw_next_picture()) {
        matrix_stop();
        return;
    }
    turns_left--;
    if (++row == sizeof row_pins) row = 0;
    for (uint32_t port = 0; port < GPIO_PORTS; port++) {
        GPIO_OUTCLR(port) = matrix_pins[port] & ~high_pins[row][port];
        GPIO_OUTSET(port) = high_pins[row][port];
    }
    set_alarm();
}

/* Shows the text from its start. Call with interrupts off. */
static void restart(void)
{
    next_column = turns_left = 0;
    set_alarm();
    RTC0_INTENSET = COMPARE1_INTERRUPT;
}

void matrix_wake(void)
{
    interrupts_off();
    restart();
    interrupts_on();
}

void board_show(const char *text, bool prompt)
{
    uint8_t found[MOST_LETTERS], count = 0;
    for (; *text && count < MOST_LETTERS; text++)
        /* UTF-8's continuation bytes are skipped, so that each character gives one letter. */
        if ((*text & 0xC0) != 0x80) found[count++] = font_index(*text);
    /* Interrupts may be off only briefly, because the UART holds just six received bytes. */
    interrupts_off();
    for (letter_count = 0; letter_count < count; letter_count++) letters[letter_count] = found[letter_count];
    is_prompt = prompt;
    restart();
    interrupts_on();
}

void board_event(uint8_t index, const char *label, uint8_t confidence)
{
    (void)index, (void)label, (void)confidence;
    interrupts_off();
    blinks = true;
    restart();
    interrupts_on();
}
