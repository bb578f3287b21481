/* Whether some bytes are a model that is safe to run. Part of tinymgm (MIT licence).
 *
 * The scorer is safe whatever its working memory holds. So it is enough to check that every offset is aligned and
 * stays inside the bytes or inside that memory, and that every shift and every count is in range.
 */
#ifndef MGM_CHECK_H
#define MGM_CHECK_H

#include "mgm_bank.h"
#include "mgm_bursts.h"
#include "mgm_modes.h"
#include "mgm_spotting.h"
#include "mgm_windows.h"

typedef enum {
    MGM_OK,
    MGM_NOT_A_MODEL, /* the bytes are something else, or their address is not a multiple of 4 */
    MGM_NEWER,       /* the model needs a later release of the scorer */
    MGM_WRONG_SIZE,  /* the model is cut short, or other bytes follow it */
    MGM_DAMAGED,     /* the checksum is wrong */
    MGM_INVALID,     /* the checksum is right, but tinymgm would never make such a model */
    MGM_TOO_LITTLE_MEMORY /* only from mgm_check_load: the model is sound, but needs more memory */
} mgm_status_t;

#define MGM_MOST_SLOTS 120U
#define MGM_MOST_MEMORY 0xF000U

MGM_INLINE uint32_t mgm_section_size(const mgm_header_t *model, unsigned section)
{
    return MGM_READ(model->sections[section + 1]) - MGM_READ(model->sections[section]);
}

MGM_RARE uint32_t mgm_checksum(const uint8_t *bytes, size_t size)
{
    uint32_t crc = 0;
    for (size_t at = 0; at < size; at++) crc = mgm_crc(crc, (uint32_t)MGM_READ(bytes[at]), 1);
    return crc;
}

/* Whether `size` bytes at `at` lie in working memory, on a multiple of `alignment`. */
MGM_RARE bool mgm_in_memory(const mgm_header_t *model, uint32_t at, uint32_t size, uint32_t alignment)
{
    return !(at & (alignment - 1)) && at + size <= MGM_READ(model->memory_size);
}

MGM_RARE bool mgm_in_history(const mgm_header_t *model, uint32_t offset, uint32_t size)
{
    return mgm_in_memory(model, MGM_READ(model->history_at) + offset + MGM_SLIDE - 2, size, size);
}

MGM_RARE bool mgm_taps_fit(const mgm_header_t *model, const void *record)
{
    const mgm_taps_t *const taps = (const mgm_taps_t *)record;
    return mgm_in_history(model, MGM_READ(taps->first), 1) && mgm_in_history(model, MGM_READ(taps->second), 1) &&
           mgm_in_history(model, MGM_READ(taps->third), 1);
}

MGM_RARE bool mgm_source_fits(const mgm_header_t *model, const void *record)
{
    const mgm_source_t *const source = (const mgm_source_t *)record;
    const uint32_t stride = (uint32_t)mgm_channels_end(1, MGM_READ(model->parts));
    return mgm_in_memory(model, MGM_READ(source->first_at), 2 * stride + 4, 4) &&
           mgm_in_memory(model, MGM_READ(source->result_at), 4, 4) && MGM_READ(source->shift) < 32;
}

MGM_RARE bool mgm_stream_fits(const mgm_header_t *model, const void *record)
{
    const mgm_stream_t *const stream = (const mgm_stream_t *)record;
    return mgm_in_memory(model, MGM_READ(stream->level_at), 4, 4) && mgm_in_history(model, MGM_READ(stream->keep), 2) &&
           mgm_in_history(model, MGM_READ(stream->before), 2) && mgm_in_history(model, MGM_READ(stream->symbol), 1);
}

MGM_RARE bool mgm_statistic_fits(const mgm_header_t *model, const void *record)
{
    const mgm_statistic_t *const statistic = (const mgm_statistic_t *)record;
    return mgm_in_memory(model, MGM_READ(statistic->value_at), 2, 2);
}

MGM_RARE bool mgm_mode_fits(const mgm_header_t *model, const void *record)
{
    return (unsigned)MGM_READ(((const mgm_mode_t *)record)->slot) < (unsigned)MGM_READ(model->slots);
}

