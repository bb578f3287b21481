/* A v1 has no power button: its reset button only resets it. */
#include "nrf5.h"

void power_start(void) {}
void power_check(void) {}
