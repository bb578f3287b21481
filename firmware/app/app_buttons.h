/* Teaching with the buttons alone: A chooses a class, B teaches it, both held forget it. See docs/live.md. */
#ifndef TINYMGM_APP_BUTTONS_H
#define TINYMGM_APP_BUTTONS_H

#include <stdint.h>

/* What the display shows: a class's number, or a sign. */
#define APP_SIGN(character) ((uint8_t)(0x80 | (character)))
#define APP_BLANK APP_SIGN(0)

/* Gives up whatever is under way. */
void app_buttons_reset(void);
/* What to show, or APP_BLANK while the buttons are not in use. */
uint8_t app_buttons_step(void);
/* The class that is being taught now, or APP_NO_CLASS. */
int app_buttons_lesson(void);

#endif
