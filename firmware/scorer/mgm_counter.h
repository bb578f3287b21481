/* Counts repetitions by finding where a motion turns back. Part of tinymgm (MIT licence).
 *
 * The counter has ticks of its own, of about 0.12 s. On each, the step is the smoothed change of three channels, taken
 * along the direction of the motion. A turn is a large enough step whose sign differs from that of the turn before, and
 * two turns are a repetition. A set is a run of turns with no long pause. Turns are held back until they recur at
 * steady intervals, so fidgeting adds nothing and the first few repetitions arrive together.
 *
 * Shifting a negative number to the right is taken to round down, as it does on every compiler for these chips.
 */
#ifndef MGM_COUNTER_H
#define MGM_COUNTER_H

#include <stdbool.h>
#include <stdint.h>

#define MGM_COUNTER_CHANNELS 3
#define MGM_COUNTER_FULL_WEIGHT 128
#define MGM_COUNTER_PAUSE_TICKS 42 /* a set ends after this many ticks (five seconds) without a turn */
#define MGM_COUNTER_TRUST_NEEDED 4
#define MGM_COUNTER_MOST_TRUST 6
#define MGM_COUNTER_MOST_HELD 16

typedef struct {
    int32_t sum;    /* the sum of this tick's samples so far */
    int32_t fast;   /* two running means, whose difference is the smoothed step */
    int32_t slow;
    int32_t weight; /* this channel's part in the direction of the motion */
} mgm_counter_channel_t;

typedef struct {
    uint32_t total;    /* repetitions of any motion */
    uint32_t credited; /* repetitions that were credited to a class, all classes together */
    uint16_t filled;   /* samples in this tick */
    uint16_t settled;  /* the total's low bits when repetitions were last credited or dropped */
    uint16_t seen;     /* the total's low bits at the latest decision */
    uint8_t label;     /* the latest label that was not unknown */
    int8_t belief;
    uint16_t period; /* usual time between turns in the same direction, in sixteenths of a tick; 0 until known */
    uint8_t since;   /* ticks since the last turn */
    uint8_t before;  /* ticks between the last two turns */
    uint8_t held;    /* turns not yet in the total */
    uint8_t trust;   /* rises with each turn that keeps to the period, and falls with each that does not */
    bool started;
    bool moving;
    bool rising;
    int32_t size; /* a running mean of the steps' magnitudes, which rises fast and falls slowly */
    mgm_counter_channel_t channels[MGM_COUNTER_CHANNELS];
} mgm_counter_t;

static inline void mgm_counter_end_set(mgm_counter_t *counter)
{
    counter->period = 0;
    counter->since = counter->before = counter->held = counter->trust = 0;
    counter->moving = counter->rising = false;
}

/* Ends a channel's tick, and gives its smoothed step. */
static inline int32_t mgm_counter_smooth(mgm_counter_channel_t *channel, uint8_t shift)
{
    channel->fast += ((channel->sum >> shift) - channel->fast) >> 1;
    channel->slow += (channel->fast - channel->slow) >> 2;
    channel->sum = 0;
    return channel->fast - channel->slow;
}

/* Moves a channel's weight up if its own step has the sign of the combined step, and down if not. The weights so find
 * the direction of the motion, however the sensor is worn. */
static inline void mgm_counter_weigh(mgm_counter_channel_t *channel, int32_t own_step, int32_t step)
{
    int32_t vote = (own_step ^ step) < 0 ? -MGM_COUNTER_FULL_WEIGHT : MGM_COUNTER_FULL_WEIGHT;
    channel->weight += (vote - channel->weight) >> 4;
}

static inline int32_t mgm_counter_embed(mgm_counter_t *counter, uint8_t shift)
{
    mgm_counter_channel_t *channels = counter->channels;
    if (!counter->started) {
        counter->started = true;
        for (uint8_t index = 0; index < MGM_COUNTER_CHANNELS; index++) {
            channels[index].fast = channels[index].slow = channels[index].sum >> shift;
        }
    }
    int32_t x = mgm_counter_smooth(&channels[0], shift);
    int32_t y = mgm_counter_smooth(&channels[1], shift);
    int32_t z = mgm_counter_smooth(&channels[2], shift);
    int32_t step = x * channels[0].weight + y * channels[1].weight + z * channels[2].weight;
    mgm_counter_weigh(&channels[0], x, step);
    mgm_counter_weigh(&channels[1], y, step);
    mgm_counter_weigh(&channels[2], z, step);
    return step;
}

