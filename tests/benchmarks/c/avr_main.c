/* Runs a benchmark's start(), and its step() or step_block(), on an ATmega328P, for avr_clock.c to time. */
#include <avr/io.h>
#include <stddef.h>
#include <stdint.h>

void start(void);
int step(const int16_t *sample);
int step_block(const int16_t *samples, size_t count);

/* Returns the last label that the block gave, or -2. */
static int take(const int16_t *samples)
{
    if (BLOCK == 1) return step(samples);
    int answer = -2;
    for (size_t left = BLOCK; left;) {
        const unsigned result = (unsigned)step_block(samples, left);
        if (result & 255) answer = (int)(result & 255) - 2;
        samples += 3 * (result >> 8);
        left -= result >> 8;
    }
    return answer;
}

int main(void)
{
    int16_t samples[3 * BLOCK];
    start();
    for (;;) {
        for (size_t byte = 0; byte < sizeof samples; byte++) ((uint8_t *)samples)[byte] = GPIOR1;
        GPIOR0 = 0;
        GPIOR2 = (uint8_t)take(samples);
    }
}
