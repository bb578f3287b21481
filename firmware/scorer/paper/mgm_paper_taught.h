/* The table of taught transitions (moves between two cells of a grid), in mgm_taught. Part of tinymgm (MIT licence).
 *
 * It starts with two 32-bit numbers: how many records it holds, and a clock that counts taught ticks up to MGM_PERIOD.
 * Then come the records in order of their keys, and then zeros. A record is a key (a slot, a group of channels, and the
 * cells that the transition left and entered) and a 16-bit count. Numbers have their low byte first.
 *
 * While the table is full, a transition that it does not hold is turned away. After every MGM_PERIOD taught ticks,
 * counts may be halved to make room.
 */
#ifndef MGM_PAPER_TAUGHT_H
#define MGM_PAPER_TAUGHT_H

#include "mgm_paper_trained.h"

enum { MGM_AT_HELD = 0, MGM_AT_CLOCK = 4, MGM_AT_RECORDS = 8 };
enum { MGM_AT_SLOT, MGM_AT_GROUP, MGM_AT_CELLS, MGM_KEY = MGM_AT_CELLS + 2 * MGM_WIDTH, MGM_RECORD = MGM_KEY + 2 };

#define MGM_RECORDS (mgm_taught + MGM_AT_RECORDS)
#define MGM_SUM_MAX (UINT32_C(1) << 31)

/* Whether mgm_normalisers, in mgm_paper.h, is up to date with the counts. Whatever drops counts sets this to false. */
static bool mgm_normalised;

MGM_STEP size_t mgm_held(void)
{
    return (size_t)mgm_number(mgm_taught + MGM_AT_HELD, 4);
}

MGM_INLINE uint8_t *mgm_record(size_t place)
{
    return MGM_RECORDS + place * MGM_RECORD;
}

MGM_INLINE uint16_t mgm_count_of(const uint8_t *record)
{
    return (uint16_t)mgm_number(record + MGM_KEY, 2);
}

MGM_INLINE void mgm_add_up(uint32_t *sum, uint16_t count)
{
    *sum = *sum > MGM_SUM_MAX - count ? MGM_SUM_MAX : *sum + count;
}

static int mgm_compare(const uint8_t *one, const uint8_t *other, size_t size)
{
    for (; size; size--, one++, other++) {
        if (*one != *other) return *one - *other;
    }
    return 0;
}

/* The first record whose first `size` bytes do not come before the key's. */
MGM_STEP uint8_t *mgm_seek(const uint8_t *key, size_t size)
{
    size_t place = 0;
    for (size_t above = mgm_held(); place < above;) {
        const size_t middle = place + ((above - place) >> 1);
        if (mgm_compare(mgm_record(middle), key, size) < 0) place = middle + 1;
        else above = middle;
    }
    return mgm_record(place);
}

/* Adds to each slot's mgm_sums_t the counts of its taught transitions that lie near the transition in `cells`: within
 * MGM_RADIUS in every coordinate. */
MGM_STEP void mgm_match_taught(unsigned group, const uint8_t *cells, mgm_sums_t *sums)
{
    const uint8_t *const end = mgm_record(mgm_held());
    uint8_t start[] = {0, (uint8_t)group, (uint8_t)(cells[0] > MGM_RADIUS ? cells[0] - MGM_RADIUS : 0)};
    for (const uint8_t *record = MGM_RECORDS; record < end && start[MGM_AT_SLOT] < MGM_SLOTS; start[MGM_AT_SLOT]++) {
        if (record[MGM_AT_SLOT] > start[MGM_AT_SLOT]) continue;
        mgm_sums_t *const own = sums + start[MGM_AT_SLOT];
        for (record = mgm_seek(start, sizeof start); record < end; record += MGM_RECORD) {
            const uint8_t *const at = record + MGM_AT_CELLS;
            if (record[MGM_AT_SLOT] != start[MGM_AT_SLOT] || record[MGM_AT_GROUP] != group) break;
            unsigned i = 0;
            while (i < 2 * MGM_WIDTH && mgm_near(at[i], cells[i])) i++;
            if (!i) break;
            if (i < MGM_WIDTH) continue;
            mgm_add_up(&own->leaving, mgm_count_of(record));
            if (i == 2 * MGM_WIDTH) mgm_add_up(&own->matching, mgm_count_of(record));
            if (!mgm_compare(at, cells, MGM_WIDTH)) mgm_add_up(&own->visits, mgm_count_of(record));
        }
    }
}

