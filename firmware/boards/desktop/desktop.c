#include "app.h"
#include "board.h"
#include "mgm.h"

#include "desktop.h"

#define MOST_OUTPUT_PER_STEP 2048u

static desktop_t world;
static uint32_t started_at;
static uint64_t samples_read;
static uint8_t channels_given;
static bool asleep;

desktop_t *desktop(void) { return &world; }

void desktop_start(void)
{
    world.shown = "";
    started_at = world.millis;
    samples_read = 0;
    app_start();
}

static uint64_t samples_due(void)
{
    return world.sample_count ? (uint64_t)(world.millis - started_at) * world.rate_millihz / 1000000 : 0;
}

bool desktop_run(uint32_t millis)
{
    while (world.output_size + MOST_OUTPUT_PER_STEP <= sizeof world.output) {
        uint64_t read_before = samples_read;
        asleep = false;
        app_step();
        if (!asleep || samples_read != read_before) continue;
        if (world.millis == millis) return true;
        world.millis++;
    }
    return false;
}

bool board_serial_read(uint8_t *byte)
{
    if (!world.input_size) return false;
    world.input_size--;
    *byte = *world.input++;
    return true;
}

void board_serial_write(uint8_t byte) { world.output[world.output_size++] = byte; }

uint32_t board_millis(void) { return world.millis; }

bool board_sensor_start(const board_sensor_t *wanted, board_sensor_t *native)
{
    channels_given = world.channels < wanted->channels ? world.channels : wanted->channels;
    *native = (board_sensor_t){world.rate_millihz, world.range_mg, channels_given, BOARD_ASK_ANY_TIME};
    return world.sample_count != 0;
}

board_reading_t board_sensor_read(int16_t *sample)
{
    uint64_t due = samples_due();
    if (samples_read >= due) return BOARD_NO_SAMPLE;
    /* The sensor has no FIFO: if more than a millisecond's samples are waiting, all but the latest are lost. */
    bool overran = due - samples_read > 1 + world.rate_millihz / 1000000;
    if (overran) samples_read = due - 1;
    const int16_t *next = world.samples + samples_read++ % world.sample_count * world.channels;
    for (int channel = 0; channel < channels_given; channel++) sample[channel] = next[channel];
    return overran ? BOARD_SAMPLE_AFTER_OVERRUN : BOARD_SAMPLE;
}

uint32_t board_storage_size(void) { return world.storage_size; }

uint32_t board_journal_size(void) { return world.journal_size; }

static uint8_t *stored(uint32_t offset)
{
    return offset < world.storage_size ? world.storage + offset : world.journal + (offset - world.storage_size);
}

uint32_t board_storage_page_size(void) { return world.page_size; }

uint32_t board_storage_read(uint32_t offset) { return mgm_number(stored(offset), 4); }

void board_storage_write(uint32_t offset, uint32_t word)
{
    for (uint32_t i = 0; i < 4; i++) stored(offset)[i] &= (uint8_t)(word >> 8 * i);
}

bool board_storage_erase(uint32_t page_offset)
{
    for (uint32_t i = 0; i < world.page_size; i++) stored(page_offset)[i] = 0xFF;
    return true;
}

uint8_t board_buttons(void) { return world.buttons; }

void board_show(const char *text, bool prompt)
{
    (void)prompt;
    world.shown = text;
}

void board_event(uint8_t index, const char *label, uint8_t confidence)
{
    (void)index, (void)label, (void)confidence;
    world.events++;
}

void board_sleep(uint16_t milliseconds)
{
    (void)milliseconds; /* desktop_run moves the clock on, a millisecond at a time */
    asleep = true;
}