typedef bool mgm_fits_t(const mgm_header_t *model, const void *record);

/* Whether `size` bytes divide into whole records of `each` bytes, and `fits` accepts every record. */
MGM_RARE bool mgm_records_fit(const mgm_header_t *model, const void *first, uint32_t size, size_t each, mgm_fits_t *fits)
{
    const uint8_t *record = (const uint8_t *)first;
    for (; size >= each; size -= (uint32_t)each, record += each) {
        if (!fits(model, record)) return false;
    }
    return !size;
}

MGM_RARE bool mgm_section_fits(const mgm_header_t *model, unsigned section, size_t each, mgm_fits_t *fits)
{
    return mgm_records_fit(model, mgm_section(model, section), mgm_section_size(model, section), each, fits);
}

/* The number of passes (runs of tables) in a section, or 0 if any is unsafe. A pass may add to several arrays of
 * columns. `sums_at` is the offset of the last such array in working memory: if that one fits, they all do. */
MGM_RARE uint32_t mgm_count_passes(const mgm_header_t *model, unsigned section, size_t each, mgm_fits_t *fits, uint32_t sums_at)
{
    const mgm_pass_t *pass = (const mgm_pass_t *)mgm_section(model, section);
    uint32_t passes = 0;
    for (uint32_t left = mgm_section_size(model, section); left; pass = mgm_next_pass(pass), passes++) {
        const uint32_t size = MGM_READ(pass->size);
        if (!size || size > left - 4 || !mgm_records_fit(model, pass + 1, size, each, fits)) return 0;
        if (!mgm_in_memory(model, sums_at + MGM_READ(pass->column_at), 32, 4)) return 0;
        left -= size + 4;
    }
    return passes;
}

MGM_INLINE bool mgm_cell_learning_fits(const mgm_header_t *model)
{
    const mgm_cell_learning_t *const learning = mgm_cell_learning(model);
    const uint32_t size = mgm_section_size(model, MGM_LEARNING);
    if (size < sizeof *learning) return false;
    const uint32_t views = MGM_READ(learning->views), taps_size = views * (uint32_t)sizeof(mgm_taps_t);
    return views < 256 && size == sizeof *learning + taps_size + (MGM_READ(model->trained) + 1U) * views * 64 &&
           MGM_READ(model->counts_size) == MGM_READ(model->slots) * (MGM_SLOT_HEADER + views * 64) &&
           mgm_in_memory(model, MGM_READ(learning->places_at), views, 1) &&
           mgm_records_fit(model, learning + 1, taps_size, sizeof(mgm_taps_t), mgm_taps_fit);
}

MGM_INLINE bool mgm_path_learning_fits(const mgm_header_t *model)
{
    const mgm_path_learning_t *const settings = (const mgm_path_learning_t *)mgm_section(model, MGM_LEARNING);
    if (mgm_section_size(model, MGM_LEARNING) != sizeof *settings) return false;
    const uint32_t slots = MGM_READ(model->slots), lessons = slots * MGM_READ(settings->kept);
    return lessons && MGM_READ(model->counts_size) == lessons * sizeof(mgm_lesson_t) &&
           (unsigned)MGM_READ(model->channels) >= MGM_AXES && !(MGM_READ(model->parts) & MGM_LEARNS_CELLS) &&
           mgm_in_memory(model, MGM_READ(settings->state_at), sizeof(mgm_match_state_t), 4) &&
           mgm_in_memory(model, MGM_READ(settings->matches_at), slots, 1) &&
           mgm_in_memory(model, MGM_READ(settings->budgets_at), lessons * 2 * MGM_MOST_POINTS, 2);
}

/* Whether the repetition counter's settings are within the bounds that keep its signed arithmetic from overflowing. */
MGM_INLINE bool mgm_counter_fits(const mgm_header_t *model)
{
    const mgm_counter_settings_t *const settings = (const mgm_counter_settings_t *)mgm_section(model, MGM_COUNTER);
    if (mgm_section_size(model, MGM_COUNTER) != sizeof *settings) return false;
    const unsigned samples = MGM_READ(settings->tick_samples), shift = MGM_READ(settings->shift);
    return MGM_READ(model->channels) >= MGM_COUNTER_CHANNELS && samples && shift < 12 && samples >> shift < 8 &&
           MGM_READ(settings->steady) <= 40 && MGM_READ(settings->dead_band) >> 26 == 0;
}

