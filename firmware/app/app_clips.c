/* Samples are known by their place, which counts them since start-up and may wrap. */
#include "app_clips.h"

#include "app_classes.h"
#include "app_journal.h"
#include "app_model.h"

#define RING (APP_HAS_JOURNAL ? APP_RING_SAMPLES : 1u) /* a power of two */
#define MOST_WAITING 6
#define SAMPLES_PER_STEP 8
#define MOST_SAMPLE_BYTES (3 * APP_CHANNELS)

typedef struct {
    uint32_t next, end; /* the places of the samples that are still to be written */
    uint32_t moment;    /* how many of its samples had come when the model spoke, or 0 if it did not */
    uint8_t why, confidence;
    int8_t index;
    bool may_be_wrong; /* whether the wearer can call it wrong */
} clip_t;

static struct {
    int16_t ring[RING][APP_CHANNELS];
    uint32_t place, stream_start; /* the places of the next sample, and of the first since a gap */
    clip_t waiting[MOST_WAITING];
    uint8_t count;
    bool begun, described; /* how far the first waiting clip has got */
    int16_t previous[APP_CHANNELS];
    app_journal_span_t latest_event;
    app_clip_outcome_t outcome;
} clips;

void app_clips_start(void (*before_erase)(void))
{
    clips.stream_start = clips.place;
    clips.count = 0;
    clips.begun = false;
    clips.latest_event.end = clips.latest_event.first;
    app_journal_start(before_erase);
}

void app_clips_add(const app_block_t *block, uint8_t first, uint8_t count)
{
    for (; count; count--, first++, clips.place++)
        for (int channel = 0; channel < APP_CHANNELS; channel++)
            clips.ring[clips.place % RING][channel] = app_block_sample(block, first)[channel];
}

/* Queues a clip. It starts on one of the model's own steps, so that a replay sees the same ticks and windows. */
static clip_t *enqueue(mgm_link_why_t why, int index, uint32_t before, uint32_t after)
{
    const uint32_t known = clips.place - clips.stream_start;
    if (before) before += known % APP_CLIP_STEP;
    clip_t *const clip = &clips.waiting[clips.count++];
    const uint32_t first = clips.place - (before < known ? before : known);
    *clip = (clip_t){.next = first, .end = clips.place + after, .why = (uint8_t)why, .index = (int8_t)index};
    return clip;
}

void app_clips_note(mgm_link_why_t why, int index, int confidence)
{
    /* Pressing a button moves the board, so an event meanwhile is not the one that the wearer means. */
    const bool may_be_wrong = why != MGM_WHY_NEAR_MISS && !board_buttons();
    if (may_be_wrong) clips.latest_event.end = clips.latest_event.first;
    if (clips.count + 1 >= MOST_WAITING || !app_journal_has_allowance()) return; /* The last room is the wearer's. */
    clip_t *const clip = enqueue(why, index, APP_CLIP_BEFORE, APP_CLIP_AFTER);
    clip->moment = clips.place - clip->next;
    clip->confidence = (uint8_t)confidence;
    clip->may_be_wrong = may_be_wrong;
}

void app_clips_ask(mgm_link_why_t why)
{
    clips.outcome = clips.count < MOST_WAITING ? APP_CLIP_WAITING : APP_CLIP_REFUSED;
    if (clips.outcome == APP_CLIP_REFUSED) return;
    if (why == MGM_WHY_TAKE) enqueue(why, MGM_UNKNOWN, 0, APP_CLIP_TAKE);
    else enqueue(why, APP_WINDOW ? mgm_label(app_model) : MGM_UNKNOWN, APP_CLIP_LOOK_BACK, 0);
}

app_clip_outcome_t app_clips_outcome(void) { return clips.outcome; }

void app_clips_cut(bool gap)
{
    for (clip_t *clip = clips.waiting; clip < clips.waiting + clips.count; clip++)
        if ((int32_t)(clip->end - clips.place) > 0) clip->end = clips.place;
    if (gap) clips.stream_start = clips.place;
}

static void describe(const clip_t *clip)
{
    const uint32_t numbers[] = {clip->why, APP_CHANNELS, APP_RATE_MILLIHZ, clip->moment, clip->confidence};
    for (size_t at = 0; at < sizeof numbers / sizeof *numbers; at++) app_journal_put_number(numbers[at]);
    const char *label = APP_SLOTS && clip->index != MGM_UNKNOWN ? app_classes_label((uint8_t)clip->index) : "";
    do app_journal_put_byte((uint8_t)*label);
    while (*label++);
    for (int channel = 0; channel < APP_CHANNELS; channel++) clips.previous[channel] = 0;
    clips.described = true;
}

/* Writes each channel's step from the sample before. Its sign goes in the lowest bit, so a small step takes a byte. */
static void write_sample(const int16_t *sample)
{
    for (int channel = 0; channel < APP_CHANNELS; channel++) {
        const int32_t step = (int32_t)sample[channel] - clips.previous[channel];
        app_journal_put_number((uint32_t)(step < 0 ? -2 * step - 1 : 2 * step));
        clips.previous[channel] = sample[channel];
    }
}

/* Takes the first clip off the queue. Returns true, as app_clips_step then has the next one to look at. */
static bool finish(bool stored)
{
    if (clips.waiting[0].why >= MGM_WHY_WRONG) clips.outcome = stored ? APP_CLIP_STORED : APP_CLIP_REFUSED;
    clips.count--;
    for (uint8_t at = 0; at < clips.count; at++) clips.waiting[at] = clips.waiting[at + 1];
    clips.begun = false;
    return true;
}

bool app_clips_step(void)
{
    clip_t *const clip = clips.waiting;
    if (!clips.count) return false;
    if (!clips.begun) {
        /* If no event has a clip to be called wrong, the last seconds are kept instead. */
        if (clip->why == MGM_WHY_WRONG && app_journal_keep(clips.latest_event)) return finish(true);
        app_journal_begin(clip->why >= MGM_WHY_WRONG);
        clips.begun = true;
        clips.described = false;
    }
    for (int left = SAMPLES_PER_STEP; left; left--) {
        if (clip->next == clips.place && clip->next != clip->end) return false;
        const app_journal_room_t room = app_journal_make_room(clip->next == clip->end ? 0 : MOST_SAMPLE_BYTES);
        if (room == APP_JOURNAL_ERASING) return true;
        if (room == APP_JOURNAL_FULL || clips.place - clip->next > RING) return finish(false);
        if (clip->next == clip->end) {
            const app_journal_span_t span = app_journal_end();
            if (clip->may_be_wrong) clips.latest_event = span;
            return finish(clips.described && span.end != span.first);
        }
        if (!clips.described) describe(clip); /* A clip starts a new block, which has room for any label. */
        write_sample(clips.ring[clip->next++ % RING]);
    }
    return true;
}
