/* What a wearer can do with the buttons alone. To teach, A chooses a class, B starts a lesson for it, and holding both
 * makes the model forget that class's lessons. While no class is chosen, holding B or tapping both asks the journal
 * for a clip. See docs/boards.md. */
#ifndef TINYMGM_APP_BUTTONS_H
#define TINYMGM_APP_BUTTONS_H

#include <stdbool.h>
#include <stdint.h>

/* The display is given one byte: a class's number, or a sign, which is a character with its top bit set. */
#define APP_SIGN(character) ((uint8_t)(0x80 | (character)))
#define APP_BLANK APP_SIGN(0)

/* Gives up any choice or lesson that the buttons have begun, and undoes what an unfinished lesson has taught. */
void app_buttons_reset(void);
/* Reads the buttons and acts on them. Returns what to show, or APP_BLANK while the buttons are not in use. */
uint8_t app_buttons_step(void);
/* Whether a button is down, or a choice, a lesson or its outcome is showing. If so, call app_buttons_step often. */
bool app_buttons_in_use(void);
/* Whether the wearer is teaching or recording, so that the motion must give no event. */
bool app_buttons_hold_events(void);
/* Call before each sample while the buttons hold events. Returns the class to teach it to, or MGM_UNKNOWN. */
int app_buttons_lesson(void);

#endif
