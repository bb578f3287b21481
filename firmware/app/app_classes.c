#include "app_classes.h"

#include "app_model.h"

#define LABEL_SIZE 32
#define SPARE_SLOTS (APP_LEARNS ? APP_SLOTS - APP_CLASSES : 0)

static uint8_t labels[SPARE_SLOTS * LABEL_SIZE + 1]; /* C has no empty arrays */
static uint8_t added;
static bool taught;
static app_store_state_t store;

static app_store_state_t use_store(app_store_state_t (*action)(const app_store_content_t *))
{
    const app_store_content_t content = {APP_HASH, labels, app_model_counts(), sizeof labels - 1, APP_COUNTS_SIZE};
    return action(&content);
}

void app_classes_start(void)
{
    store = APP_LEARNS ? use_store(app_store_load) : APP_STORE_ABSENT;
    taught = store == APP_STORE_KEPT;
    if (taught && !app_model_counts_restored()) store = APP_STORE_FAILED;
    added = 0;
    while (store == APP_STORE_KEPT && added != SPARE_SLOTS && labels[added * LABEL_SIZE]) {
        added++;
        labels[added * LABEL_SIZE - 1] = 0;
    }
    for (uint16_t at = (uint16_t)(added * LABEL_SIZE); at < sizeof labels; at++) labels[at] = 0;
}

uint8_t app_classes_count(void) { return (uint8_t)(APP_CLASSES + added); }

const char *app_classes_label(uint8_t index)
{
    int spare = index - APP_CLASSES;
    if (spare < 0) return app_model_class_name(index);
    return spare < added ? (const char *)labels + spare * LABEL_SIZE : "";
}

bool app_classes_add(const uint8_t *label, uint8_t size)
{
    if (!SPARE_SLOTS || added == SPARE_SLOTS || !size || size >= LABEL_SIZE) return false;
    for (uint8_t i = 0; i < size; i++)
        if (!label[i]) return false;
    for (uint8_t i = 0; i < size; i++) labels[added * LABEL_SIZE + i] = label[i];
    added++;
    taught = true;
    return true;
}

bool app_classes_push(const int16_t *sample, int lesson)
{
    if (lesson != APP_NO_CLASS) taught = true;
    return app_model_push(sample, lesson);
}

void app_classes_forget(uint8_t index)
{
    taught = true;
    app_model_forget(index);
}

bool app_classes_taught(void) { return taught; }

void app_classes_save(void)
{
    if (APP_LEARNS) store = use_store(app_store_save);
}

app_store_state_t app_classes_store(void) { return store; }