/* Adds 1 to the count of the transition `key`. False if the transition is new and the table is full. */
MGM_STEP bool mgm_count(const uint8_t *key)
{
    const size_t held = mgm_held();
    uint8_t *const record = mgm_seek(key, MGM_KEY);
    if (record == mgm_record(held) || mgm_compare(record, key, MGM_KEY)) {
        if (held == MGM_CAPACITY) return false;
        mgm_copy(record + MGM_RECORD, record, (size_t)(mgm_record(held) - record));
        mgm_copy(record, key, MGM_KEY);
        mgm_put_number(record + MGM_KEY, 0, 2);
        mgm_put_number(mgm_taught + MGM_AT_HELD, (uint32_t)held + 1, 4);
    }
    mgm_put_number(record + MGM_KEY, mgm_count_of(record) + UINT32_C(1), 2);
    return true;
}

/* Halves a slot's counts, or with `wholly` drops them. An odd count hands its remainder on to the next record, so that
 * only half of the records with a count of 1 are lost. */
MGM_STEP void mgm_reduce(int slot, bool wholly)
{
    const size_t held = mgm_held();
    size_t kept = 0;
    uint32_t remainder = 0;
    for (const uint8_t *record = MGM_RECORDS; record < mgm_record(held); record += MGM_RECORD) {
        uint32_t count = mgm_count_of(record);
        if (record[MGM_AT_SLOT] == slot) {
            count += remainder;
            remainder = count & 1;
            count = wholly ? 0 : count >> 1;
        }
        if (!count) continue;
        mgm_copy(mgm_record(kept), record, MGM_KEY);
        mgm_put_number(mgm_record(kept++) + MGM_KEY, count, 2);
    }
    mgm_clear(mgm_record(kept), (held - kept) * MGM_RECORD);
    mgm_put_number(mgm_taught + MGM_AT_HELD, (uint32_t)kept, 4);
    mgm_normalised = false;
}

/* The slot to halve next: one with a count that could overflow within MGM_PERIOD ticks, or else, if the table has over
 * MGM_CROWDED records, the one with the most. MGM_UNKNOWN if no slot needs halving. */
static int mgm_slot_to_halve(void)
{
    const size_t held = mgm_held();
    size_t run = 0, longest = 0;
    int slot = MGM_UNKNOWN, largest = MGM_UNKNOWN;
    for (const uint8_t *record = MGM_RECORDS; record < mgm_record(held); record += MGM_RECORD) {
        run = record[MGM_AT_SLOT] == slot ? run + 1 : 1;
        slot = record[MGM_AT_SLOT];
        if (mgm_count_of(record) > MGM_COUNT_LIMIT) return slot;
        if (run > longest) {
            longest = run;
            largest = slot;
        }
    }
    return held > MGM_CROWDED ? largest : MGM_UNKNOWN;
}

MGM_INLINE void mgm_end_taught_tick(void)
{
    mgm_taught[MGM_AT_CLOCK] = (uint8_t)((mgm_taught[MGM_AT_CLOCK] + 1) & (MGM_PERIOD - 1));
    if (mgm_taught[MGM_AT_CLOCK]) return;
    for (int slot; (slot = mgm_slot_to_halve()) != MGM_UNKNOWN;) mgm_reduce(slot, false);
}

/* It has the arguments of a bank's function of this name, so that an mgm_t can hold either. */
static void mgm_forget_slot(const mgm_header_t *model, uint8_t *counts, int slot)
{
    (void)model, (void)counts;
    mgm_reduce(slot, true);
    if (!mgm_held()) mgm_taught[MGM_AT_CLOCK] = 0;
}

static bool mgm_check_counts(void)
{
    const uint32_t clock = mgm_number(mgm_taught + MGM_AT_CLOCK, 4);
    mgm_normalised = false;
    if (mgm_number(mgm_taught + MGM_AT_HELD, 4) > MGM_CAPACITY || clock >= MGM_PERIOD) return false;
    const uint8_t *record = MGM_RECORDS;
    for (size_t place = 0; place < mgm_held(); place++, record += MGM_RECORD) {
        if (record[MGM_AT_SLOT] >= MGM_SLOTS || record[MGM_AT_GROUP] >= MGM_GROUPS) return false;
        if (!mgm_count_of(record) || mgm_count_of(record) > MGM_COUNT_LIMIT + clock) return false;
        if (place && mgm_compare(record - MGM_RECORD, record, MGM_KEY) >= 0) return false;
    }
    while (record < mgm_taught + sizeof mgm_taught) {
        if (*record++) return false;
    }
    return true;
}

#endif