MGM_INLINE bool mgm_names_fit(const mgm_header_t *model)
{
    const uint8_t *const names = (const uint8_t *)mgm_section(model, MGM_NAMES);
    uint32_t ends = 0;
    for (size_t at = (size_t)mgm_section_size(model, MGM_NAMES); at--;) ends += !MGM_READ(names[at]);
    return ends >= (uint32_t)MGM_READ(model->classes);
}

MGM_INLINE bool mgm_way_fits(const mgm_header_t *model, uint32_t words)
{
#define MGM_FITS(number, name, counts_events) \
    if ((MGM_KEPT_WAY < 0 || MGM_KEPT_WAY == number) && MGM_READ(model->way) == number) \
        return mgm_##name##_fits(model, mgm_section_size(model, MGM_WAY), words);
    MGM_EACH_WAY(MGM_FITS)
    return false;
}

MGM_INLINE uint32_t mgm_way_at(const mgm_header_t *model)
{
    return MGM_READ(model->total_at) + UINT32_C(4) * MGM_READ(model->columns) + 4U * MGM_READ(model->slots);
}

/* The checks that every kind of scorer shares. */
MGM_INLINE bool mgm_header_fits(const mgm_header_t *model)
{
    if (MGM_READ(model->sections[MGM_RANGES]) != sizeof *model) return false;
    for (unsigned section = 0; section < MGM_CHECKSUM; section++) {
        const uint32_t next = MGM_READ(model->sections[section + 1]);
        if (next & 3 || next < MGM_READ(model->sections[section])) return false;
    }
    const unsigned parts = MGM_READ(model->parts) & (MGM_KEPT_PARTS), slots = MGM_READ(model->slots);
    const uint32_t memory_size = MGM_READ(model->memory_size), counts_size = mgm_section_size(model, MGM_COUNTS);
    return parts == (unsigned)MGM_READ(model->parts) && MGM_READ(model->channels) &&
           MGM_READ(model->trained) && MGM_READ(model->trained) <= MGM_READ(model->classes) &&
           (unsigned)MGM_READ(model->classes) <= slots && slots <= MGM_MOST_SLOTS &&
           MGM_READ(model->columns) >= MGM_FIRST_COLUMN + slots + (parts & MGM_HAS_BANK ? 2U : 1U) &&
           mgm_section_size(model, MGM_RANGES) == slots * sizeof(mgm_range_t) &&
           memory_size <= MGM_MOST_MEMORY && !(memory_size & 3) && mgm_in_memory(model, mgm_way_at(model), 0, 4) &&
           mgm_way_fits(model, (memory_size - mgm_way_at(model)) >> 2) &&
           (parts & MGM_LEARNS_PATHS    ? mgm_path_learning_fits(model)
            : parts & MGM_LEARNS_CELLS ? mgm_cell_learning_fits(model)
                                       : !MGM_READ(model->counts_size)) &&
           (!(parts & MGM_HAS_COUNTER) || mgm_counter_fits(model)) &&
           (!counts_size || counts_size == MGM_READ(model->counts_size)) && mgm_names_fit(model);
}

