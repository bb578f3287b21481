/* Runs a benchmark's start() and step() on an ATmega328P, for avr_clock.c to time. */
#include <avr/io.h>
#include <stdint.h>

void start(void);
int step(const int16_t *sample);

int main(void)
{
    int16_t sample[3];
    start();
    for (;;) {
        for (uint8_t byte = 0; byte < sizeof sample; byte++) ((uint8_t *)sample)[byte] = GPIOR1;
        GPIOR0 = 0;
        GPIOR2 = (uint8_t)step(sample);
    }
}
