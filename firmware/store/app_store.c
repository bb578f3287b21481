/* Each half of the storage holds one record, which is a saved copy of the taught labels and counts. A save replaces the
 * older record, so a power cut cannot harm the newer one. */
#include "app_store.h"

#include "board.h"
#include "mgm.h"

#define MAGIC UINT32_C(0x534D474D) /* "MGMS" */
#define VERSION 1u
/* The word that holds the format's version: 16 bits, and then their complement. A write or erase that is cut short
 * changes bits in one direction only, so it cannot leave the valid word of another version. */
#define VERSION_WORD(version) ((uint32_t)(version) | ~(uint32_t)(version) << 16)

/* The offsets in a record that are needed by name. word_at lists the whole header. */
enum { AT_MAGIC = 0, AT_VERSION = 4, AT_SEQUENCE = 8, AT_BODY = 24 };

typedef struct {
    /* The newest record's offset in the storage, and its sequence number. Valid only if `state` is MGM_STORE_KEPT. */
    uint32_t start, sequence;
    mgm_link_store_t state;
} survey_t;

static uint32_t half_size(void)
{
    uint32_t size = board_storage_size();
    return size ? size / 2 - size / 2 % board_storage_page_size() : 0;
}

static uint32_t crc_offset(const app_store_content_t *content)
{
    return AT_BODY + content->labels_size + content->counts_size;
}

static uint8_t *body_at(const app_store_content_t *content, uint32_t offset)
{
    offset -= AT_BODY;
    return offset < content->labels_size ? content->labels + offset : content->counts + (offset - content->labels_size);
}

static uint32_t word_at(const app_store_content_t *content, uint32_t sequence, uint32_t offset)
{
    if (offset >= AT_BODY) return mgm_number(body_at(content, offset), 4);
    const uint32_t header[] = {
        MAGIC, VERSION_WORD(VERSION), sequence, content->model_hash, content->labels_size, content->counts_size};
    return header[offset / 4];
}

/* Calls `meanwhile` once every 32 bytes, so that the application can fetch samples during a long load or save. */
static void give_way(const app_store_content_t *content, uint32_t offset)
{
    if (content->meanwhile && offset % 32 == 0) content->meanwhile(false);
}

static bool holds_record(const app_store_content_t *content, uint32_t start)
{
    uint32_t crc = 0, end = crc_offset(content);
    for (uint32_t offset = 0; offset < end; offset += 4) {
        uint32_t word = board_storage_read(start + offset);
        if (offset < AT_BODY && word != word_at(content, word, offset)) return false;
        crc = mgm_crc(crc, word, 4);
        give_way(content, offset);
    }
    return crc == board_storage_read(start + end);
}

static bool holds_newer_format(uint32_t start)
{
    uint32_t word = board_storage_read(start + AT_VERSION);
    uint16_t version = (uint16_t)word;
    return board_storage_read(start + AT_MAGIC) == MAGIC && word == VERSION_WORD(version) && version > VERSION;
}

static survey_t survey(const app_store_content_t *content)
{
    uint32_t half = half_size();
    survey_t found = {0, 0, MGM_STORE_EMPTY};
    if (half < crc_offset(content) + 4) found.state = MGM_STORE_ABSENT;
    else if (holds_newer_format(0) || holds_newer_format(half)) found.state = MGM_STORE_NEWER;
    if (found.state != MGM_STORE_EMPTY) return found;
    for (uint32_t start = 0; start <= half; start += half) {
        uint32_t sequence = board_storage_read(start + AT_SEQUENCE);
        bool later = found.state == MGM_STORE_EMPTY || sequence - found.sequence < UINT32_C(0x80000000);
        if (later && holds_record(content, start)) {
            found.start = start;
            found.sequence = sequence;
            found.state = MGM_STORE_KEPT;
        }
    }
    return found;
}

mgm_link_store_t app_store_load(const app_store_content_t *content)
{
    survey_t found = survey(content);
    if (found.state != MGM_STORE_KEPT) return found.state;
    for (uint32_t offset = AT_BODY; offset < crc_offset(content); offset += 4) {
        mgm_put_number(body_at(content, offset), board_storage_read(found.start + offset), 4);
        give_way(content, offset);
    }
    return MGM_STORE_KEPT;
}

mgm_link_store_t app_store_save(const app_store_content_t *content)
{
    survey_t found = survey(content);
    if (found.state != MGM_STORE_KEPT && found.state != MGM_STORE_EMPTY) return found.state;
    uint32_t start = found.state == MGM_STORE_KEPT && found.start == 0 ? half_size() : 0;
    uint32_t crc = 0, end = crc_offset(content);
    for (uint32_t page = 0; page <= end; page += board_storage_page_size()) {
        do {
            if (content->meanwhile) content->meanwhile(true);
        } while (!board_storage_erase(start + page));
    }
    for (uint32_t offset = 0; offset < end; offset += 4) {
        uint32_t word = word_at(content, found.sequence + 1, offset);
        crc = mgm_crc(crc, word, 4);
        give_way(content, offset);
        if (offset != AT_MAGIC) board_storage_write(start + offset, word);
    }
    board_storage_write(start + end, crc);
    /* MAGIC is written last, so that a record that was cut short is never taken for a whole one. */
    board_storage_write(start + AT_MAGIC, MAGIC);
    bool written = holds_record(content, start) && board_storage_read(start + end) == crc;
    return written ? MGM_STORE_KEPT : MGM_STORE_FAILED;
}
