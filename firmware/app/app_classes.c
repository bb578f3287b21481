#include "app_classes.h"

#include "app_model.h"

#define LABEL_SIZE 32
#define SPARE_SLOTS (APP_LEARNS ? APP_SLOTS - APP_CLASSES : 0)

static uint8_t labels[SPARE_SLOTS * LABEL_SIZE + 1]; /* The extra byte is there because C has no empty arrays. */
static uint8_t added;
static bool taught, unsaved;
static bool was_blank; /* whether, before the unsaved changes, no class had been added and every count was zero */
static mgm_link_store_t store;
static void (*while_storing)(bool before_erase);

static mgm_link_store_t use_store(mgm_link_store_t (*action)(const app_store_content_t *))
{
    const app_store_content_t content = {APP_HASH,          labels,          mgm_bare_counts(app_model),
                                         sizeof labels - 1, APP_COUNTS_SIZE, while_storing};
    return action(&content);
}

static void clear_spare_labels(void)
{
    for (uint16_t at = (uint16_t)(added * LABEL_SIZE); at < sizeof labels; at++) labels[at] = 0;
}

static void load(void)
{
    store = APP_LEARNS ? use_store(app_store_load) : MGM_STORE_ABSENT;
    taught = store == MGM_STORE_KEPT;
    if (taught && !mgm_bare_counts_restored(app_model)) store = MGM_STORE_FAILED;
    added = 0;
    while (store == MGM_STORE_KEPT && added != SPARE_SLOTS && labels[added * LABEL_SIZE]) {
        added++;
        labels[added * LABEL_SIZE - 1] = 0;
    }
    clear_spare_labels();
}

void app_classes_start(void (*meanwhile)(bool before_erase))
{
    unsaved = false;
    while_storing = 0;
    load();
    while_storing = meanwhile;
}

uint8_t app_classes_count(void) { return (uint8_t)(APP_CLASSES + added); }

const char *app_classes_label(uint8_t index)
{
    const int spare = index - APP_CLASSES;
    if (spare < 0) return mgm_class_name(app_model, index);
    return spare < added ? (const char *)labels + spare * LABEL_SIZE : "";
}

bool app_classes_add(const uint8_t *label, uint8_t size)
{
    if (!SPARE_SLOTS || added == SPARE_SLOTS || !size || size >= LABEL_SIZE) return false;
    for (uint8_t i = 0; i < size; i++)
        if (!label[i]) return false;
    app_classes_note_change();
    mgm_copy(labels + added * LABEL_SIZE, label, size);
    added++;
    return true;
}

uint32_t app_classes_checksum(void)
{
    uint32_t sum = 0;
    for (size_t at = APP_COUNTS_SIZE; at--;) sum = sum * UINT32_C(16777619) + mgm_bare_counts(app_model)[at];
    return sum;
}

void app_classes_note_change(void)
{
    if (!APP_LEARNS || unsaved) return;
    was_blank = !taught && !app_classes_checksum();
    /* Counts that came with the firmware are saved before they first change, so that the change can be undone. */
    if (!was_blank && store == MGM_STORE_EMPTY) app_classes_save();
    taught = unsaved = true;
}

void app_classes_save(void)
{
    if (APP_LEARNS) store = use_store(app_store_save);
    if (store == MGM_STORE_KEPT) taught = true;
    unsaved = false;
}

void app_classes_drop_unsaved(void)
{
    if (!APP_LEARNS || !unsaved) return;
    unsaved = false;
    if (was_blank) {
        mgm_clear(mgm_bare_counts(app_model), APP_COUNTS_SIZE);
        mgm_bare_counts_restored(app_model);
        added = 0;
        taught = false;
        clear_spare_labels();
    } else if (store == MGM_STORE_KEPT) {
        load();
    }
}

bool app_classes_taught(void) { return taught; }

mgm_link_store_t app_classes_store(void) { return store; }
