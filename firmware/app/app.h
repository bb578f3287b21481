/* The application loop, the same on every board. Set the board up, call app_start once, then app_step for ever. */
#ifndef TINYMGM_APP_H
#define TINYMGM_APP_H

#ifdef __cplusplus
extern "C" {
#endif

void app_start(void);
/* Serves the link, the sensor and the buttons once, and then calls board_sleep unless a host is talking. */
void app_step(void);

#ifdef __cplusplus
}
#endif

#endif
