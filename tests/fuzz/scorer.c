/* Each eight bytes are a call, its argument, and a sample. */
#include <stdlib.h>
#include <string.h>

#include "gestures.h"
#include "paper.h"
#include "windows.h"

#define EXERCISE(name, NAME)                                                                         \
    {                                                                                                \
        name##_state_t state;                                                                        \
        name##_counts()[0] = 0, name##_counts_restored();                                            \
        name##_init(&state);                                                                         \
        for (size_t at = 0; at + 8 <= size; at += 8) {                                               \
            const int call = data[at] % 8, argument = (int8_t)data[at + 1];                          \
            int16_t sample[3];                                                                       \
            memcpy(sample, data + at + 2, sizeof sample);                                            \
            for (int times = data[at] / 8; times >= 0; times--) {                                    \
                if (call < 2) name##_push(&state, sample);                                           \
                else if (call < 4) name##_learn(&state, sample, argument);                           \
            }                                                                                        \
            if (call == 4) name##_finish(&state);                                                    \
            if (call == 5) name##_forget(argument);                                                  \
            if (call == 6) name##_init(&state);                                                      \
            if (call == 7) {                                                                         \
                const size_t start = (uint16_t)sample[0] % (size_t)NAME##_COUNTS_SIZE;               \
                const size_t room = NAME##_COUNTS_SIZE - start;                                      \
                memcpy(name##_counts() + start, data + at + 4, size - at - 4 < room ? size - at - 4 : room); \
                name##_counts_restored();                                                            \
            }                                                                                        \
            if (call == 7 && argument & 1) name##_restore_counts(data + at + 2, size - at - 2);      \
            name##_near_miss(&state);                                                                \
            name##_score(&state, argument);                                                          \
            name##_class_name(argument);                                                             \
            if (name##_label(&state) < MGM_UNKNOWN || name##_label(&state) >= NAME##_SLOTS) abort(); \
            if (name##_event(&state) < MGM_UNKNOWN || name##_event(&state) >= NAME##_SLOTS) abort(); \
        }                                                                                            \
    }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    EXERCISE(windows, WINDOWS)
    EXERCISE(gestures, GESTURES)
    EXERCISE(paper, PAPER)
    return 0;
}
