/* What was taught, kept in the board's storage through power cuts. docs/formats.md gives the bytes. */
#ifndef TINYMGM_APP_STORE_H
#define TINYMGM_APP_STORE_H

#include <stdbool.h>
#include <stdint.h>

#include "mgm_protocol.h"

typedef struct {
    uint32_t model_hash;
    uint8_t *labels, *counts;
    uint32_t labels_size, counts_size; /* in bytes, and both multiples of 4 */
    /* If not null, `meanwhile` is called often during a load or save, which takes a while. `before_erase` says that a
     * page is about to be erased. It must not change the labels or counts. */
    void (*meanwhile)(bool before_erase);
} app_store_content_t;

/* app_store_load fills in the labels and counts from the newest save, and app_store_save saves them. Both return
 * MGM_STORE_KEPT if they succeed. Loading is safe whatever the storage holds, and changes nothing if it fails. */
mgm_link_store_t app_store_load(const app_store_content_t *content);
mgm_link_store_t app_store_save(const app_store_content_t *content);

#endif
