/* The first byte says what the rest is: the storage itself, the body of a record with a right CRC, or a list of
 * (offset, byte) that damage two good records. */
#include <assert.h>
#include <string.h>

#include "app_classes.h"
#include "app_model.h"
#include "mgm_frame.h"

#include "desktop.h"

#define LABELS_SIZE ((APP_SLOTS - APP_CLASSES) * 32)
#define BODY_SIZE (LABELS_SIZE + APP_COUNTS_SIZE)

enum { RAW, SEALED, DAMAGED, KINDS };

static uint8_t storage[2 * (BODY_SIZE / 256 + 2) * 256];

static void restart(void)
{
    app_model_open();
    memset(mgm_bare_counts(app_model), 0, APP_COUNTS_SIZE);
    desktop_start();
}

static void fill_storage(uint8_t kind, const uint8_t *data, size_t size)
{
    static uint8_t body[BODY_SIZE];
    const app_store_content_t content = {APP_HASH, body, body + LABELS_SIZE, LABELS_SIZE, APP_COUNTS_SIZE, 0};
    memset(storage, 0xFF, sizeof storage);
    memset(body, 0, sizeof body);
    if (kind == RAW) {
        memcpy(storage, data, size < sizeof storage ? size : sizeof storage);
        return;
    }
    if (kind == SEALED) memcpy(body, data, size < sizeof body ? size : sizeof body);
    assert(app_store_save(&content) == MGM_STORE_KEPT);
    if (kind == SEALED) return;
    assert(app_store_save(&content) == MGM_STORE_KEPT);
    for (; size >= 3; size -= 3, data += 3) storage[mgm_number(data, 2) % sizeof storage] = data[2];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t counts[APP_COUNTS_SIZE], before[sizeof storage];
    if (!size) return 0;
    *desktop() = (desktop_t){.storage = storage, .storage_size = sizeof storage, .page_size = 256};
    fill_storage(data[0] % KINDS, data + 1, size - 1);
    memcpy(before, storage, sizeof storage);
    restart();

    /* Whatever was loaded must be safe to use, and to keep. */
    uint8_t classes = app_classes_count();
    assert(classes <= APP_SLOTS);
    for (uint8_t index = 0; index < classes; index++) assert(strlen(app_classes_label(index)) - 1 < 31);
    for (int i = 0; i < 64; i++) {
        const int16_t sample[3] = {(int16_t)(i % 7 * 300), (int16_t)(i % 5 * -400), (int16_t)(i * 40)};
        mgm_learn_block(app_model, sample, 1, i < 32 ? MGM_UNKNOWN : classes - 1);
    }
    mgm_finish(app_model);
    memcpy(counts, mgm_bare_counts(app_model), sizeof counts);
    app_classes_save();
    if (app_classes_store() == MGM_STORE_NEWER) {
        assert(!memcmp(before, storage, sizeof storage));
        return 0;
    }
    restart();
    assert(app_classes_store() == MGM_STORE_KEPT && app_classes_count() == classes);
    assert(!memcmp(counts, mgm_bare_counts(app_model), sizeof counts));
    return 0;
}
