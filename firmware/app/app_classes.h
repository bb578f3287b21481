/* The classes that the board knows: the model's own, then those taught to it, which it keeps in the store. */
#ifndef TINYMGM_APP_CLASSES_H
#define TINYMGM_APP_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

#include "app_store.h"

/* Loads the taught classes and counts from the store. Later loads and saves call `meanwhile` often, so that the caller
 * can go on fetching samples. Its argument says whether a page of flash is about to be erased. */
void app_classes_start(void (*meanwhile)(bool before_erase));
uint8_t app_classes_count(void);
/* The label of a class, or "" for a slot that has no class yet. */
const char *app_classes_label(uint8_t index);
/* Adds a class with this label. False if no slot is left, or if the label is empty, too long or holds a zero. */
bool app_classes_add(const uint8_t *label, uint8_t size);
/* A number that changes when the counts do, and is 0 while they are empty. */
uint32_t app_classes_checksum(void);
/* Call before teaching or forgetting. The change lasts only if app_classes_save follows. */
void app_classes_note_change(void);
void app_classes_save(void);
/* Undoes the changes since the latest save. Without a working store, that is possible only if the model had learned
 * nothing before them; otherwise they stay. */
void app_classes_drop_unsaved(void);
/* Whether the classes or their counts are no longer those that were flashed. */
bool app_classes_taught(void);
/* How the latest load or save went. */
mgm_link_store_t app_classes_store(void);

#endif
