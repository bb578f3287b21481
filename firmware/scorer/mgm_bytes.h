/* The layout of a model's bytes, which docs/formats.md specifies. Part of tinymgm (MIT licence).
 *
 * A field that ends in `_at` is an offset, in bytes, into a stream's working memory.
 */
#ifndef MGM_BYTES_H
#define MGM_BYTES_H

#include "mgm.h"

#define MGM_MAGIC UINT32_C(0x424D474D) /* "MGMB" */
#define MGM_BYTES_VERSION 2
#define MGM_CELLS 64U

/* The optional parts of the scorer. */
enum {
    MGM_HAS_BANK = 1, MGM_HAS_STATISTICS = 2, MGM_LEARNS_CELLS = 4, MGM_HAS_COUNTER = 8, MGM_HAS_INVARIANTS = 16,
    MGM_LEARNS_PATHS = 32, MGM_HAS_MODES = 64, MGM_ALL_PARTS = 127
};

/* The sections that follow the header in a model's bytes, in order. Each ends where the next begins. */
enum {
    MGM_RANGES, MGM_WAY, MGM_SOURCES, MGM_STREAMS, MGM_VIEWS, MGM_STATISTICS, MGM_LEARNING, MGM_COUNTER,
    MGM_NAMES, MGM_DESCRIPTION, MGM_COUNTS, MGM_CHECKSUM, MGM_SECTIONS
};

typedef struct mgm_header {
    uint32_t magic;
    uint8_t version, parts, way, tick_shift, channels, motion_shift;
    uint8_t other_channels;          /* how many channels, at the end, do not count as motion */
    uint8_t trained, classes, slots; /* how many: trained classes; those plus taught ones; those plus spare slots */
    uint8_t rest_after, depth;       /* in ticks: the calm before the bank rests, and the history's length */
    uint8_t mean_shift, view_passes, statistic_passes;
    uint8_t eagerness; /* the sensitivity that a stream starts with, less MGM_AS_TRAINED, modulo 256 */
    uint16_t tick_extra; /* a tick has this many samples more than 2 to the power of `tick_shift`; 0 in a bank */
    uint16_t columns, rest_motion, jitter_scale, most_jitter, weight, hop, history_end;
    uint16_t history_at, total_at;
    uint32_t memory_size, counts_size, hash, rate_millihz, most_ticks, tick_bound;
    uint32_t background_bias, sure_margin, confidence_step; /* all three are in score per tick; the bias is signed */
    uint32_t sections[MGM_SECTIONS];
} mgm_header_t;

/* The least and the most motion per tick that one slot accepts. Outside that range, the slot is not given as the
 * answer. */
typedef struct {
    uint16_t low, high;
} mgm_range_t;

/* A source that adds up the magnitudes of one level, such as the mean, over three neighbouring channels. The sum is
 * shifted right by `shift` bits. */
typedef struct {
    uint16_t first_at, result_at;
    uint32_t shift;
} mgm_source_t;

/* One symbol stream. Its new symbol is stored at `symbol`. If `before` is 0, the cuts are applied to the level itself.
 * Otherwise the level is stored at `keep`, and the cuts are applied to its change from the earlier level at `before`.
 * All three are offsets into the history. */
typedef struct {
    uint32_t cuts[3]; /* signed, in rising order */
    uint16_t level_at, keep, before, symbol;
} mgm_stream_t;

/* The start of a pass: a run of tables that are added up together, for eight columns. A pass has at most 17 tables,
 * because 17 entries of 15 are all that a one-byte sum can hold. */
typedef struct {
    uint16_t size;     /* bytes of the views or statistics that follow */
    uint16_t column_at; /* where the pass's first column lies, in bytes from the start of the evidence */
} mgm_pass_t;

/* A view's three taps, each as the offset in bytes of its symbol in the history. */
typedef struct {
    uint16_t first, second, third, unused;
} mgm_taps_t;

typedef struct {
    mgm_taps_t taps;
    uint32_t rows[MGM_CELLS]; /* for each cell, eight entries of four bits */
} mgm_view_t;

/* What a statistic measures. MGM_RANGE is worked out at the end of a window, as MGM_MOST less MGM_LEAST. */
enum { MGM_MEAN, MGM_CHANGE, MGM_DETAIL, MGM_LEAST, MGM_MOST, MGM_RANGE };

typedef struct {
    uint16_t value_at, cuts[7];
    uint32_t rows[8]; /* for each bin, eight entries of four bits */
} mgm_statistic_t;

MGM_INLINE const void *mgm_section(const mgm_header_t *model, unsigned section)
{
    return (const uint8_t *)model + (size_t)MGM_READ(model->sections[section]);
}

#endif
