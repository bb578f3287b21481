/* Bluetooth advertisements, straight from the radio. An alarm of the second real-time counter starts each packet, so
 * the application loop is not held up, and the radio switches itself off after each. */
#include "broadcast.h"

enum { BLUETOOTH_1_MBIT = 3, SEND_WHEN_READY_THEN_OFF = 3, ALARM = 1 << 16 };
/* A laptop may listen for only 18 ms in 118, so a packet is repeated as often as Bluetooth allows. The random delay
 * keeps two boards from colliding every time. */
enum { CHANNELS = 3, REPEATS = 50, REPEAT_MS = 20, MOST_DELAY_COUNTS = 127 };
enum { PACKET_COUNTS = 24 }; /* 730 us: the radio takes 140 us to start, and 376 us to send */

/* One packet may be on the air while the next is written. */
static uint8_t packets[2][PACKET_SIZE];
static volatile uint32_t current, repeats_left, delay_noise;

void radio_start(void)
{
#if NRF51 /* Some chips have factory trims for Bluetooth's mode. The top bit of the last one turns them on. */
    if (!(FICR_OVERRIDEEN & 1u << 3))
        for (uint32_t i = 0; i < 5; i++) (&RADIO_OVERRIDE0)[i] = (&FICR_BLE_1MBIT0)[i] | (uint32_t)(i == 4) << 31;
#endif
    RADIO_MODE = BLUETOOTH_1_MBIT;
    RADIO_SHORTS = SEND_WHEN_READY_THEN_OFF;
    RADIO_PCNF0 = 0x108;      /* a byte for the packet's type, and a byte for its length */
    RADIO_PCNF1 = 0x02030025; /* whitening, an access address of 4 bytes, and at most 37 after the length */
    RADIO_PREFIX0 = 0x8E;     /* with the next, the access address of all advertisements */
    RADIO_BASE0 = 0x89BED600;
    RADIO_CRCCNF = 0x103; /* a CRC of 3 bytes, which leaves out the access address */
    RADIO_CRCPOLY = 0x65B;
    RADIO_CRCINIT = 0x555555;
    RTC1_TASKS_STOP = 0; /* Nordic's anomaly 20, as in clock_start */
    RTC1_INTENSET = ALARM;
    RTC1_TASKS_START = 1;
    NVIC_ENABLE = 1u << RTC1_IRQ;
}

static void set_alarm(uint32_t counts) { RTC1_CC0 = (RTC1_COUNTER + counts) & RTC_MASK; }

void radio_interrupt(void)
{
    static const uint8_t megahertz_above_2400[CHANNELS] = {2, 26, 80};
    static uint32_t channel; /* counted from 37, the first for advertisements */
    if (!take_event(&RTC1_EVENTS_COMPARE0)) return;
    if (!channel && !repeats_left) return; /* the counter has come round again to an old alarm */
    if (channel < CHANNELS) {
        RADIO_FREQUENCY = megahertz_above_2400[channel];
        RADIO_DATAWHITEIV = 37 + channel++;
        RADIO_PACKETPTR = (uintptr_t)packets[current];
        RADIO_TASKS_TXEN = 1;
        set_alarm(PACKET_COUNTS);
        return;
    }
    channel = 0;
    delay_noise = delay_noise * 1664525u + 1013904223u;
    const uint32_t delay = delay_noise >> 16 & MOST_DELAY_COUNTS;
    if (--repeats_left) set_alarm(RTC_COUNTS(REPEAT_MS) + 1 - CHANNELS * PACKET_COUNTS + delay);
    else clock_stop_crystal();
}

void radio_advertise(const uint8_t packet[PACKET_SIZE], uint32_t noise)
{
    mgm_copy(packets[!current], packet, PACKET_SIZE);
    clock_start_crystal();
    interrupts_off();
    const bool was_sending = repeats_left;
    current = !current;
    repeats_left = REPEATS;
    delay_noise = noise;
    if (!was_sending) set_alarm(RTC_FEWEST_COUNTS + 1);
    interrupts_on();
    if (was_sending) clock_stop_crystal(); /* the earlier advertisement had it running already */
}