MGM_INLINE bool mgm_bank_fits(const mgm_header_t *model, unsigned parts)
{
    const unsigned channels = MGM_READ(model->channels);
    const uint32_t history_at = MGM_READ(model->history_at);
    const uint32_t copy_at = mgm_way_at(model) + UINT32_C(4) * MGM_READ(model->columns);
    const uint32_t passes = mgm_count_passes(model, MGM_VIEWS, sizeof(mgm_view_t), mgm_taps_fit, MGM_READ(model->total_at));
    return MGM_READ(model->depth) && MGM_READ(model->tick_shift) <= 14 && !MGM_READ(model->tick_extra) &&
           (MGM_READ(model->motion_shift) | MGM_READ(model->mean_shift)) < 16 &&
           (channels >= 3 || !(parts & MGM_HAS_INVARIANTS)) &&
           !(history_at & 3) && history_at + MGM_SLIDE < MGM_READ(model->history_end) &&
           mgm_in_memory(model, MGM_READ(model->history_end), 0, 4) &&
           passes && passes == (uint32_t)MGM_READ(model->view_passes) &&
           mgm_in_memory(model, (uint32_t)mgm_levels_at(channels, parts), passes * (uint32_t)sizeof(mgm_lanes_t), 4) &&
           mgm_section_fits(model, MGM_SOURCES, sizeof(mgm_source_t), mgm_source_fits) &&
           mgm_section_size(model, MGM_STREAMS) &&
           mgm_section_fits(model, MGM_STREAMS, sizeof(mgm_stream_t), mgm_stream_fits) &&
           (!(parts & MGM_HAS_STATISTICS) || (uint32_t)MGM_READ(model->statistic_passes) <=
            mgm_count_passes(model, MGM_STATISTICS, sizeof(mgm_statistic_t), mgm_statistic_fits, copy_at));
}

/* The offset of the nearest mode is kept in working memory and used unchecked, so nothing else may write before
 * `total_at`. That holds with windows, and with no other part but the counter. */
MGM_INLINE bool mgm_modes_fit(const mgm_header_t *model, unsigned parts)
{
    const mgm_modes_t *const modes = (const mgm_modes_t *)mgm_section(model, MGM_STATISTICS);
    const uint32_t size = mgm_section_size(model, MGM_STATISTICS), tick = MGM_READ(model->tick_extra) + UINT32_C(1);
    if (size <= sizeof *modes || (parts | MGM_HAS_COUNTER) != (MGM_HAS_MODES | MGM_HAS_COUNTER)) return false;
    const unsigned channels = MGM_READ(model->channels), low_octaves = MGM_READ(modes->low_octaves);
    const uint32_t words = (uint32_t)channels * (MGM_BLOCK + 2 * low_octaves), slots = MGM_READ(model->slots);
    const size_t each = MGM_READ(modes->mode_size);
    return !MGM_READ(model->way) && !MGM_READ(model->tick_shift) && tick % MGM_BLOCK == 0 && tick <= 32768U &&
           low_octaves <= MGM_MOST_LOW_OCTAVES &&
           MGM_READ(model->total_at) == mgm_sums_at(channels) + 4 * (words > slots ? words : slots) + 4 &&
           each == sizeof(mgm_mode_t) + 8 * ((channels * (MGM_BLOCK + low_octaves) + 3) >> 2) &&
           mgm_records_fit(model, modes + 1, size - (uint32_t)sizeof *modes, each, mgm_mode_fits);
}

/* MGM_OK if mgm_load, given enough memory, would accept these bytes. Otherwise, why it would refuse them. */
MGM_RARE mgm_status_t mgm_check(const void *bytes, size_t size)
{
    const mgm_header_t *const model = (uintptr_t)bytes & 3 ? NULL : (const mgm_header_t *)bytes;
    if (!model) return MGM_NOT_A_MODEL;
    if (size < sizeof *model + 4) return MGM_WRONG_SIZE;
    if (MGM_READ(model->magic) != MGM_MAGIC) return MGM_NOT_A_MODEL;
    if (MGM_READ(model->version) > MGM_BYTES_VERSION) return MGM_NEWER;
    if (size & 3 || MGM_READ(model->sections[MGM_CHECKSUM]) != size - 4) return MGM_WRONG_SIZE;
    const uint32_t *const checksum = (const uint32_t *)mgm_section(model, MGM_CHECKSUM);
    if (mgm_checksum((const uint8_t *)bytes, size - 4) != MGM_READ(*checksum)) return MGM_DAMAGED;
    const unsigned parts = MGM_READ(model->parts) & (MGM_KEPT_PARTS);
    if (!mgm_header_fits(model)) return MGM_INVALID;
    if (parts & MGM_HAS_MODES) return mgm_modes_fit(model, parts) ? MGM_OK : MGM_INVALID;
    return parts & MGM_HAS_BANK && mgm_bank_fits(model, parts) ? MGM_OK : MGM_INVALID;
}

#endif
