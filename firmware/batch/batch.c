/* Many samples per call, for Python: one call through cffi costs more than scoring a sample does. */
#include "model.h"

static model_state_t state;
static mgm_t model;

static int32_t *write_row(int32_t *row, size_t sample)
{
    *row++ = (int32_t)sample;
    *row++ = model_label(&state);
    *row++ = model_event(&state);
    *row++ = (int32_t)mgm_repetitions(&model);
    *row++ = model_confidence(&state);
    for (int slot = 0; slot < MODEL_SLOTS; slot++) *row++ = model_score(&state, slot);
    return row;
}

void batch_reset(int sensitivity)
{
    model_open(&model, &state);
    model_set_sensitivity(&state, sensitivity);
}

/* Feeds the model `count` samples, as a lesson for the class `taught` unless that is -1. Each decision is added to
 * `rows` as write_row lays it out. It stops early after `most_rows` decisions, and returns how many there were. */
size_t batch_push(const int16_t *samples, size_t count, int taught, int32_t *rows, size_t most_rows)
{
    size_t decisions = 0;
    for (size_t done = 0; done < count && decisions < most_rows;) {
        done += mgm_learn_block(&model, samples + done * MODEL_CHANNELS, count - done, taught);
        if (!model_ready(&state)) continue;
        rows = write_row(rows, done);
        decisions++;
    }
    return decisions;
}

uint32_t batch_repetitions_of(int index)
{
    return mgm_repetitions_of(&model, index);
}

uint8_t *batch_counts(void)
{
    return mgm_bare_counts(&model);
}

void batch_restore(const uint8_t *counts, size_t size)
{
    mgm_adopt_counts(&model, counts, size);
}

void batch_finish(int32_t *row)
{
    model_finish(&state);
    write_row(row, 0);
}
