/* The kinds of message. docs/link.md gives their bytes. */
#ifndef TINYMGM_LINK_PROTOCOL_H
#define TINYMGM_LINK_PROTOCOL_H

#define LINK_VERSION 1
#define LINK_CHUNK 48 /* bytes of something long in one message */

enum {
    LINK_HELLO = 0x01,
    LINK_LISTEN = 0x02,
    LINK_READ_DESCRIPTION = 0x03,
    LINK_READ_LABEL = 0x04,
    LINK_RESET = 0x05,
    /* These need a LINK_RESET first, which takes the model away from the sensor. */
    LINK_FEED = 0x06,
    LINK_FINISH = 0x07,
    LINK_READ_DECISION = 0x08,
    LINK_READ_COUNTS = 0x09,
    LINK_LEARN = 0x0A,
    LINK_ADD_CLASS = 0x0B,
    LINK_FORGET = 0x0C,
    LINK_SAVE = 0x0D,
    /* From the board. */
    LINK_ANSWER = 0x80,
    LINK_REFUSAL = 0x81,
    LINK_SEND_AGAIN = 0x82,
    LINK_LIVE_SAMPLE = 0x83,
    LINK_LIVE_DECISION = 0x84
};

typedef enum { LINK_ACCEPTED, LINK_NOT_GREETED, LINK_NOT_FED, LINK_BAD_REQUEST } link_verdict_t;

#endif
