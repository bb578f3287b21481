/* Measures each window's statistics, and adds their tables' rows to its evidence. Part of tinymgm (MIT licence). */
#ifndef MGM_STATISTICS_H
#define MGM_STATISTICS_H

#include "mgm_feed.h"
#include "mgm_tables.h"

MGM_INLINE mgm_channel_t *mgm_first_measured(const mgm_state_t *state, bool usual)
{
    return mgm_channel_of(state, usual, mgm_measures_input(state, usual) ? 0U : MGM_FIELD(state, channels));
}

/* Steps the variable `channel` through the channels, or the invariants, that statistics are taken of. */
#define MGM_EACH_MEASURED(state, usual, channel)                                                                      \
    for (unsigned left = mgm_measures_input(state, usual) ? MGM_SHAPE(state, usual, channels) : MGM_INVARIANTS; left; \
         left--, channel = mgm_next_channel(state, usual, channel))

/* Combines the measures of this hop and the one before into the window's statistics. Each channel's are left in its
 * field `hop`, except the range, which is left in `sum`. This hop's measures go to `last_hop`, for the next window. */
MGM_INLINE void mgm_measure_window(mgm_state_t *state, bool usual)
{
    mgm_channel_t *channel = mgm_first_measured(state, usual);
    MGM_EACH_MEASURED(state, usual, channel) {
        MGM_UNROLL_FIXED
        for (int measure = MGM_MEAN; measure < MGM_RANGE; measure++) {
            const uint32_t now = channel->hop[measure], before = channel->last_hop[measure];
            channel->last_hop[measure] = (uint16_t)now;
            if (measure < MGM_LEAST) channel->hop[measure] = (uint16_t)((now + before) >> 1);
            else if (measure == MGM_LEAST ? before < now : before > now) channel->hop[measure] = (uint16_t)before;
            MGM_BARRIER(channel);
        }
        channel->sum = (uint32_t)channel->hop[MGM_MOST] - channel->hop[MGM_LEAST];
    }
}

MGM_INLINE mgm_lanes_t mgm_look_up_statistics(const mgm_pass_t *pass, const uint8_t *memory)
{
    typedef uint16_t MGM_ANY_TYPE value_t;
    const mgm_statistic_t *statistic = (const mgm_statistic_t *)(const void *)(pass + 1);
    const void *const end = mgm_next_pass(pass);
    mgm_lanes_t lanes = {0, 0};
    do {
        const uint32_t value = *(const value_t *)(const void *)(memory + MGM_READ(statistic->value_at));
        /* A binary search for the value's bin. It is written out, as each comparison then takes three instructions. */
#define MGM_OVER(cut) (value > MGM_READ(statistic->cuts[cut]))
#define MGM_EITHER(cut) (MGM_OVER(cut) ? MGM_READ(statistic->rows[cut + 1]) : MGM_READ(statistic->rows[cut]))
        mgm_add_row(&lanes, MGM_OVER(3) ? (MGM_OVER(5) ? MGM_EITHER(6) : MGM_EITHER(4))
                                        : (MGM_OVER(1) ? MGM_EITHER(2) : MGM_EITHER(0)));
        statistic++;
        MGM_HOLD(statistic);
    } while (statistic != end);
    mgm_separate(&lanes);
    return lanes;
}

/* Looks up the window's statistics in one pass (a run of tables), and adds the rows to the evidence.
 *
 * The window gains the rows twice, once for each hop. The total gains them once, because the older hop was counted with
 * the window before; for the first window it gains them twice. mgm_windows.h finds a window's evidence by subtracting a
 * copy of the total, so its two copies are adjusted to keep these rows out of the next window.
 */
MGM_STEP void mgm_add_to_window(const mgm_state_t *state, const mgm_pass_t *pass, bool first)
{
    const mgm_lanes_t lanes = mgm_look_up_statistics(pass, (const uint8_t *)mgm_memory(state, 0));
    uint32_t *total = mgm_columns_of(pass, mgm_total(state));
    const size_t columns = MGM_FIELD(state, columns), opened = columns + MGM_FIELD(state, slots);
    uint32_t next = lanes.even, after = lanes.odd;
    for (; next | after; total++) {
        uint32_t gain = (next & 0xFF) * MGM_FIELD(state, weight);
        const uint32_t rest = next >> 8;
        next = after;
        after = rest;
        if (first) gain <<= 1;
        else total[opened] -= gain;
        total[0] += gain;
        total[opened + columns] += gain;
        MGM_HOLD(total);
    }
}

/* Adds the window's statistics to the evidence, and starts the next hop's. Call when a hop has ended, before its window
 * is judged. `hops` is how many ended before it, counted up to 2. */
MGM_INLINE void mgm_add_statistics(mgm_state_t *state, bool usual, unsigned hops)
{
    mgm_measure_window(state, usual);
    const mgm_pass_t *pass = (const mgm_pass_t *)MGM_SECTION(state, MGM_STATISTICS);
    for (unsigned left = MGM_FIELD(state, statistic_passes); left && hops; left--, pass = mgm_next_pass(pass)) {
        mgm_add_to_window(state, pass, hops == 1);
    }
    mgm_channel_t *channel = mgm_first_measured(state, usual);
    MGM_EACH_MEASURED(state, usual, channel) {
        channel->sum = 0;
        mgm_start_hop(channel);
    }
}

#endif
