/* What was taught, kept in the board's storage through power cuts. docs/store.md gives the bytes. */
#ifndef TINYMGM_APP_STORE_H
#define TINYMGM_APP_STORE_H

#include <stdbool.h>
#include <stdint.h>

#include "mgm_protocol.h"

typedef struct {
    uint32_t model_hash;
    uint8_t *labels, *counts;
    uint32_t labels_size, counts_size; /* in bytes, and both multiples of 4 */
    /* If not null, this is called often during the work, which takes a while. It must not change the content. */
    void (*meanwhile)(bool before_erase);
} app_store_content_t;

/* Loads the newest saved content, or saves this one. Loading is safe whatever the storage holds, and changes the
 * content only if it returns MGM_STORE_KEPT. */
mgm_link_store_t app_store_load(const app_store_content_t *content);
mgm_link_store_t app_store_save(const app_store_content_t *content);

#endif
