/* Frames on the serial line: a message and its CRC-32, encoded with COBS (Consistent Overhead Byte Stuffing).
 * That encoding leaves no zeros, so a zero byte can end the frame.
 * Part of tinymgm (MIT licence). docs/formats.md gives the bytes. */
#ifndef MGM_FRAME_H
#define MGM_FRAME_H

#include "mgm.h"
#include "mgm_protocol.h"

#define MGM_FRAME_CRC_SIZE 4
/* The most bytes of a message and its CRC. A frame has two more: the one that COBS adds, and the closing zero. */
#define MGM_FRAME_MOST_CONTENT (MGM_LINK_MAX_FRAME - 2)

/* A message: a byte for its kind (MGM_KIND_...), a byte for its sequence number, and then its body. mgm_frame_seal
 * turns it into a frame in the same memory. */
typedef struct {
    uint8_t size;
    uint8_t bytes[MGM_LINK_MAX_FRAME];
} mgm_message_t;

/* Decodes the bytes from the line into a message, and is safe whatever they are. Set `started` to false before the
 * first byte. */
typedef struct {
    mgm_message_t message;
    uint8_t run; /* how many plain bytes come before the next of COBS's distances (see mgm_frame_seal) */
    bool started, too_long;
} mgm_receiver_t;

typedef enum { MGM_FRAME_WAITING, MGM_FRAME_RECEIVED, MGM_FRAME_DAMAGED } mgm_frame_result_t;

static inline uint32_t mgm_frame_crc(const mgm_message_t *message)
{
    uint32_t crc = 0;
    for (uint8_t at = 0; at < message->size; at++) crc = mgm_crc(crc, message->bytes[at], 1);
    return crc;
}

static inline void mgm_frame_put(mgm_message_t *message, uint32_t number, uint8_t size)
{
    for (; size; size--, number >>= 8) message->bytes[message->size++] = (uint8_t)number;
}

static inline void mgm_frame_begin(mgm_message_t *message, uint8_t kind, uint8_t sequence)
{
    message->bytes[0] = kind;
    message->bytes[1] = sequence;
    message->size = 2;
}

/* Turns a message into a frame: adds the CRC, encodes with COBS, and adds the closing zero. COBS puts a zero before the
 * content, and then replaces each zero with the distance to the next one. */
static inline void mgm_frame_seal(mgm_message_t *message)
{
    uint8_t distance = 1;
    mgm_frame_put(message, mgm_frame_crc(message), MGM_FRAME_CRC_SIZE);
    message->bytes[message->size + 1] = 0;
    for (uint8_t at = message->size; at; at--) {
        const uint8_t byte = message->bytes[at - 1];
        message->bytes[at] = byte ? byte : distance;
        distance = (uint8_t)(byte ? distance + 1 : 1);
    }
    message->bytes[0] = distance;
    message->size = (uint8_t)(message->size + 2);
}

static inline mgm_frame_result_t mgm_frame_end(mgm_receiver_t *receiver)
{
    mgm_message_t *const message = &receiver->message;
    if (!receiver->started) return MGM_FRAME_WAITING;
    receiver->started = false;
    if (receiver->run || receiver->too_long || message->size < 2 + MGM_FRAME_CRC_SIZE) return MGM_FRAME_DAMAGED;
    message->size = (uint8_t)(message->size - MGM_FRAME_CRC_SIZE);
    const uint32_t crc = mgm_number(message->bytes + message->size, MGM_FRAME_CRC_SIZE);
    return crc == mgm_frame_crc(message) ? MGM_FRAME_RECEIVED : MGM_FRAME_DAMAGED;
}

/* Takes the next byte from the line. After MGM_FRAME_RECEIVED, the receiver's message holds at least two bytes, and
 * stays valid until the next call. */
static inline mgm_frame_result_t mgm_frame_receive(mgm_receiver_t *receiver, uint8_t byte)
{
    mgm_message_t *const message = &receiver->message;
    if (!byte) return mgm_frame_end(receiver);
    if (!receiver->started) {
        receiver->started = true;
        receiver->too_long = false;
        receiver->run = (uint8_t)(byte - 1);
        message->size = 0;
    } else if (message->size == MGM_FRAME_MOST_CONTENT) {
        receiver->too_long = true;
    } else if (receiver->run) {
        receiver->run--;
        message->bytes[message->size++] = byte;
    } else {
        /* The byte is a distance, and stands for a zero. COBS has one exception, after 254 bytes without a zero,
         * but no frame is that long. */
        receiver->run = (uint8_t)(byte - 1);
        message->bytes[message->size++] = 0;
    }
    return MGM_FRAME_WAITING;
}

#endif
