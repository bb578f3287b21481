/* The input is a model's bytes. Whatever mgm_load accepts must then be safe to run. */
#include <stdlib.h>
#include <string.h>

#include "mgm_load.h"

enum { BLOCK = 23, BLOCKS = 24, MOST_MEMORY = 1 << 20 };

/* Each block of samples has exactly its own size, so that a read past it is caught. */
static void run(mgm_t *model, uint32_t random)
{
    const size_t values = BLOCK * (size_t)mgm_channels(model);
    int16_t *const samples = malloc(values * sizeof *samples);
    for (int block = 0; block < BLOCKS; block++) {
        for (size_t at = 0; at < values; at++) {
            random = random * 1664525U + 1013904223U;
            samples[at] = (int16_t)((int32_t)random >> (16 + block % 4 * 5));
        }
        const int slot = block % (mgm_slots(model) + 2) - 1;
        for (size_t done = 0; done < BLOCK;) {
            done += mgm_learn_block(model, samples + done * (size_t)mgm_channels(model), BLOCK - done, slot);
        }
        if (block % 7 == 0) mgm_finish(model);
        if (block % 11 == 10) mgm_forget(model, slot);
        if (block == BLOCKS - 3) mgm_reset(model);
        mgm_set_sensitivity(model, block * 5);
        if (mgm_label(model) < MGM_UNKNOWN || mgm_label(model) >= mgm_slots(model)) abort();
        if (mgm_event(model) < MGM_UNKNOWN || mgm_event(model) >= mgm_slots(model)) abort();
        if (mgm_confidence(model) > 100) abort();
        const char *const name = mgm_class_name(model, slot);
        random += (uint32_t)mgm_score(model, slot) + mgm_repetitions(model) + (uint32_t)(name ? strlen(name) : 0);
    }
    for (size_t at = 0; at < mgm_description_size(model); at++) random += mgm_description(model, at);
    volatile uint32_t used = random;
    (void)used;
    free(samples);
}

static void load_and_run(const uint8_t *bytes, size_t size)
{
    const uint32_t needed = mgm_memory_size(bytes, size);
    if (!needed || needed > MOST_MEMORY) return;
    /* From an odd address, aligning uses up all the room that was asked for, so an overrun of one byte is caught. */
    uint8_t *const memory = malloc(needed);
    mgm_t *const model = mgm_load(memory + 1, needed, bytes, size);
    if (!model) abort();
    run(model, (uint32_t)size);
    free(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *const bytes = malloc(size);
    memcpy(bytes, data, size);
    load_and_run(bytes, size);
    if (size >= sizeof(mgm_header_t) + 4) {
        /* Almost any change spoils the checksum. It is mended, so that the checks behind it are reached. */
        const uint32_t checksum = mgm_checksum(bytes, size - 4);
        memcpy(bytes + size - 4, &checksum, 4);
        load_and_run(bytes, size);
    }
    free(bytes);
    return 0;
}
