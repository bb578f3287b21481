/* Many samples per call, for Python: one call through cffi costs more than scoring a sample does. */
#include "model.h"

static model_state_t state;

static int32_t *write_row(int32_t *row, size_t sample)
{
    *row++ = (int32_t)sample;
    *row++ = model_label(&state);
    *row++ = model_event(&state);
#if MODEL_COUNTS_REPETITIONS
    *row++ = model_repetitions(&state);
#else
    *row++ = 0;
#endif
    for (int slot = 0; slot < MODEL_SLOTS; slot++) *row++ = model_score(&state, slot);
    return row;
}

void batch_reset(void)
{
    model_init(&state);
}

/* Writes a row for each decision, and returns how many. */
size_t batch_push(const int16_t *samples, size_t count, int taught, int32_t *rows)
{
    size_t decisions = 0;
    for (size_t done = 1; done <= count; done++, samples += MODEL_CHANNELS) {
#if MODEL_LEARNS
        if (!model_learn(&state, samples, taught)) continue;
#else
        (void)taught;
        if (!model_push(&state, samples)) continue;
#endif
        rows = write_row(rows, done);
        decisions++;
    }
    return decisions;
}

void batch_finish(int32_t *row)
{
    model_finish(&state);
    write_row(row, 0);
}
