/* An input is a list of steps: an action, a size, and that many bytes. link.py names the actions. */
#include <assert.h>
#include <string.h>

#include "app_model.h"
#include "mgm_frame.h"

#include "desktop.h"

enum { NOISE, REQUEST, WAIT, BUTTONS, SENSOR, RESTART, ACTIONS };

static uint8_t storage[2 * (APP_COUNTS_SIZE / 1024 + 3) * 1024];
static uint8_t journal[3 * 1024];
static int16_t samples[128];
static mgm_receiver_t host;

/* Whatever it is given, the board must send nothing but whole frames. */
static void run(const uint8_t *input, uint32_t size, uint32_t milliseconds)
{
    desktop_t *world = desktop();
    uint32_t until = world->millis + milliseconds;
    world->input = input;
    world->input_size = size;
    for (bool done = false; !done; world->output_size = 0) {
        done = desktop_run(until);
        for (uint32_t i = 0; i < world->output_size; i++) assert(mgm_frame_receive(&host, world->output[i]) != MGM_FRAME_DAMAGED);
    }
    assert(strlen(world->shown) <= 100);
}

/* Framed by the board's own encoder, since a fuzzer would hardly ever hit on the CRC. */
static void request(const uint8_t *bytes, uint8_t size)
{
    enum { LONGEST = MGM_FRAME_MOST_CONTENT - MGM_FRAME_CRC_SIZE };
    mgm_message_t message = {size < LONGEST ? size : LONGEST, {0}};
    memcpy(message.bytes, bytes, message.size);
    mgm_frame_seal(&message);
    run((const uint8_t[]){0}, 1, 0); /* ends any noise that came before */
    run(message.bytes, message.size, 0);
}

static void restart(void)
{
    app_model_open();
    memset(mgm_bare_counts(app_model), 0, APP_COUNTS_SIZE);
    desktop_start();
}

static void play(const uint8_t *bytes, uint8_t size)
{
    desktop()->channels = size % 2 ? 6 : 3;
    desktop()->sample_count = size < 2 ? 0 : (size - 2u) / 2 / desktop()->channels;
    if (size < 2) return;
    memcpy(samples, bytes + 2, size - 2u);
    desktop()->rate_millihz = 1 + 7 * mgm_number(bytes, 2);
    restart();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memset(storage, 0, sizeof storage);
    memset(journal, 0, sizeof journal);
    memcpy(journal, data, size < sizeof journal ? size : sizeof journal);
    *desktop() = (desktop_t){.millis = UINT32_MAX - 2000, .samples = samples, .rate_millihz = 50000, .channels = 3,
                             .storage = storage, .storage_size = sizeof storage, .page_size = 1024,
                             .journal = journal, .journal_size = sizeof journal};
    restart();
    for (uint32_t time_left = 20000; size >= 2 && size - 2 >= data[1]; size -= 2u + data[1], data += 2 + data[1]) {
        const uint8_t *bytes = data + 2, count = data[1];
        uint32_t number = count ? bytes[0] : 0, wait = number * 100 < time_left ? number * 100 : time_left;
        switch (data[0] % ACTIONS) {
        case NOISE: run(bytes, count, 0); break;
        case REQUEST: request(bytes, count); break;
        case WAIT: run(bytes, 0, wait), time_left -= wait; break;
        case BUTTONS: desktop()->buttons = number & 3; break;
        case SENSOR: play(bytes, count); break;
        default: restart();
        }
    }
    request((const uint8_t[]){MGM_KIND_HELLO, 77}, 2);
    assert(host.message.bytes[0] == MGM_KIND_ANSWER && host.message.bytes[1] == 77);
    return 0;
}
