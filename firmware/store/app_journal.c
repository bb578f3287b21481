/* Blocks are written one after another, round and round, which spreads the wear. A page is erased just before its first
 * block is written, unless it holds a kept block: then it is passed over. Offsets count from the journal's start. */
#include "app_journal.h"

#include "board.h"

#define BLOCK MGM_JOURNAL_BLOCK
/* "MJ", the version and its complement. A torn write or erase cannot leave the valid word of another version. */
#define MAGIC(version) (UINT32_C(0x4A4D) | (uint32_t)(version) << 16 | ~(uint32_t)(version) << 24)
#define KEEP UINT32_C(0x5045454B) /* "KEEP" */
/* Clips that nobody asked for may take the journal round once in LAP_MS on average, or MOST_LAPS times in a rush. */
#define LAP_MS (UINT32_C(6) * 3600 * 1000)
#define MOST_LAPS 8u

enum { AT_MAGIC = 0, AT_NUMBER = 4, AT_INVERSE = 8, AT_KEEP = 12, AT_BODY = 16 };
enum { AT_TAIL = BLOCK - 8, AT_CRC = BLOCK - 4 };
enum { FIRST = 1, LAST = 2 };

static struct {
    void (*before_erase)(void);
    uint32_t start, size, page;
    uint32_t block, number; /* the block that is open or comes next, and its number */
    bool erasing, erased;   /* whether the page of `block` is partly erased; or blank from there on */
    uint32_t filled, word, crc; /* the open block's bytes so far, or 0 if none is open; its unfinished word; its CRC */
    uint32_t first;             /* the number of the clip's first block */
    bool kept, failed;
    uint32_t owed_ms, owed_at; /* how long it takes until the recent wear is paid for, and when that was worked out */
} journal;

static uint32_t word_at(uint32_t offset) { return board_storage_read(journal.start + offset); }

static void program(uint32_t offset, uint32_t word)
{
    board_storage_write(journal.start + offset, word);
    if (word_at(offset) != word) journal.failed = true;
}

static bool is_whole(uint32_t block)
{
    return word_at(block + AT_MAGIC) == MAGIC(MGM_JOURNAL_VERSION) &&
           word_at(block + AT_NUMBER) == ~word_at(block + AT_INVERSE);
}

static bool is_newer(uint32_t block)
{
    const uint32_t magic = word_at(block + AT_MAGIC), version = magic >> 16 & 0xFF;
    return magic == MAGIC(version) && version > MGM_JOURNAL_VERSION;
}

static bool must_stay(uint32_t page)
{
    for (uint32_t block = page; block < page + journal.page; block += BLOCK)
        if ((word_at(block + AT_KEEP) == KEEP && is_whole(block)) || is_newer(block)) return true;
    return false;
}

/* The start of the page that is erased next, if nothing on it must stay. */
static uint32_t next_page(void)
{
    return (journal.block + journal.page - 1) / journal.page * journal.page % journal.size;
}

void app_journal_start(void (*before_erase)(void))
{
    journal.before_erase = before_erase;
    journal.start = board_storage_size();
    journal.size = board_journal_size();
    journal.page = board_storage_page_size();
    journal.block = journal.number = journal.filled = journal.owed_ms = 0;
    journal.erasing = journal.erased = false; /* A power cut may have torn the rest of the latest page. */
    for (uint32_t block = 0; block < journal.size; block += BLOCK) {
        if (!is_whole(block) || word_at(block + AT_NUMBER) < journal.number) continue;
        journal.number = word_at(block + AT_NUMBER) + 1;
        journal.block = block + BLOCK;
    }
}

bool app_journal_has_allowance(void)
{
    const uint32_t now = board_millis(), paid = now - journal.owed_at;
    journal.owed_ms -= paid < journal.owed_ms ? paid : journal.owed_ms;
    journal.owed_at = now;
    return journal.owed_ms < MOST_LAPS * LAP_MS;
}

void app_journal_put_byte(uint8_t byte)
{
    journal.crc = mgm_crc(journal.crc, byte, 1);
    journal.word = journal.word >> 8 | (uint32_t)byte << 24;
    if (++journal.filled % 4 == 0) program(journal.block + journal.filled - 4, journal.word);
}

void app_journal_put_number(uint32_t number)
{
    for (; number >> 7; number >>= 7) app_journal_put_byte((uint8_t)(number | 0x80));
    app_journal_put_byte((uint8_t)number);
}

static void put_word(uint32_t word)
{
    for (int left = 4; left; left--, word >>= 8) app_journal_put_byte((uint8_t)word);
}

