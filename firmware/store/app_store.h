/* What was taught, kept in the board's storage through power cuts. docs/store.md gives the bytes. */
#ifndef TINYMGM_APP_STORE_H
#define TINYMGM_APP_STORE_H

#include <stdint.h>

typedef enum {
    APP_STORE_EMPTY,
    APP_STORE_KEPT,
    APP_STORE_ABSENT, /* no storage, or too little */
    APP_STORE_NEWER,  /* holds a later format, which is neither read nor overwritten */
    APP_STORE_FAILED
} app_store_state_t;

typedef struct {
    uint32_t model_hash;
    uint8_t *labels, *counts;
    uint32_t labels_size, counts_size; /* multiples of 4 */
} app_store_content_t;

/* Storage may hold anything. The content changes only if the answer is APP_STORE_KEPT. */
app_store_state_t app_store_load(const app_store_content_t *content);
app_store_state_t app_store_save(const app_store_content_t *content);

#endif
