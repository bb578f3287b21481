/* Frames on the serial line: COBS around a message and its CRC-32, ended by a zero. See docs/link.md. */
#ifndef TINYMGM_LINK_FRAME_H
#define TINYMGM_LINK_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#define LINK_MAX_MESSAGE 57 /* 63 bytes on the line: what an Uno's serial buffer holds */
#define LINK_CRC_SIZE 4

typedef struct {
    uint8_t size;
    uint8_t bytes[LINK_MAX_MESSAGE + LINK_CRC_SIZE];
} link_message_t;

/* Starts as all zeros. Any bytes may be given to it. */
typedef struct {
    link_message_t message;
    uint8_t run; /* bytes left in this COBS block */
    bool started, too_long;
} link_receiver_t;

typedef enum { LINK_WAITING, LINK_RECEIVED, LINK_DAMAGED } link_result_t;

/* After LINK_RECEIVED, `message` holds at least two bytes, until the next call. */
link_result_t link_receive(link_receiver_t *receiver, uint8_t byte);

void link_begin(link_message_t *message, uint8_t kind, uint8_t sequence);
/* Numbers are little-endian, of 1 to 4 bytes. */
void link_put(link_message_t *message, uint32_t number, uint8_t size);
uint32_t link_number(const uint8_t *bytes, uint8_t size);
void link_send(link_message_t *message);

/* zlib's CRC-32: start from 0, and pass each result on. */
uint32_t link_crc(uint32_t crc, const uint8_t *bytes, uint8_t size);

#endif