static void open_block(void)
{
    journal.crc = 0;
    journal.filled = AT_NUMBER;
    put_word(journal.number);
    put_word(~journal.number);
    if (journal.kept) program(journal.block + AT_KEEP, KEEP);
    journal.filled = AT_BODY;
}

static void leave_block(void)
{
    journal.filled = 0;
    journal.number++;
    journal.block += BLOCK;
    journal.erased = journal.block % journal.page != 0;
}

static void close_block(uint32_t last)
{
    const uint32_t size = journal.filled - AT_BODY;
    while (journal.filled % 4) app_journal_put_byte(0);
    journal.filled = AT_TAIL;
    put_word(size | (last | (journal.number == journal.first ? FIRST : 0)) << 8);
    program(journal.block + AT_CRC, journal.crc);
    /* MAGIC is written last, so that a block that was cut short is never taken for a whole one. */
    program(journal.block + AT_MAGIC, MAGIC(MGM_JOURNAL_VERSION));
    leave_block();
}

void app_journal_begin(bool kept)
{
    if (journal.filled) leave_block();
    journal.first = journal.number;
    journal.kept = kept;
    journal.failed = false;
}

/* Takes one step toward a blank page for the next block. */
static app_journal_room_t erase_next_page(void)
{
    /* A page that is partly erased may read as anything, so it is not looked at again. */
    for (uint32_t left = journal.size; !journal.erasing; left -= journal.page) {
        if (!left) return APP_JOURNAL_FULL;
        journal.block = next_page();
        /* A page that is passed over is paid for too, or a journal that is nearly full would wear out the rest. */
        if (!journal.kept) journal.owed_ms += LAP_MS / (journal.size / journal.page);
        journal.erasing = !must_stay(journal.block);
        if (!journal.erasing) journal.block += journal.page;
    }
    journal.before_erase();
    journal.erased = board_storage_erase(journal.start + journal.block);
    journal.erasing = !journal.erased;
    return APP_JOURNAL_ERASING;
}

app_journal_room_t app_journal_make_room(uint8_t size)
{
    if (journal.filled + size > AT_TAIL) close_block(0);
    if (!journal.erased) return erase_next_page();
    if (!journal.filled) open_block();
    return APP_JOURNAL_READY;
}

app_journal_span_t app_journal_end(void)
{
    close_block(LAST);
    return (app_journal_span_t){journal.first, journal.failed ? journal.first : journal.number};
}

bool app_journal_keep(app_journal_span_t clip)
{
    const uint32_t count = clip.end - clip.first;
    uint32_t found = 0;
    journal.failed = false;
    for (uint32_t block = 0; block < journal.size && found < count; block += BLOCK) {
        if (word_at(block + AT_NUMBER) - clip.first >= count || !is_whole(block)) continue;
        if (word_at(block + AT_KEEP) != KEEP) program(block + AT_KEEP, KEEP);
        found++;
    }
    return count && found == count && !journal.failed;
}

void app_journal_read(uint32_t offset, mgm_message_t *answer)
{
    offset = offset < journal.size ? offset - offset % 4 : journal.size;
    while (offset < journal.size && offset % BLOCK == 0 && !is_whole(offset) && !is_newer(offset)) offset += BLOCK;
    mgm_frame_put(answer, offset, 3);
    if (offset == journal.size) return;
    do mgm_frame_put(answer, word_at(offset), 4);
    while ((offset += 4) % BLOCK && answer->size + 4 + MGM_FRAME_CRC_SIZE <= MGM_FRAME_MOST_CONTENT);
}

static bool is_blank(uint32_t page)
{
    for (uint32_t offset = page; offset < page + journal.page; offset += 4)
        if (~word_at(offset)) return false;
    return true;
}

void app_journal_erase(uint32_t step, mgm_message_t *answer)
{
    const uint32_t pages = journal.size / journal.page;
    mgm_frame_put(answer, pages, 4);
    if (step >= pages) return;
    /* The oldest pages go first, so that an emptying that is broken off leaves no clip's start without its end. */
    const uint32_t page = (next_page() + step * journal.page) % journal.size;
    if (!is_blank(page))
        while (!board_storage_erase(journal.start + page)) {}
    if (step + 1 < pages) return;
    /* An empty clip marks the place, so that the wear goes on from here after a restart. */
    app_journal_room_t room;
    app_journal_begin(false);
    journal.erased = false;
    while ((room = app_journal_make_room(0)) == APP_JOURNAL_ERASING) {}
    if (room == APP_JOURNAL_READY) app_journal_end();
}
