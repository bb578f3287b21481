/* The broadcast's key and counter, in two pages of flash. A counter that was used twice with one key would weaken the
 * encryption, so counters are marked as spent before they are used, a batch at a time, and a restart skips the rest of
 * the batch. One page is in use. When it is full the secret moves to the other, and the old page is erased: otherwise
 * damage to the new one would bring back an old counter. */
#include "broadcast.h"

#define PAGE_SIZE ((uintptr_t)storage_page_size)
#define ERASED 0xFFFFFFFFu

enum { MAGIC = 0x314B474D }; /* "MGK1", whose 1 is the format's version */
/* A page holds the header, the header with its bits inverted, and then a word for each batch that is spent. A write or
 * an erase that is cut short moves bits only one way, so it cannot leave two headers that agree. */
enum { HEADER_WORDS = 6, HEADER_SIZE = 4 * HEADER_WORDS, FIRST_BATCH = 2 * HEADER_SIZE };
/* Home Assistant takes a counter under 100 for a restart, and drops a packet whose id has leapt by 64 or more. */
enum { FIRST_COUNTER = 100, BATCH = 32 };

static union {
    struct {
        uint32_t magic;
        secret_t secret;
    } is;
    uint32_t words[HEADER_WORDS];
} header;
static secret_t *const secret = &header.is.secret;
static uintptr_t page, next_batch; /* the page in use, and the offset in it of the next batch's word */
static uint32_t left_in_batch;

static uintptr_t other_page(void) { return 2 * (uintptr_t)key_start + PAGE_SIZE - page; }

static bool is_whole(uintptr_t start)
{
    for (uintptr_t at = start; at < start + HEADER_SIZE; at += 4)
        if (REGISTER(at) != ~REGISTER(at + HEADER_SIZE)) return false;
    return REGISTER(start) == MAGIC;
}

static uint32_t first_counter_of(uintptr_t start) { return REGISTER(start + HEADER_SIZE - 4); }

static void move_to_other_page(void)
{
    flash_erase(other_page());
    for (uint32_t i = 0; i < HEADER_WORDS; i++) {
        flash_write(other_page() + 4 * i, header.words[i]);
        flash_write(other_page() + HEADER_SIZE + 4 * i, ~header.words[i]);
    }
    flash_erase(page);
    page = other_page();
    next_batch = FIRST_BATCH;
    left_in_batch = 0;
}

static void make_secret(void)
{
    RNG_CONFIG = 1; /* corrects the generator's bias */
    RNG_TASKS_START = 1;
    for (uint32_t i = 0; i < KEY_SIZE; i++) {
        while (!take_event(&RNG_EVENTS_VALRDY)) {}
        secret->key[i] = (uint8_t)RNG_VALUE;
    }
    RNG_TASKS_STOP = 1;
    header.is.magic = MAGIC;
    secret->counter = FIRST_COUNTER;
    move_to_other_page();
}

const secret_t *secret_start(void)
{
    page = (uintptr_t)key_start;
    if (is_whole(other_page()) && (!is_whole(page) || first_counter_of(other_page()) > first_counter_of(page)))
        page = other_page();
    if (!is_whole(page)) {
        make_secret();
        return secret;
    }
    if (is_whole(other_page())) flash_erase(other_page()); /* the power failed during a move */
    for (uint32_t i = 0; i < HEADER_WORDS; i++) header.words[i] = REGISTER(page + 4 * i);
    next_batch = PAGE_SIZE;
    while (next_batch > FIRST_BATCH && REGISTER(page + next_batch - 4) == ERASED) next_batch -= 4;
    secret->counter += (next_batch - FIRST_BATCH) / 4 * BATCH;
    return secret;
}

bool secret_take_counter(uint32_t *counter)
{
    if (!left_in_batch) {
        if (secret->counter > UINT32_MAX - BATCH) return false;
        if (next_batch == PAGE_SIZE) move_to_other_page();
        flash_write(page + next_batch, 0);
        if (REGISTER(page + next_batch) || !is_whole(page)) return false;
        next_batch += 4;
        left_in_batch = BATCH;
    }
    left_in_batch--;
    *counter = secret->counter++;
    return true;
}

void secret_adopt(const secret_t *given)
{
    for (uint32_t i = 0; i < KEY_SIZE; i++) secret->key[i] = given->key[i];
    if (given->counter > secret->counter) secret->counter = given->counter;
    move_to_other_page();
}
