/* The broadcast of both micro:bits. This folder is built only for --broadcast, so no other firmware has the code to
 * switch the radio on. docs/broadcast.md gives the bytes. */
#ifndef TINYMGM_BROADCAST_H
#define TINYMGM_BROADCAST_H

#include "mgm.h"
#include "nrf5.h"

#define RADIO_TASKS_TXEN REGISTER(0x40001000)
#define RADIO_SHORTS REGISTER(0x40001200)
#define RADIO_PACKETPTR REGISTER(0x40001504)
#define RADIO_FREQUENCY REGISTER(0x40001508)
#define RADIO_MODE REGISTER(0x40001510)
#define RADIO_PCNF0 REGISTER(0x40001514)
#define RADIO_PCNF1 REGISTER(0x40001518)
#define RADIO_BASE0 REGISTER(0x4000151C)
#define RADIO_PREFIX0 REGISTER(0x40001524)
#define RADIO_CRCCNF REGISTER(0x40001534)
#define RADIO_CRCPOLY REGISTER(0x40001538)
#define RADIO_CRCINIT REGISTER(0x4000153C)
#define RADIO_DATAWHITEIV REGISTER(0x40001554)
#if NRF51
#define RADIO_OVERRIDE0 REGISTER(0x40001724)
#define FICR_OVERRIDEEN REGISTER(0x100000AC)
#define FICR_BLE_1MBIT0 REGISTER(0x100000EC)
#endif
#define FICR_DEVICEADDR0 REGISTER(0x100000A4)
#define FICR_DEVICEADDR1 REGISTER(0x100000A8)

#define RNG_TASKS_START REGISTER(0x4000D000)
#define RNG_TASKS_STOP REGISTER(0x4000D004)
#define RNG_EVENTS_VALRDY REGISTER(0x4000D100)
#define RNG_CONFIG REGISTER(0x4000D504)
#define RNG_VALUE REGISTER(0x4000D508)

#define ECB_TASKS_STARTECB REGISTER(0x4000E000)
#define ECB_EVENTS_ENDECB REGISTER(0x4000E100)
#define ECB_ECBDATAPTR REGISTER(0x4000E504)

#define RTC1_TASKS_START REGISTER(0x40011000)
#define RTC1_TASKS_STOP REGISTER(0x40011004)
#define RTC1_EVENTS_COMPARE0 REGISTER(0x40011140)
#define RTC1_INTENSET REGISTER(0x40011304)
#define RTC1_COUNTER REGISTER(0x40011504)
#define RTC1_CC0 REGISTER(0x40011540)

enum { PACKET_SIZE = 39, KEY_SIZE = 16 };

void radio_start(void);
/* Sends an advertisement again and again for a second, in place of any earlier one. `noise` is any random number. */
void radio_advertise(const uint8_t packet[PACKET_SIZE], uint32_t noise);

/* A key, and the lowest counter that has not been used with it. Both chips are little-endian, as the link is. */
typedef struct {
    uint8_t key[KEY_SIZE];
    uint32_t counter;
} secret_t;

/* Loads the board's secret from flash, or makes a new one. */
const secret_t *secret_start(void);
/* Takes a counter that will never be given again, whenever the power fails. False if the flash cannot promise that. */
bool secret_take_counter(uint32_t *counter);
/* Replaces the key. The counter only ever rises. */
void secret_adopt(const secret_t *given);

#endif
