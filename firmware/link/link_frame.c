#include "link_frame.h"

#include "board.h"

uint32_t link_crc(uint32_t crc, const uint8_t *bytes, uint8_t size)
{
    crc = ~crc;
    while (size--) {
        crc ^= *bytes++;
        for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 1u ? crc >> 1 ^ UINT32_C(0xEDB88320) : crc >> 1;
    }
    return ~crc;
}

uint32_t link_number(const uint8_t *bytes, uint8_t size)
{
    uint32_t number = 0;
    while (size--) number = number << 8 | bytes[size];
    return number;
}

static link_result_t end_frame(link_receiver_t *receiver)
{
    link_message_t *message = &receiver->message;
    if (!receiver->started) return LINK_WAITING;
    receiver->started = false;
    if (receiver->run || receiver->too_long || message->size < 2 + LINK_CRC_SIZE) return LINK_DAMAGED;
    message->size = (uint8_t)(message->size - LINK_CRC_SIZE);
    uint32_t crc = link_number(message->bytes + message->size, LINK_CRC_SIZE);
    return crc == link_crc(0, message->bytes, message->size) ? LINK_RECEIVED : LINK_DAMAGED;
}

link_result_t link_receive(link_receiver_t *receiver, uint8_t byte)
{
    link_message_t *message = &receiver->message;
    if (!byte) return end_frame(receiver);
    if (!receiver->started) {
        receiver->started = true;
        receiver->too_long = false;
        receiver->run = (uint8_t)(byte - 1);
        message->size = 0;
    } else if (message->size == sizeof message->bytes) {
        receiver->too_long = true;
    } else if (receiver->run) {
        receiver->run--;
        message->bytes[message->size++] = byte;
    } else { /* frames are too short for COBS's 254-byte blocks, so every block stands for a zero */
        receiver->run = (uint8_t)(byte - 1);
        message->bytes[message->size++] = 0;
    }
    return LINK_WAITING;
}

void link_begin(link_message_t *message, uint8_t kind, uint8_t sequence)
{
    message->bytes[0] = kind;
    message->bytes[1] = sequence;
    message->size = 2;
}

void link_put(link_message_t *message, uint32_t number, uint8_t size)
{
    for (; size; size--, number >>= 8) message->bytes[message->size++] = (uint8_t)number;
}

void link_send(link_message_t *message)
{
    link_put(message, link_crc(0, message->bytes, message->size), LINK_CRC_SIZE);
    for (uint8_t start = 0; start <= message->size; start++) {
        uint8_t end = start;
        while (end < message->size && message->bytes[end]) end++;
        board_serial_write((uint8_t)(end - start + 1));
        while (start < end) board_serial_write(message->bytes[start++]);
    }
    board_serial_write(0);
}
