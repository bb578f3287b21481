/* Turns an event into an encrypted advertisement in the BTHome format, which Home Assistant understands. */
#include "app_config.h"
#include "broadcast.h"

enum { ADDRESS_SIZE = 6, OBJECTS_SIZE = 15, BLOCK_SIZE = 16, TAG_SIZE = 4, KINDS_OF_PRESS = 7 };
enum { PACKET_ID = 0x00, COUNT = 0x09, BUTTON = 0x3A, FIRMWARE_VERSION = 0xF1, HOLD_PRESS = 0x80 };
/* Where the parts of a packet begin. SERVICE is BTHome's number, and a byte that says "encrypted, sent on events". */
enum { ADDRESS = 2, SERVICE = 13, OBJECTS = 16, COUNTER = OBJECTS + OBJECTS_SIZE, TAG = COUNTER + 4 };

static const secret_t *secret;
/* An advertisement that takes no connection, from a random address. It has two fields: flags, and a service's data. */
static uint8_t packet[PACKET_SIZE] = {
    0x42, PACKET_SIZE - 2, [ADDRESS + ADDRESS_SIZE] = 2, 0x01, 0x06, 27, 0x16, 0xD2, 0xFC, 0x45};

/* Encrypts a block in place, with the chip's AES. */
static void encrypt(uint8_t block[BLOCK_SIZE])
{
    static uint8_t work[3][BLOCK_SIZE]; /* the key, the input and the output */
    mgm_copy(work[0], secret->key, KEY_SIZE);
    mgm_copy(work[1], block, BLOCK_SIZE);
    ECB_ECBDATAPTR = (uintptr_t)work;
    __asm__ volatile("" ::: "memory"); /* the compiler cannot see that the chip reads and writes `work` */
    ECB_TASKS_STARTECB = 1;
    while (!take_event(&ECB_EVENTS_ENDECB)) {}
    __asm__ volatile("" ::: "memory");
    mgm_copy(block, work[2], BLOCK_SIZE);
}

/* Encrypts a block that holds flags, the packet's nonce and a number. */
static void encrypt_nonce(uint8_t block[BLOCK_SIZE], uint8_t flags, uint8_t number)
{
    block[0] = flags;
    for (uint32_t i = 0; i < ADDRESS_SIZE; i++) block[ADDRESS_SIZE - i] = packet[ADDRESS + i];
    mgm_copy(block + 7, packet + SERVICE, 3);
    mgm_copy(block + 10, packet + COUNTER, 4);
    block[14] = 0;
    block[15] = number;
    encrypt(block);
}

/* AES-CCM (RFC 3610), for a message of one block. The flags give the sizes of the tag and of the message's length. */
static void seal(const uint8_t objects[OBJECTS_SIZE])
{
    uint8_t tag[BLOCK_SIZE], pad[BLOCK_SIZE];
    encrypt_nonce(tag, 0x09, OBJECTS_SIZE);
    encrypt_nonce(pad, 0x01, 1);
    for (uint32_t i = 0; i < OBJECTS_SIZE; i++) {
        tag[i] ^= objects[i];
        packet[OBJECTS + i] = objects[i] ^ pad[i];
    }
    encrypt(tag);
    encrypt_nonce(pad, 0x01, 0);
    for (uint32_t i = 0; i < TAG_SIZE; i++) packet[TAG + i] = tag[i] ^ pad[i];
}

void board_broadcast_start(void)
{
    const uint32_t address[] = {FICR_DEVICEADDR0, FICR_DEVICEADDR1 | 0xC000}; /* those two bits mark it as static */
    mgm_copy(packet + ADDRESS, address, ADDRESS_SIZE);
    secret = secret_start();
    radio_start();
}

void board_broadcast(uint8_t index, uint8_t confidence)
{
    const uint32_t hash = APP_HASH;
    uint32_t counter, noise;
    if (!secret_take_counter(&counter)) return;
    uint8_t objects[OBJECTS_SIZE] = {
        PACKET_ID, (uint8_t)counter, COUNT, confidence, BUTTON, 0, BUTTON, 0, BUTTON, 0, FIRMWARE_VERSION};
    const uint8_t kind = index % KINDS_OF_PRESS + 1;
    objects[5 + 2 * (index / KINDS_OF_PRESS)] = kind == KINDS_OF_PRESS ? HOLD_PRESS : kind;
    mgm_copy(objects + 11, &hash, sizeof hash);
    mgm_copy(packet + COUNTER, &counter, sizeof counter);
    seal(objects);
    mgm_copy(&noise, packet + TAG, sizeof noise);
    radio_advertise(packet, noise);
}

void board_broadcast_identity(const uint8_t *given, uint8_t identity[BOARD_IDENTITY_SIZE])
{
    secret_t adopted;
    if (given) {
        mgm_copy(&adopted, given, sizeof adopted);
        secret_adopt(&adopted);
    }
    mgm_copy(identity, packet + ADDRESS, ADDRESS_SIZE);
    mgm_copy(identity + ADDRESS_SIZE, secret, sizeof *secret);
}