/* Counts a turn. `distance` is the time since the last turn in the same direction, in sixteenths of a tick. A `faint`
 * turn, one that is only just large enough, adds trust only once the trust has reached MGM_COUNTER_TRUST_NEEDED. */
static inline void mgm_counter_turn(mgm_counter_t *counter, int distance, bool faint)
{
    int period = (int)counter->period;
    if (period) {
        int error = distance - period;
        if ((error < 0 ? -error : error) <= period >> 2) {
            bool believed = !faint || counter->trust >= MGM_COUNTER_TRUST_NEEDED;
            if (believed && counter->trust < MGM_COUNTER_MOST_TRUST) counter->trust++;
        } else if (counter->trust) {
            counter->trust--;
        }
        counter->period = (uint16_t)(period + (error >> 2));
    } else if (counter->before) {
        counter->period = (uint16_t)distance;
    }
    counter->before = counter->since;
    counter->since = 0;
    if (counter->held < MGM_COUNTER_MOST_HELD) counter->held++;
    if (counter->trust >= MGM_COUNTER_TRUST_NEEDED) {
        counter->total += (uint32_t)(counter->held >> 1);
        counter->held &= 1;
    }
}

static inline void mgm_counter_decide(mgm_counter_t *counter, int32_t step, int32_t dead_band)
{
    int32_t size = step < 0 ? -step : step;
    counter->size += size > counter->size ? (size - counter->size) >> 1 : (size - counter->size) >> 3;
    if (counter->moving && ++counter->since > MGM_COUNTER_PAUSE_TICKS) mgm_counter_end_set(counter);
    if (size <= dead_band || (counter->moving && (step > 0) == counter->rising)) return;

    /* A turn that comes before 7/8 of the period is often a mere wobble, so it must be twice as large to count. */
    int distance = (counter->since + counter->before) << 4;
    bool early = distance * 8 < (int)counter->period * 7;
    if (size <= (early ? counter->size : counter->size >> 1)) return;
    counter->moving = true;
    counter->rising = step > 0;
    mgm_counter_turn(counter, distance, size <= dead_band + (dead_band >> 1));
}

/* Gives the counter the first three channels of a sample. The other arguments come with the model: the samples in a
 * tick, the bits by which their sum is shifted right, and the size of step that is too small to be a turn. */
static inline void mgm_counter_push(mgm_counter_t *counter, const int16_t *sample, uint16_t tick_samples, uint8_t shift,
                                    int32_t dead_band)
{
    counter->channels[0].sum += sample[0];
    counter->channels[1].sum += sample[1];
    counter->channels[2].sum += sample[2];
    if (++counter->filled != tick_samples) return;
    counter->filled = 0;
    mgm_counter_decide(counter, mgm_counter_embed(counter, shift), dead_band);
}

/* Adds one repetition of the class `label`, for a model whose every event is one. */
static inline void mgm_counter_credit(mgm_counter_t *counter, int8_t label, uint32_t *by_class)
{
    if (label < 0) return;
    by_class[label]++;
    counter->credited = ++counter->total;
}

/* Credits new repetitions to a class, or drops them. Call after each decision, with its label (negative if unknown).
 *
 * The belief that the wearer is doing a known class rises with each known label, and falls with each unknown one.
 * Repetitions wait until the belief has reached `steady`, and then go to the latest known class. So a moment of doubt
 * loses none, and a few wrong labels during a walk add none. Waiting repetitions are dropped when the belief is at its
 * least, or is 0 while nothing is repeated or recognised. A negative belief returns to 0 while nothing is repeated.
 */
static inline void mgm_counter_settle(mgm_counter_t *counter, int8_t label, int steady, uint32_t *by_class)
{
    const int least = -2 * steady, most = 3 * steady - 2;
    const uint16_t total = (uint16_t)counter->total;
    const bool idle = counter->seen == total;
    int belief = counter->belief;
    counter->seen = total;
    if (label >= 0) {
        counter->label = (uint8_t)label;
        belief += belief < most;
    } else if (idle && belief <= 0) {
        belief += belief < 0;
    } else {
        belief -= belief > least;
    }
    counter->belief = (int8_t)belief;
    if (belief >= steady) {
        const uint16_t waiting = (uint16_t)(total - counter->settled);
        by_class[counter->label] += waiting;
        counter->credited += waiting;
    }
    if (belief >= steady || belief == least || (!belief && idle && label < 0)) counter->settled = total;
}

#endif
