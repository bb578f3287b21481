/* The journal's flash: a ring of small blocks, which holds clips through power cuts. docs/formats.md has its bytes. */
#ifndef TINYMGM_APP_JOURNAL_H
#define TINYMGM_APP_JOURNAL_H

#include "mgm_frame.h"

typedef enum { APP_JOURNAL_READY, APP_JOURNAL_ERASING, APP_JOURNAL_FULL } app_journal_room_t;

/* The numbers of a clip's first block, and of the block after its last. */
typedef struct {
    uint32_t first, end;
} app_journal_span_t;

/* Finds where the journal goes on. `before_erase` is called before each stall of the core for an erase. */
void app_journal_start(void (*before_erase)(void));
/* Whether clips that nobody asked for have been few enough lately for the flash to last. */
bool app_journal_has_allowance(void);
/* Starts a clip, and drops any that was not ended. A clip that is `kept` never gives way to another. */
void app_journal_begin(bool kept);
/* Makes room for `size` more bytes of the clip. It takes one short step at a time: call again while it is erasing. */
app_journal_room_t app_journal_make_room(uint8_t size);
void app_journal_put_byte(uint8_t byte);
/* Puts a number in up to five bytes, of seven bits each. */
void app_journal_put_number(uint32_t number);
/* Ends a clip that was given room. Returns its blocks, or an empty span if the flash did not take every word. */
app_journal_span_t app_journal_end(void);
/* Makes an earlier clip a kept one. False if it has already given way. */
bool app_journal_keep(app_journal_span_t clip);

/* The answers to a host's READ_JOURNAL and ERASE_JOURNAL. Call them only between clips. */
void app_journal_read(uint32_t offset, mgm_message_t *answer);
void app_journal_erase(uint32_t step, mgm_message_t *answer);

#endif
