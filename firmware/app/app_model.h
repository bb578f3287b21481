/* The model as the loop sees it. The generated app_model.c holds its state and calls it by its own name.
 * A recorder has APP_SLOTS 0 and never decides. */
#ifndef TINYMGM_APP_MODEL_H
#define TINYMGM_APP_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "app_config.h"

#define APP_NO_CLASS (-1)

void app_model_reset(void);
/* Also learns the sample for the class `lesson`, unless that is APP_NO_CLASS. True when a decision is ready. */
bool app_model_push(const int16_t *sample, int lesson);
void app_model_finish(void);

int app_model_label(void);
int app_model_event(void);
int32_t app_model_score(int index);
uint16_t app_model_repetitions(void);
const char *app_model_class_name(int index);

void app_model_forget(int index);
uint8_t *app_model_counts(void); /* APP_COUNTS_SIZE bytes */
bool app_model_counts_restored(void);

/* One of the APP_DESCRIPTION_SIZE bytes that tell a host without the model's file what the model takes. */
uint8_t app_model_description(uint32_t offset);

#endif
