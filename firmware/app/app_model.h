/* The model of the application loop. The generated app_model.c holds its state. */
#ifndef TINYMGM_APP_MODEL_H
#define TINYMGM_APP_MODEL_H

#include "app_config.h"
#include "mgm_model.h"

/* The firmware's model. It is null in a recorder, which has APP_SLOTS 0 and never decides. */
extern mgm_t *const app_model;

void app_model_open(void);

#endif
