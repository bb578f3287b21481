/* The classes that the board knows: the model's own, then those taught to it, which it keeps in the store. */
#ifndef TINYMGM_APP_CLASSES_H
#define TINYMGM_APP_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

#include "app_store.h"

void app_classes_start(void);
uint8_t app_classes_count(void);
/* "" for a slot that has no class yet. */
const char *app_classes_label(uint8_t index);
/* False if no slot is left, or if the label is empty, too long or holds a zero. */
bool app_classes_add(const uint8_t *label, uint8_t size);
/* app_model_push and app_model_forget, noting that the counts are no longer those that were flashed. */
bool app_classes_push(const int16_t *sample, int lesson);
void app_classes_forget(uint8_t index);
bool app_classes_taught(void);
void app_classes_save(void);
/* How the last load or save went. */
app_store_state_t app_classes_store(void);

#endif
